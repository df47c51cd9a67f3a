"""A table's cells in one form, however the file wrote them: a number, an ISO date, or a text."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from math import isfinite

from dateutil.parser import parse as parse_date

from labelspace.formats.columns import as_text, values
from labelspace.formats.error_cells import is_error_cell
from labelspace.formats.table import Chunk, Table
from labelspace.modalities.column_guessing import filled_cells, mostly
from labelspace.modalities.decoding.vectors import read_number
from labelspace.modalities.detection import column_kind
from labelspace.modalities.readers import Reader, Samples
from labelspace.modalities.vector import table_decimal_mark

Cell = float | str | None
Row = dict[str, Cell]

_MISSING = {"", "na", "n/a", "nan", "nat", "<na>", "null", "?", ".", "-", "--"}
_CODE = re.compile(r"0\d+|\d{16,}")  # a number would lose some of its digits
_TIME = r"([ T]+\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])? ?(Z|UTC|[-+]\d\d:?\d\d)?)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}([-/.])\d\d?\1\d\d?{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_TIME}")
_WORDED = re.compile(rf"(\d\d?[ -][A-Za-z]{{3,9}}|[A-Za-z]{{3,9}}\.? \d\d?),?[ -]\d{{2,4}}{_TIME}")
_LONGEST = 2000  # characters of a cell that are read


def clean(cell: object, decimal: str = ".", *, day_first: bool | None = None) -> Cell:
    """None is a missing cell. A date with the year last is read only if `day_first` is known."""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, int | float) and abs(cell) < 2**1000:
        return float(cell)
    if isinstance(cell, date) and cell == cell:
        cell = cell.isoformat()
    written = cell if isinstance(cell, str) else str(cell)
    if cell is None or written.strip().lower() in _MISSING or is_error_cell(written):
        return None
    text = " ".join(unicodedata.normalize("NFC", written[:_LONGEST]).split())
    text = text.encode(errors="replace").decode()
    if _CODE.fullmatch(text):
        return text
    if isfinite(number := read_number(text, decimal if isinstance(cell, str) else ".", True)):
        return number
    year_last = day_first is not None and _YEAR_LAST.fullmatch(text)
    if year_last or _YEAR_FIRST.fullmatch(text) or _WORDED.fullmatch(text):
        with suppress(ValueError, OverflowError):
            moment: datetime = parse_date(
                text, dayfirst=bool(year_last and day_first), ignoretz=True
            )
            return moment.isoformat(timespec="seconds").removesuffix("T00:00:00")
    return text.lower() if text.lower() in ("true", "false") else text


def as_moment(cell: Cell) -> datetime | None:
    """Of a cell that `clean` has found to be a date."""
    if isinstance(cell, str) and _YEAR_FIRST.fullmatch(cell):
        with suppress(ValueError):
            return datetime.fromisoformat(cell).replace(tzinfo=None)
    return None


class CleanRow(dict[str, Cell]):
    """One whose cells need no more cleaning."""


class RowReader(Reader):
    def __init__(self, table: Table, columns: list[str], decimal: str | None) -> None:
        self._columns = columns
        numbers = [name for name in columns if column_kind(table, name) is None]
        self.decimal: str = decimal or table_decimal_mark(table, numbers)
        if self.decimal == ",":
            table.detected["decimal"] = "comma"
        self._day_first = {name: _day_first(table, name) for name in columns}

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        columns = [self._cleaned(name, values(chunk.table, name)) for name in self._columns]
        rows = [
            CleanRow(zip(self._columns, row, strict=True)) for row in zip(*columns, strict=True)
        ]
        yield Samples(rows, list(map(shown, rows)), {})

    def _cleaned(self, name: str, cells: list[object]) -> list[Cell]:
        cells = [as_text(cell) if isinstance(cell, list | dict) else cell for cell in cells]
        day_first = self._day_first[name]
        known = {cell: clean(cell, self.decimal, day_first=day_first) for cell in set(cells)}
        return [known[cell] for cell in cells]


def shown(row: Row) -> str:
    return ", ".join(f"{name}: {as_text(cell)}" for name, cell in row.items() if cell is not None)


def _day_first(table: Table, column: str) -> bool | None:
    """Whether 03/04/2020 is in April, from the first date that can be read only one way."""
    head = [_YEAR_LAST.fullmatch(cell.strip()) for cell in filled_cells(table, column)]
    if not mostly(list(map(bool, head))):
        return None
    for chunk in table.chunks(4096):
        for cell in values(chunk.table, column):
            found = _YEAR_LAST.fullmatch(str(cell).strip())
            if found and (found[2] == "." or max(int(found[1]), int(found[3])) > 12):
                return int(found[3]) <= 12
    table.warn(
        f"the dates in {column!r} could have the day or the month first, and are read with the "
        "month first. Write them as 2024-12-31 to be sure."
    )
    return False
