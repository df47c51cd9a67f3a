"""A table's cells in one form, however the file wrote them: a number, an ISO date, or a text."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from math import isfinite
from statistics import fmean
from typing import Literal

import numpy as np
from dateutil.parser import parse as parse_date

from labelspace.arrays import Floats
from labelspace.formats.columns import as_text
from labelspace.formats.error_cells import is_error_cell
from labelspace.formats.numbers import read_number

Cell = float | str | None

_MISSING = {"", "na", "n/a", "nan", "nat", "<na>", "null", "?", ".", "-", "--"}
_CODE = re.compile(r"0\d+|\d{16,}")  # a number would lose some of its digits
_TIME = r"([ T]+\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])? ?(Z|UTC|[-+]\d\d:?\d\d)?)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}([-/.])\d\d?\1\d\d?{_TIME}")
YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_TIME}")
_WORDED = re.compile(rf"(\d\d?[ -][A-Za-z]{{3,9}}|[A-Za-z]{{3,9}}\.? \d\d?),?[ -]\d{{2,4}}{_TIME}")
_LONGEST = 2000  # characters of a cell that are read
_MOSTLY = 0.8  # of a column's filled cells, for it to be one of numbers or of dates
MOST_LEVELS = 40
_WORD = re.compile(r"[\u2e80-\ud7af]|[^\W\u2e80-\ud7af]+")  # scripts without spaces, by character
_DAY = 86_400  # seconds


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
    if isfinite(number := read_number(text, decimal if isinstance(cell, str) else ".")):
        return number
    year_last = day_first is not None and YEAR_LAST.fullmatch(text)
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


def as_numbers(cells: Sequence[Cell], kind: str = "number") -> Floats:
    """NaN where a cell is none. A date counts in days."""
    if kind == "date":
        moments, start = map(as_moment, cells), datetime(2000, 1, 1)
        return np.array([(m - start).total_seconds() / _DAY if m else np.nan for m in moments])
    found = [c if isinstance(c, float) or (c and c.isdecimal()) else np.nan for c in cells]
    return np.array(list(map(float, found))).clip(-1e100, 1e100)


def kind_of(filled: Sequence[Cell]) -> Literal["number", "category", "date", "text"]:
    for kind in ("number", "date"):
        if np.isfinite(as_numbers(filled, kind)).sum() >= _MOSTLY * len(filled):
            return kind
    worded = fmean(len(words_of(cell)) for cell in filled) >= 2
    return "text" if worded and len(set(filled)) > MOST_LEVELS else "category"


def level_of(cell: Cell) -> str:
    return as_text(cell).casefold().replace("\0", " ")


def words_of(cell: Cell) -> set[str]:
    return set(_WORD.findall(level_of(cell)))
