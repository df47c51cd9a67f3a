"""The project file: which datasets make a space, and how to read each."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from labelspace.config.declarations import Declared
from labelspace.config.documents import Document, Text, load_yaml, validate
from labelspace.config.modality_names import TAKES_BACKBONE, ModalityName
from labelspace.config.reader_options import FileSpec, ReaderOptions
from labelspace.errors import InputError, Remedy, suggest

_MOST_AXES = 64


def _usable(name: str) -> str:
    name = name.strip()
    if not (0 < len(name) <= 100 and name.isprintable()) or name.startswith("."):
        raise ValueError(f"{name!r} cannot be a name. Use 1 to 100 characters, not `.` first.")
    if marks := set(name) & set("/\\@"):
        raise ValueError(f"the name {name!r} holds {min(marks)!r}. Use `-` or `_` there.")
    return name


Name = Annotated[Text, AfterValidator(_usable)]
Files = Path | list[FileSpec]
Share = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class AttributeSpec(Document):
    axes: int | Literal["auto"] = "auto"
    circular: bool = False
    period: float | None = Field(default=None, gt=0, allow_inf_nan=False)  # 360, unless stated

    @field_validator("axes", mode="before")
    @classmethod
    def _a_count(cls, value: object) -> object:
        text = str(value).strip().lower()
        if text != "auto" and text not in map(str, range(1, _MOST_AXES + 1)):
            raise ValueError(f"axes is {value!r}. Give `auto`, or 1 to {_MOST_AXES}.")
        return text if text == "auto" else int(text)

    @model_validator(mode="after")
    def _a_circle(self) -> Self:
        if self.period and not self.circular:
            raise ValueError("only a circular attribute has a `period`. Add `circular: true`.")
        if self.circular and self.axes == 1:
            raise ValueError("a circle needs two axes. Remove `axes`.")
        return self

    @property
    def most_axes(self) -> int | None:
        return 2 if self.circular else None if self.axes == "auto" else self.axes

    @property
    def turn(self) -> float | None:
        """A circular attribute's period."""
        return (self.period or 360.0) if self.circular else None


class DatasetSpec(ReaderOptions):
    name: Name
    taxonomy: Name = ""  # the dataset's own name, unless stated
    path: Files | dict[Text, Files | FileSpec] | None = None
    dataset: Text | None = None  # a stored dataset's id, in place of `path`

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.path) == bool(self.dataset):
            raise ValueError(
                f"the dataset {self.name!r} needs either a `path` or a stored `dataset`."
            )
        if not (self.attributes or self.rated):
            raise ValueError(
                f"the dataset {self.name!r} has no labels. Add `labels: {{ATTRIBUTE: COLUMN}}`; "
                "for a folder of class folders, the column is `label`. For numbers, add "
                "`ratings: {ATTRIBUTE: {NAME: COLUMN}}`."
            )
        object.__setattr__(self, "taxonomy", self.taxonomy or self.name)
        return self

    @property
    def files(self) -> list[FileSpec]:
        found: list[FileSpec] = []
        for item in self.path.values() if isinstance(self.path, dict) else [self.path or []]:
            item = FileSpec(path=item) if isinstance(item, Path) else item
            found += item if isinstance(item, list) else [item]
        return found

    @property
    def attributes(self) -> list[str]:
        return list(dict.fromkeys(name for part in (self, *self.files) for name in part.labels))

    @property
    def rated(self) -> list[str]:
        return [name for part in (self, *self.files) for name, own in part.ratings.items() if own]

    @property
    def options(self) -> ReaderOptions:
        return ReaderOptions(**self.given())


class Same(Document):
    """Labels of several taxonomies that are declared to mean the same."""

    attribute: Text
    labels: dict[Text, Text] = Field(min_length=2)


