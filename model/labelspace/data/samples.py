"""Read the samples of a chunk of rows: one reader for each modality."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow.compute as pc

from labelspace.data.columns import is_text, texts, values
from labelspace.data.error_cells import is_error_cell
from labelspace.data.files import ImageFiles, is_image_name
from labelspace.data.guessing import column_kind, holds_image_bytes
from labelspace.data.table import CHUNK_BYTES, Chunk, Table
from labelspace.data.texts import text_problem
from labelspace.data.vectors import as_vector, decimal_mark, read_vectors, units_in
from labelspace.errors import InputError
from labelspace.limits import current_limits


@dataclass
class Samples:
    """Those of consecutive rows. A row with a problem holds filler."""

    values: Any
    names: list[str] | None  # None: a row is shown by its id
    problems: dict[int, str]
    files: list[tuple[str, str]] = field(default_factory=list)  # each cell and its path


class TextReader:
    """With `context`, a sample is its own turn and then the preceding ones, the nearest first.

    In that order, a text that is too long for the backbone loses its oldest turns. The texts of
    several columns are one sample, with a line break between them.
    """

    def __init__(
        self, table: Table, columns: list[str], context: int, dialogue: str | None
    ) -> None:
        if context and not (dialogue or table.earlier_turns):
            raise InputError(
                f"{table.name}: `context` needs to know which rows are one conversation. "
                "Name that column with `dialogue`."
            )
        self._columns, self._dialogue = columns, dialogue if context else None
        self._table = table
        self._earlier = table.earlier_turns[:context]
        self._turns: deque[str] = deque(maxlen=context)
        self._current: str | None = None

    def skip(self, chunk: Chunk) -> None:
        if self._dialogue:
            next(self.read(chunk))

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        limits, each = current_limits(), [texts(chunk.table, name) for name in self._columns]
        own = each[0]
        if len(each) > 1:
            own = ["\n".join(filter(str.strip, row)) for row in zip(*each, strict=True)]
        problems = {at: why for at, text in enumerate(own) if (why := text_problem(text, limits))}
        for cells in () if self._table.legacy else each:
            for at in (at for at, cell in enumerate(cells) if is_error_cell(cell)):
                problem = f"the text is a spreadsheet's error, {cells[at]}"
                if self._table.detected["format"] == "xlsx":
                    problems[at] = problem
                else:  # published corpora have such rows, and count them
                    self._table.warn(f"in line {chunk.lines[at]}, {problem}. It is kept.")
        samples = own
        if self._earlier:
            turns = zip(own, *(texts(chunk.table, name) for name in self._earlier), strict=True)
            samples = ["\n".join(filter(None, row)) for row in turns]
        elif self._dialogue:
            samples = []
            for text, dialogue in zip(own, texts(chunk.table, self._dialogue), strict=True):
                if dialogue != self._current or not dialogue:
                    self._turns.clear()
                    self._current = dialogue
                samples.append("\n".join([text, *filter(None, self._turns)]))
                self._turns.appendleft(text)
        yield Samples(samples, own, problems)


class ImageReader:
    """Gives each image as its file's bytes, or as the pixels that an array holds."""

    def __init__(self, column: str, files: ImageFiles) -> None:
        self._column, self._files = column, files

    def skip(self, chunk: Chunk) -> None:
        """Images do not depend on earlier rows."""

    def find(self, table: Table, name: str) -> Any:
        """A file is opened directly. An image inside the table costs a pass up to its row."""
        column = self._column
        if column not in table.head.pixels and is_text(table.schema.field(column).type):
            try:
                found = self._files.read(name, current_limits())[1]
            except InputError:
                return None
            return found if is_image_name(name + self._files.suffix) or self._files.linked else None
        for chunk in table.chunks(1024):
            if column not in chunk.pixels or name in texts(chunk.table, column):
                for samples in self.read(chunk):
                    if samples.names and name in samples.names:
                        return samples.values[samples.names.index(name)]
        return None

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        if fetch := chunk.pixels.get(self._column):
            yield Samples(fetch(), texts(chunk.table, self._column), {})
            return
        embedded = holds_image_bytes(chunk.table.schema.field(self._column).type)
        cells = (values if embedded else texts)(chunk.table, self._column)
        limits = current_limits()
        names: list[str] = []
        some, weight = Samples([], names, {}), 0
        for line, cell in zip(chunk.lines, cells, strict=True):
            if weight > 4 * CHUNK_BYTES:  # photographs: a whole chunk of them would fill memory
                yield some
                names = []
                some, weight = Samples([], names, {}), 0
            name, data = cell, None
            if isinstance(cell, dict):
                name, data = cell.get("path"), cell.get("bytes")
            elif embedded:
                name, data = None, cell
            if not isinstance(data, bytes):
                try:
                    path, data = self._files.read(str(name or ""), limits)
                    some.files.append((str(name), path))
                except InputError as error:
                    some.problems[len(names)], data = str(error), b""
            names.append(str(name or f"{self._column}[{line - 1}]"))
            some.values.append(data)
            weight += len(data)
        yield some


class VectorReader:
    def __init__(self, table: Table, columns: list[str], decimal: str | None) -> None:
        self._columns, self._units = columns, not table.legacy
        self._table = table
        self._signs: dict[str, set[str]] = {}  # of the columns whose first rows have any
        self._width: int | None = None
        self.decimal = "."
        if len(columns) == 1 and column_kind(table, columns[0]) is not None:
            vectors = map(as_vector, values(table.head.table, columns[0]))
            widths = [len(vector) for vector in vectors if vector is not None]
            if not widths:
                raise InputError(
                    f"{table.name}: the column {columns[0]!r} holds no vectors. "
                    "Name a column of lists, or the columns of numbers, with `sample`."
                )
            self._width = max(widths, key=widths.count)
        else:
            self.decimal = decimal or _decimal_mark(table, columns)
            if self.decimal == ",":
                table.detected["decimal"] = "comma"
            if self._units:
                self._signs = {name: set() for name in _with_units(table, columns)}

    def skip(self, chunk: Chunk) -> None:
        """Vectors do not depend on earlier rows."""

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        vectors, problems = read_vectors(
            chunk.table, self._columns, self._width, self.decimal, units=self._units
        )
        for column, signs in self._signs.items():
            signs |= units_in(set(texts(chunk.table, column)))
            if len(signs) > 1:
                self._table.warn(
                    f"the numbers in {column!r} differ in their per cent or currency sign. "
                    "8% is read as 0.08, and no currency is converted. Write them all alike."
                )
        yield Samples(vectors, None, problems)


def _with_units(table: Table, columns: list[str]) -> Iterator[str]:
    for name in _written(table, columns):
        cells = table.head.table.column(name)
        worded = cells.filter(pc.match_substring_regex(cells, r"[^-+\d.,\seE]"))
        if units_in(worded.to_pylist()) - {""}:
            yield name


def _written(table: Table, columns: list[str]) -> list[str]:
    """Those whose numbers are text."""
    return sorted({field.name for field in table.schema if is_text(field.type)} & set(columns))


def _decimal_mark(table: Table, columns: list[str]) -> str:
    """One mark for the whole table, from its first cells that have any."""
    written = _written(table, columns)
    marked: list[str] = []
    for chunk in table.chunks(1000) if written else ():
        for cells in map(chunk.table.column, written):
            marked += cells.filter(pc.match_substring_regex(cells, "[.,]"))[:200].to_pylist()
        if len(marked) >= 200:
            break
    return decimal_mark(marked, table.name, table.detected.get("separator"), units=not table.legacy)
