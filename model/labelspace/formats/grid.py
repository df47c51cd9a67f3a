"""Rows of text cells become a table: past title rows, blank rows and blank columns."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from labelspace.config.reader_options import ReaderOptions
from labelspace.errors import InputError
from labelspace.formats.columns import KNOWN_NAMES, column_key, column_keys
from labelspace.formats.header import Cells, Header, filled, find_header
from labelspace.formats.numbers import looks_numeric
from labelspace.formats.table import (
    CHUNK_BYTES,
    HEAD_ROWS,
    Rejected,
    Row,
    Table,
    printable,
    text_table,
)
from labelspace.limits import current_limits


@dataclass
class Grid:
    name: str
    rows: Callable[[], Iterator[Row | Rejected]]  # those that are not blank
    options: ReaderOptions
    detected: dict[str, str]
    separator: str | None = None  # with none, as in a workbook, short rows are filled up
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def head(self) -> list[Row]:
        head, weight, limits = [], 0, current_limits()
        for row in islice(self.rows(), HEAD_ROWS):
            if not isinstance(row, Rejected):
                if len(row[1]) > limits.columns:
                    raise limits.exceeded("columns", f"{self.name} has {len(row[1]):,} columns")
                head.append(row)
                if (weight := weight + row[2]) > CHUNK_BYTES:
                    break
        if not head:
            problem = next(self.rows(), None) or f"{self.name} is empty. Name a file with rows"
            raise InputError(f"{problem}.")
        return head

    def header(self) -> Header:
        found = find_header(self.head, self.options, ragged=not self.separator)
        names = found.names or []
        if len(names) == 1 and self.name.lower().endswith(".txt") and not self._familiar(names):
            return Header(found.titles, [])  # a text on each line
        return found

    def _familiar(self, names: Cells) -> bool:
        stated = self.options.named_columns() + (self.options.columns or [])
        return bool(column_keys(names) & (KNOWN_NAMES | column_keys(stated)))

    def table(self, header: Header | None = None) -> Table:
        header = header or self.header()
        lines = [row[0] for row in self.head[header.titles :]]
        body = [row[1] for row in self.head[header.titles + len(header.rows) :]]
        given = _with_row_names(header.names, body)
        kept, names = _columns(self.name, given, body, self.options)
        start = lines[len(header.rows) - 1] + 1 if given else lines[0] * bool(header.titles)

        def rows() -> Iterator[Row | Rejected]:
            row, width = None, len(kept) if kept[-1] + 1 == len(kept) else -1
            for row in self.rows():
                if isinstance(row, Rejected):
                    yield from [row] * (row.line >= start)
                elif row[0] < start:
                    continue
                elif header.is_repeated(row[1]):
                    yield self._rejected(row, "the header is repeated here")
                else:
                    yield row if len(row[1]) == width else self._fitted(row, kept)
            if isinstance(row, tuple) and is_total(row[1]):
                table.warn(f"line {row[0]} looks like a total, but is read as a row.")

        distinct = _distinct(self.name, names, self.options)
        table = text_table(self.name, distinct, rows, self.detected)
        table.warnings = self.warnings
        table.detected["header"] = f"line {lines[0]}" if given else "none"
        if header.titles:
            table.detected["title rows"] = str(header.titles)
            title = " ".join(filter(None, self.head[0][1]))
            table.warn(f"what stands above line {lines[0]} is taken as a title: {title!r:.60}.")
        if len(header.rows) > 1:
            table.detected["header"] = f"lines {lines[0]} to {start - 1}"
            table.warn(f"{table.detected['header']} are taken as the header.")
        elif given and not self._familiar(given) and _is_wordy(given):
            table.warn(f"line {lines[0]} is taken as the header. If it is a row, give `columns`.")
        if distinct != names:
            table.warn("columns that share a name were numbered, so that none is lost.")
        return table

    def _fitted(self, row: Row, kept: list[int]) -> Row | Rejected:
        """With the cells of the table's columns alone, unless that would lose one."""
        cells, width = row[1], kept[-1] + 1
        chosen = [cells[at] if at < len(cells) else "" for at in kept]
        problem = f"the row should have {width} cells, but has {len(cells)}"
        if self.separator and len(cells) < width:
            return self._rejected(row, problem)
        if filled(chosen) == filled(cells):
            return row[0], chosen, row[2]
        if self.separator and len(cells) > width:
            advice = f"Put quotes around a text that holds {self.separator!r}"
            return self._rejected(row, f"{problem}. {advice}")
        return self._rejected(row, "the row has a cell under no column's name")

    def _rejected(self, row: Row, problem: str) -> Rejected:
        content = printable((self.separator or "\t").join(row[1]))
        return Rejected(self.name, row[0], problem, content=content)


def _is_wordy(names: Cells) -> bool:
    return len(names) == 1 or any(len(cell.split()) > 2 for cell in names)


def is_total(cells: Cells) -> bool:
    first, *rest = [cell for cell in cells if cell.strip()] or [""]
    summed = column_key(first).rstrip(":") in ("total", "totals", "grandtotal", "sum", "average")
    return summed and bool(rest) and all(map(looks_numeric, rest))


def _with_row_names(header: Cells | None, body: list[Cells]) -> Cells | None:
    """R numbers the rows, and writes no name above the numbers."""
    if header is None or len(body) < 2:
        return header
    numbered = all(len(c) == len(header) + 1 and c[0].isdigit() and c[-1] for c in body)
    return ["", *header] if numbered else header


def _columns(
    name: str, header: Cells | None, body: list[Cells], options: ReaderOptions
) -> tuple[list[int], list[str]]:
    """The positions that hold something, and their names."""
    if header is None:
        width = Counter(map(len, body)).most_common(1)[0][0]
    else:
        header = [" ".join(cell.replace("\ufeff", "").split()) for cell in header]
        width = len(header)
    whole = [cells for cells in body if len(cells) <= width or not filled(cells[width:])]
    kept = [
        at
        for at in range(width)
        if (header and header[at]) or any(cells[at].strip() for cells in whole if at < len(cells))
    ] or [0]
    if options.columns and len(kept) < len(options.columns) <= width:
        kept = list(range(len(options.columns)))
    if options.columns and len(options.columns) != len(kept):
        raise InputError(
            f"{name} has {len(kept)} columns, but `columns` names {len(options.columns)}. "
            "Name each one, or check the `separator`."
        )
    if options.columns and not (header and column_keys(options.columns) <= column_keys(header)):
        return kept, options.columns
    return kept, [(header and header[at]) or f"column_{n + 1}" for n, at in enumerate(kept)]


def _distinct(name: str, names: Sequence[str], options: ReaderOptions) -> list[str]:
    wanted = column_keys(options.named_columns())
    found: dict[str, None] = {}
    for column in names:
        if column in found and column_key(column) in wanted:
            raise InputError(f"{name} has two columns named {column!r}. Rename one of them.")
        numbered, number = column, 1
        while numbered in found:
            number += 1
            numbered = f"{column}_{number}"
        found[numbered] = None
    return list(found)
