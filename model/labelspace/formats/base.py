"""What a file format must say of itself, and the file or folder that its reader is given."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from labelspace.config.reader_options import ReaderOptions
from labelspace.config.spelling import natural_key
from labelspace.errors import InputError
from labelspace.formats.table import Table
from labelspace.limits import current_limits

_NAME_ENCODING = (
    "Name its `encoding`, such as cp1252 (Western Windows), cp1250 (Central European) or utf-16 "
    "(Excel's Unicode text), or save it as UTF-8."
)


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

    @property
    def codec(self) -> str:
        """The encoding that was stated, or else UTF-8, which may start with a byte-order mark."""
        name = codecs.lookup(self.options.encoding or "utf-8").name
        return "utf-8-sig" if name == "utf-8" else name

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """With lines that end at CR, LF or CRLF, and nowhere else."""
        if "\0" in self.start_as_text[:4]:  # which UTF-8 allows, but no table starts with
            raise InputError(f"{self.name}, line 1 is not text as it was read. {_NAME_ENCODING}")
        try:
            with self.path.open(encoding=self.codec, newline="") as file:
                yield file
        except UnicodeError:
            problem = f"line {self._undecodable_line()} is not {self.options.encoding or 'UTF-8'}"
            raise InputError(f"{self.name}, {problem}. {_NAME_ENCODING}") from None

    def _undecodable_line(self) -> int:
        """The error itself knows only a place in the block that was being read."""
        marked = self.path.open(encoding=self.codec, errors="replace")
        skipped = self.path.open(encoding=self.codec, errors="ignore")
        line, most = 1, current_limits().row_length
        with marked, skipped, suppress(UnicodeError):
            while (text := marked.readline(most)) and text == skipped.readline(most):
                line += 1
        return line

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered, and with their ends. One past the limit is refused before it is held whole."""
        most = (limits := current_limits()).row_length
        with self.open() as file:
            for line in enumerate(iter(partial(file.readline, most + 1), ""), 1):
                if len(line[1]) > most:
                    raise limits.exceeded("row_length", f"{self.name}, line {line[0]} is too long")
                yield line

    @contextmanager
    def damaged_if(self, *errors: type[Exception]) -> Iterator[None]:
        """Explain what a library raises for a file that it cannot read."""
        try:
            yield
        except InputError:
            raise
        except errors as error:
            problem = f"{self.name} is damaged or cut short ({error})"
            raise InputError(f"{problem}. Save it again.") from None


Open = Callable[[Path, str], File]  # given its path, and its name for messages


@dataclass(frozen=True)
class Folder:
    """Its files are named by their paths below `root`, with forward slashes."""

    root: Path
    name: str  # for messages
    options: ReaderOptions
    media: list[str]  # its pictures, or its sounds if it has more of those
    others: list[str]
    open: Open
    read: Callable[[str], list[Table]]  # the tables of one of its files

    @cached_property
    def pictures(self) -> list[str]:
        return sorted(self.media, key=natural_key)

    def file(self, name: str) -> File:
        return self.open(self.root / name, name)

    def ending_in(self, *suffixes: str) -> list[str]:
        return [file for file in self.others if file.lower().endswith(suffixes)]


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
