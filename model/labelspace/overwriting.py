"""An output may replace an earlier output, but never a file that the user made."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from labelspace.config.documents import load_yaml
from labelspace.config.project import parse_project
from labelspace.data.dataset import Dataset
from labelspace.errors import ConflictError, InputError
from labelspace.formats.writing import OUTPUT_SUFFIXES, rejected_path
from labelspace.modalities import modality_of_file
from labelspace.space.loaded import FrozenSpace
from labelspace.space.review.sheet import has_answers
from labelspace.space.translate.rules import parse_rules

_DOCUMENTS = (".yaml", ".yml", ".json")


def refusal(path: Path, what: str) -> ConflictError:
    return ConflictError(
        f"{path} is {what}, and would be lost. Name another output, or delete the file first."
    )


def with_companions(output: Path) -> list[Path]:
    """Every file that writing rows to `output` may replace or remove."""
    return [output, rejected_path(output), Path(f"{output}.manifest.json")]


def check_replaceable(
    paths: Iterable[Path], datasets: Iterable[Dataset] = (), space: FrozenSpace | None = None
) -> None:
    """Refuse a project file, rules, a file of `datasets`, or one that `space` was fitted on.

    A link counts as the file that it leads to.
    """
    datasets = list(datasets)
    for path in filter(Path.is_file, paths):
        if kind := _kind_of_document(path):
            raise refusal(path, kind)
        if any(reads(dataset, path) for dataset in datasets):
            raise refusal(path, "the source of a dataset")
        if space and (name := _fitted_as(space, path)):
            raise refusal(path, f"the source of the dataset {name!r}")


def check_relabelling(output: Path, dataset: Dataset) -> bool:
    """Refuse a file of `dataset`, except that a table may replace itself. Returns whether it will.

    Whether that would lose a row or alter a cell is known only while it is written.
    """
    paths, files = with_companions(output), _table_files(dataset)
    in_place = len(files) == 1 and _is_same(output, files[0])
    check_replaceable(paths[1:] if in_place else paths, [dataset])
    if in_place and (earlier := rejected_path(output)).exists():
        raise ConflictError(
            f"Relabelling {output} in place would remove {earlier.name}, which may hold the only "
            "copy of its rows. Name another output, or move that file away."
        )
    return in_place


def reads(dataset: Dataset, path: Path) -> bool:
    """Whether `path` is one of the dataset's tables or images."""
    files = _table_files(dataset)
    if any(_is_same(path, file) for file in files):
        return True
    may_be_image = bool(modality_of_file(path.name)) or not path.suffix  # a stored one has none
    return may_be_image and any(_is_same(path, file) for file in _images(dataset))


def _table_files(dataset: Dataset) -> list[Path]:
    return [file for part in dataset.parts for file in part.table.files]


def _images(dataset: Dataset) -> Iterator[Path]:
    found: list[Path] = []
    if dataset.has_files:
        for _ in dataset.batches(on_file=lambda _part, _cell, file: found.append(Path(file))):
            yield from found
            found.clear()


def _is_same(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)


def _fitted_as(space: FrozenSpace, path: Path) -> str | None:
    """A space alone knows a dataset by `Dataset.content_hash`, which tells a table that is all
    of one."""
    with path.open("rb") as file:
        digest = hashlib.sha256(hashlib.file_digest(file, "sha256").digest()).hexdigest()
    return next((d.name for d in space.manifest.datasets if d.content_hash == digest), None)


def _kind_of_document(path: Path) -> str | None:
    if path.suffix.lower() in OUTPUT_SUFFIXES and has_answers(path):
        return "a review with answers"
    if path.resolve().suffix.lower() in _DOCUMENTS:
        with suppress(InputError):
            document = load_yaml(path)
            with suppress(InputError):
                parse_project(document, path.parent)
                return "a project file"
            if parse_rules(document).rules:
                return "a file of rules"
    return None
