"""What every format's reader gives: a table that streams in chunks and loses no row."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress
from operator import getitem
from pathlib import Path
from typing import Any

import pyarrow as pa

HEAD_ROWS = 200  # enough to guess what a column holds
CHUNK_BYTES = 16 * 2**20  # a chunk of large rows is cut short at about this size


@dataclass(frozen=True)
class Rejected:
    """A row that was not used. `line` counts from 1; where no lines exist, it counts rows."""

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
    # Images that are no files, by column, fetched on demand. The column holds names: "imgs[7]".
    pixels: dict[str, Callable[[], Any]] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)  # by line: read, but not to be used
    documents: list[Any] = field(default_factory=list)  # where rows are regions: all, in order

    def __len__(self) -> int:
        return len(self.lines) + len(self.rejected)

    def rejecting(self, rows: Sequence[bool], file: str, reason: str) -> "Chunk":
        if not any(rows):
            return self
        kept = [not each for each in rows]
        contents = (
            json.dumps(row, ensure_ascii=False, default=str)
            for row in self.table.filter(rows).to_pylist()
        )
        pairs = zip(compress(self.lines, rows), map(printable, contents), strict=True)
        rejected = [Rejected(file, line, reason, content=content) for line, content in pairs]
        lines = list(compress(self.lines, kept))
        return Chunk(self.table.filter(kept), lines, [*self.rejected, *rejected])


@dataclass
class Table:
    name: str
    schema: pa.Schema
    chunks: Callable[[int], Iterator[Chunk]]  # given the most rows that a chunk may hold
    detected: dict[str, str]  # format, encoding, separator, layout ...
    files: Sequence[Path] = ()  # what it is read from
    folder: Path | None = None  # where its image paths start
    root: Path | None = None  # the inner archive that they may not leave
    rows: int | None = None  # where it is known without reading
    split: str | None = None
    warnings: list[str] = field(default_factory=list)
    typed: bool = False  # its file holds these very columns, so there was nothing to parse
    # What the format itself says about its columns:
    sample: str | None = None
    id: str | None = None
    label_columns: list[str] = field(default_factory=list)
    label_names: dict[str, list[str] | dict[str, str]] = field(default_factory=dict)
    vote_columns: list[str] = field(default_factory=list)  # each label in a cell is one vote
    verdict: str | None = None  # the column that says whether a row's labels were accepted
    asides: list[str] = field(default_factory=list)  # about the collecting: no samples or labels
    has_formulas: bool = False  # so a cell such as #REF! is an error, and not a text that looks it
    unlabelled: list[str] = field(default_factory=list)
    dialogue: str | None = None
    earlier_turns: list[str] = field(default_factory=list)  # columns, the nearest turn first

    @cached_property
    def head(self) -> Chunk:
        """The first rows."""
        first = (chunk for chunk in self.chunks(HEAD_ROWS) if chunk.table.num_rows)
        return next(first, Chunk(self.schema.empty_table(), []))

    def warn(self, message: str) -> None:
        """Note something once, however often the table is read."""
        message = f"{self.name}: {message}"
        if message not in self.warnings and len(self.warnings) < 20:
            self.warnings.append(message)


def by_code(names: Sequence[object] | Mapping[Any, object]) -> dict[str, str]:
    """The names of labels, from a map or from a list that counts from 0."""
    pairs = names.items() if isinstance(names, Mapping) else enumerate(names)
    return {str(code): str(name) for code, name in pairs}


def printable(text: str, length: int = 2000) -> str:
    """The start of a rejected row, in a form that any file or database can hold."""
    return text[:length].rstrip("\r\n").encode("utf-8", "replace").decode().replace("\0", "\ufffd")


def without_halves(text: str) -> str:
    """Half of an emoji that was cut in two is no character, and no file can hold it."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def text_schema(names: Sequence[str]) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in names])


Row = tuple[int, Any, int]  # its line, its cells, and roughly its size in bytes
Rows = Callable[[], Iterable[Row | Rejected]]  # each call is one pass


def in_chunks(
    rows: Iterable[Row | Rejected], size: int, build: Callable[[list[Any]], pa.Table]
) -> Iterator[Chunk]:
    """Gather single rows; `build` makes a table of their cells."""
    lines: list[int] = []
    cells: list[Any] = []
    rejected: list[Rejected] = []
    room, weight = size, 0
    for row in rows:
        if isinstance(row, Rejected):
            rejected.append(row)
        else:
            lines.append(row[0])
            cells.append(row[1])
            weight += row[2]
        room -= 1
        if not room or weight > CHUNK_BYTES:
            yield Chunk(build(cells), lines, rejected)
            lines, cells, rejected, room, weight = [], [], [], size, 0
    if room < size:
        yield Chunk(build(cells), lines, rejected)


def in_slices(
    take: Callable[[slice], pa.Table], count: int, pixels: Mapping[str, Any], size: int
) -> Iterator[Chunk]:
    """Of `count` rows that can be taken by position. `pixels` has the arrays of images."""
    for start in range(0, count, size):
        rows = slice(start, min(start + size, count))
        fetch: Any = {column: partial(getitem, images, rows) for column, images in pixels.items()}
        yield Chunk(take(rows), range(start + 1, rows.stop + 1), pixels=fetch)


def from_rows(schema: pa.Schema, rows: Sequence[Sequence[Any]]) -> pa.Table:
    columns = list(zip(*rows, strict=True))
    return pa.table(columns, schema=schema) if rows else schema.empty_table()


def row_table(name: str, schema: pa.Schema, rows: Rows, detected: dict[str, str]) -> Table:
    """One whose rows each have a cell for every column of `schema`."""
    build = partial(from_rows, schema)
    return Table(name, schema, lambda size: in_chunks(rows(), size, build), detected)


def text_table(name: str, columns: Sequence[str], rows: Rows, detected: dict[str, str]) -> Table:
    """One whose cells are all text."""
    return row_table(name, text_schema(columns), rows, detected)
