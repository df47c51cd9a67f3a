"""The samples of a chunk of rows, and what takes them out of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from labelspace.formats.table import Chunk


@dataclass
class Samples:
    """Those of consecutive rows. A row with a problem holds filler."""

    values: Any = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # with none, a row is shown by its id
    problems: dict[int, str] = field(default_factory=dict)
    files: list[tuple[str, str]] = field(default_factory=list)  # each cell and its path
    documents: list[Any] = field(default_factory=list)  # of regions, and those that have none


class Reader(ABC):
    """Takes the samples out of a table's chunks, in order."""

    decimal: str | None = None  # the mark that it found in the table's numbers

    @abstractmethod
    def read(self, chunk: Chunk) -> Iterator[Samples]:
        """The chunk's samples, in one piece or several."""
