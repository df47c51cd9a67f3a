"""What a modality may ask of the datasets that it reads. `data/` has the classes themselves."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from labelspace.config.reader_options import ReaderOptions
from labelspace.formats.table import Rejected, Table
from labelspace.modalities.sample_files import SampleFiles


class Part(Protocol):
    """One table of a dataset, with the role of each column settled."""

    table: Table
    options: ReaderOptions
    sample: list[str]  # its columns
    renamed: dict[str, str]  # those of them that other datasets call otherwise
    taken: list[str]  # the columns that have another role
    dialogue: str | None
    day_first: bool | None
    remarks: list[str]

    @property
    def decimal(self) -> str | None: ...
    @property
    def files(self) -> SampleFiles: ...


class Batch(Protocol):
    @property
    def samples(self) -> Any: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def splits(self) -> list[str | None]: ...
    @property
    def labels(self) -> dict[str, list[tuple[str, ...]]]: ...
    @property
    def rejected(self) -> list[Rejected]: ...


class Dataset(Protocol):
    @property
    def parts(self) -> Sequence[Part]: ...
    @property
    def vector_columns(self) -> list[str]: ...
    def count(self) -> int: ...
    def batches(self, size: int = ...) -> Iterator[Batch]: ...
    def align_to(self, columns: Sequence[str], aliases: Mapping[str, str] = ...) -> "Dataset": ...
