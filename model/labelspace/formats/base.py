"""What a file format must say of itself, and the file that its reader is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from labelspace.config.reader_options import ReaderOptions
from labelspace.config.text_files import NAME_ENCODING, open_text
from labelspace.errors import InputError
from labelspace.formats.table import Table
from labelspace.limits import current_limits


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # for messages
    options: ReaderOptions

    @cached_property
    def start(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(4096)

    @property
    def start_as_text(self) -> str:
        """Enough to tell a format by, though it may end in half a character."""
        return self.start.decode(self.options.encoding or "utf-8", "ignore").lstrip("\ufeff")

    @property
    def detected(self) -> dict[str, str]:
        return {"encoding": self.options.encoding or "utf-8"}

    def open(self) -> AbstractContextManager[TextIO]:
        if "\0" in self.start_as_text[:4]:  # which UTF-8 allows, but no table starts with
            raise InputError(f"{self.name}, line 1 is not text as it was read. {NAME_ENCODING}")
        return open_text(self.path, self.options.encoding, self.name, NAME_ENCODING)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered, and with their ends. One past the limit is refused before it is held whole."""
        most = (limits := current_limits()).row_length
        with self.open() as file:
            for line in enumerate(iter(partial(file.readline, most + 1), ""), 1):
                if len(line[1]) > most:
                    raise limits.exceeded("row_length", f"{self.name}, line {line[0]} is too long")
                yield line


@dataclass
class Writer(ABC):
    """Writes tables of one schema to `path`, one after another."""

    path: Path
    exact: bool = False  # alter no cell, though a spreadsheet would run it
    metadata: dict[str, str] | None = None
    escaped: int = 0  # cells that were altered

    @abstractmethod
    def write(self, table: pa.Table) -> None: ...

    @abstractmethod
    def close(self, *, complete: bool) -> None:
        """Unless it is `complete`, the file is about to be removed."""


@dataclass(frozen=True)
class Format:
    name: str  # as the option `format` gives it
    suffixes: tuple[str, ...]  # an output has the first
    read: Callable[[File], list[Table]]  # one table, or one for each split
    recognises: Callable[[File], bool] | None = None  # by its content, whatever its name
    writer: type[Writer] | None = None
