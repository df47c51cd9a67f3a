"""How to read a dataset: the options that a project file, flags and requests share."""

import codecs
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, field_validator, model_validator

from labelspace.config.documents import Document, Text
from labelspace.errors import suggest

LabelLayout = Literal["votes", "counts"]  # a column for each annotator, or for each label
# Those that say how one file is written. The others say what its columns mean.
PARSING_OPTIONS = ("format", "columns", "encoding", "separator", "quoting", "sheet")
FILE_OPTIONS = frozenset((*PARSING_OPTIONS, "decimal", "day_first", "images"))
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


Columns = Annotated[list[Text], Field(min_length=1)]
Names = str | list[Text] | dict[Text, Text]  # a file of names, names from 0, or code -> name
Values = Annotated[list[Text], BeforeValidator(_listed)]


class Conversion(Document):
    """To other units: each number is multiplied, and then added to."""

    times: FiniteFloat = 1.0
    plus: FiniteFloat = 0.0

    @model_validator(mode="wrap")
    @classmethod
    def _from_bare_factor(cls, value: object, handler: Any) -> Any:
        return handler({"times": value} if isinstance(value, str | int | float) else value)


class ReaderOptions(Document):
    """Everything is optional: what is left out is detected."""

    sample: Text | list[Text] | None = None  # [] reads the labels alone
    labels: dict[Text, Text | Columns] = Field(default_factory=dict)  # by attribute
    # By attribute and name: a column of numbers, or one for each rater.
    ratings: dict[Text, dict[Text, Text | Columns]] = Field(default_factory=dict)
    scales: dict[Text, tuple[FiniteFloat, FiniteFloat]] = Field(default_factory=dict)  # by rating
    id: Text | None = None
    split: Text | None = None
    weight: Text | None = None  # the column that says how much each row counts
    format: str | None = None
    columns: list[Text] | None = None
    label_layout: LabelLayout | None = None
    label_separator: str | None = None  # "" says that no cell holds several labels
    unlabelled: Annotated[list[Text] | None, BeforeValidator(_listed)] = None
    label_names: Names | dict[Text, Names] | None = None  # for all attributes, or for each
    fold_labels: bool = True
    encoding: str | None = None
    separator: str | None = None
    quoting: bool | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None  # of dates that do not show it, such as 03/04/2024
    sheet: Text | None = None
    images: str | None = None  # the folder that image paths start from, relative to the table
    context: int = Field(default=0, ge=0, le=100)  # preceding turns
    dialogue: Text | None = None  # the column that says which rows are one dialogue
    # Of a sample's columns, by the names that the file gives them:
    missing: Values | dict[Text, Values] | None = None  # in all of them, or in each
    recode: dict[Text, dict[Text, Text | None]] | None = None  # also of the split column
    convert: dict[Text, Conversion] | None = None
    rename: dict[Text, Text] | None = None  # to the name that the other datasets use
    as_is: Values | None = None  # right as they stand, however they compare with other datasets

    @field_validator("format")
    @classmethod
    def _any_case(cls, value: str | None) -> str | None:
        return value and value.lower().lstrip(".")

    @field_validator("scales")
    @classmethod
    def _rising(cls, scales: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        for name in (name for name, (low, high) in scales.items() if low >= high):
            raise ValueError(f"the scale of {name!r} is empty. Give its lowest end first.")
        return scales

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            codecs.encode("", value or "utf-8") + b""  # type: ignore[operator, unused-ignore]
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"unknown encoding {value!r}. Try utf-8, utf-16 or cp1252.") from None
        return value

    @field_validator("separator")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        value = _SEPARATOR_NAMES.get(value or "", value)
        if value is not None and (len(value) != 1 or value in '"\r\n'):
            raise ValueError(f"{value!r} cannot separate cells. Give one character, or `tab`.")
        return value

    def given(self) -> dict[str, Any]:
        """The reader options that were stated, without a subclass's own keys."""
        stated = self.model_fields_set & ReaderOptions.model_fields.keys()
        values = self.model_dump(include=stated)
        return {key: value for key, value in values.items() if value not in (None, {})}

    def over(self, defaults: "ReaderOptions") -> "ReaderOptions":
        """These options, with `defaults` for those that were not stated."""
        return ReaderOptions(**(defaults.given() | self.given()))

    def names_for(self, attribute: str) -> Names | None:
        names = self.label_names
        if isinstance(names, dict) and names.keys() <= self.labels.keys():
            return names.get(attribute)
        return names  # type: ignore[return-value]

    def named_columns(self) -> list[str]:
        sample = [self.sample] if isinstance(self.sample, str) else self.sample or []
        rated = (each for named in self.ratings.values() for each in named.values())
        labels = [[e] if isinstance(e, str) else e for e in (*self.labels.values(), *rated)]
        named = [*sample, *chain(*labels), self.id, self.split, self.weight, self.dialogue]
        return [name for name in named if name]

    @model_validator(mode="after")
    def _names_are_by_attribute(self) -> Self:
        if isinstance(self.label_names, dict) and self.labels:
            for key, value in self.label_names.items():
                if not isinstance(value, str) and key not in self.labels:
                    raise ValueError(
                        f"label_names has {key!r}, which is no attribute under `labels`. "
                        + suggest(key, self.labels)
                    )
        return self


class FileSpec(ReaderOptions):
    """One file of several, with the options in which it differs from its dataset."""

    path: Path

    @model_validator(mode="wrap")
    @classmethod
    def _from_bare_path(cls, value: object, handler: Any) -> Any:
        return handler({"path": value} if isinstance(value, str | Path) else value)
