"""What every format's reader gives: a table that streams in chunks and loses no row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

HEAD_ROWS = 200  # enough to guess what a column holds


@dataclass(frozen=True)
class Rejected:
    """A row that was not used. `line` counts from 1; it is the row's number where no lines exist."""

    file: str
    line: int
    reason: str
    id: str = ""
    content: str = ""

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.reason}"


@dataclass
class Chunk:
    table: pa.Table
    lines: Sequence[int]
    rejected: list[Rejected] = field(default_factory=list)
    # Images that are no files, by column. The column itself holds a name such as "imgs[7]".
    pixels: dict[str, Any] = field(default_factory=dict)


@dataclass
class Table:
    name: str
    schema: pa.Schema
    chunks: Callable[[int], Iterator[Chunk]]  # given the most rows that a chunk may hold
    detected: dict[str, str]  # format, encoding, separator, layout ...
    rows: int | None = None  # where it is known without reading
    split: str | None = None
    warnings: list[str] = field(default_factory=list)
    # What the format itself says about its columns:
    sample: str | None = None
    label_columns: list[str] = field(default_factory=list)
    label_names: dict[str, list[str] | dict[str, str]] = field(default_factory=dict)
    unlabelled: list[str] = field(default_factory=list)
    dialogue: str | None = None
    earlier_turns: list[str] = field(default_factory=list)  # columns, the nearest turn first

    @cached_property
    def head(self) -> Chunk:
        """The first rows."""
        first = (chunk for chunk in self.chunks(HEAD_ROWS) if chunk.table.num_rows)
        return next(first, None) or Chunk(self.schema.empty_table(), [])

    def warn(self, message: str) -> None:
        """Note something once, however often the table is read."""
        message = f"{self.name}: {message}"
        if message not in self.warnings and len(self.warnings) < 20:
            self.warnings.append(message)


def printable(text: str, length: int = 2000) -> str:
    """The start of a rejected row, in a form that any file or database can hold."""
    return text[:length].rstrip("\r\n").encode("utf-8", "replace").decode().replace("\0", "\ufffd")


def text_schema(names: Sequence[str]) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in names])