class Project(Document):
    name: Name
    modality: ModalityName
    backbone: str | None = None
    backbone_prefix: str | None = None
    tune_backbone: bool = False
    quantise_backbone: bool = True
    use_names: bool = True
    split: tuple[Share, Share, Share] | None = None  # of train, validation and test
    attributes: dict[Name, AttributeSpec] = Field(default_factory=dict)
    datasets: list[DatasetSpec] = Field(min_length=1)
    same: list[Same] = Field(default_factory=list)
    taxonomies: dict[Text, dict[Text, Declared]] = Field(default_factory=dict)

    @field_validator("modality", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("split", mode="before")
    @classmethod
    def _three_shares(cls, value: object) -> object:
        shares = re.split(r"\s*[,/]\s*", value.strip()) if isinstance(value, str) else value
        if value is not None and not (isinstance(shares, list | tuple) and len(shares) == 3):
            raise ValueError(
                f"split is {value!r}. Give the shares of train, validation and test, "
                "such as [80, 10, 10]."
            )
        return shares

    @field_validator("split")
    @classmethod
    def _some_rows_to_train_on(cls, shares: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if shares and not shares[0]:
            raise ValueError("split leaves no rows to train on. Make its first share more than 0.")
        return shares

    @field_validator("attributes", "same", "taxonomies", mode="before")
    @classmethod
    def _left_empty(cls, value: Any, field: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: spec or {} for name, spec in value.items()}
        return value or ([] if field.field_name == "same" else {})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        name, uses = Counter(spec.name for spec in self.datasets).most_common(1)[0]
        if uses > 1:
            raise ValueError(f"{uses} datasets are named {name!r}. Give each its own name.")
        labelled: dict[str, list[str]] = {}
        for spec in self.datasets:
            for attribute in spec.attributes:
                labelled.setdefault(_usable(attribute), []).append(spec.taxonomy)
        for attribute in (attribute for spec in self.datasets for attribute in spec.rated):
            labelled.setdefault(_usable(attribute), [])
        for attribute in (*self.attributes, *(same.attribute for same in self.same)):
            if attribute not in labelled:
                raise ValueError(
                    f"no dataset labels the attribute {attribute!r}. {suggest(attribute, labelled)}"
                )
        for same in self.same:
            for taxonomy in same.labels.keys() - labelled[same.attribute]:
                raise ValueError(
                    f"`same` names {taxonomy!r}, which is no taxonomy of {same.attribute!r}. "
                    + suggest(taxonomy, dict.fromkeys(labelled[same.attribute]))
                )
        for taxonomy, declared in self.taxonomies.items():
            own = [attribute for attribute, users in labelled.items() if taxonomy in users]
            if not own:
                known = dict.fromkeys(spec.taxonomy for spec in self.datasets)
                raise ValueError(
                    f"`taxonomies` names {taxonomy!r}, which no dataset has. "
                    + suggest(taxonomy, known)
                )
            for attribute in declared.keys() - own:
                raise ValueError(
                    f"{taxonomy!r} has no labels for {attribute!r}. {suggest(attribute, own)}"
                )
        if self.backbone and not TAKES_BACKBONE[self.modality]:
            raise ValueError(f"{self.modality}s take no `backbone`. Remove it.")
        for attribute in labelled:
            self.attributes.setdefault(attribute, AttributeSpec())
        return self


def load_project(path: str | Path) -> Project:
    path = Path(path)
    return parse_project(load_yaml(path), path.parent, name=path.name)


def parse_project(document: object, base: Path | None, *, name: str = "The project") -> Project:
    """Check a project, and resolve its paths against `base`. With no base, it may have none."""
    if not document:
        raise InputError(f"{name} is empty. {Remedy.FIRST_PROJECT}")
    project = validate(Project, document, name)
    if base is None:
        for spec in project.datasets:
            if spec.path:
                raise InputError(
                    f"The dataset {spec.name!r} names a `path`, which is not allowed here. "
                    "Upload it, and give its id as `dataset`."
                )
        return project
    base = base.absolute()
    changes: dict[str, Any] = {"datasets": _resolved(project.datasets, base)}
    if project.backbone and (folder := _resolved(Path(project.backbone), base)).is_dir():
        changes["backbone"] = str(folder)
    return project.model_copy(update=changes)


def _resolved(value: Any, base: Path) -> Any:
    """`value`, with every path in it made absolute."""
    if isinstance(value, Path):
        path = Path(str(value).replace("\\", "/"))
        return base / (path.expanduser() if path.parts[:1] == ("~",) else path)
    if isinstance(value, list):
        return [_resolved(item, base) for item in value]
    if isinstance(value, dict):
        return {key: _resolved(item, base) for key, item in value.items()}
    if not isinstance(value, DatasetSpec | FileSpec):
        return value

    def file_of_names(names: Any) -> Any:
        """Names that are not beside the project file are looked for beside the data."""
        found = isinstance(names, str) and (base / names).exists()
        return str(base / names) if found else names

    changes = {"path": _resolved(value.path, base)}
    names = value.label_names
    if isinstance(names, dict) and names.keys() <= value.labels.keys():
        changes["label_names"] = {key: file_of_names(item) for key, item in names.items()}
    elif names:
        changes["label_names"] = file_of_names(names)
    return value.model_copy(update=changes)
