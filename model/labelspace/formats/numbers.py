"""Numbers as people write them: decimal commas, thousands marks, per cent and currency signs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from labelspace.errors import InputError
from labelspace.formats.columns import as_text, is_number, is_text, values
from labelspace.formats.table import Table

_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a thousand, or a little over one
_ACCOUNTING = re.compile(r"\((\d[\d.,]*)\)|(\d[\d.,]*)-")  # (2.5) and 2.5- are negative
_CURRENCY = r"(?:[A-Z]{0,2}[$\xa2-\xa5\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
_UNIT = re.compile(rf"(?<![^-+(])(?:%|{_CURRENCY}) ?| ?(?:%|{_CURRENCY})(?=[)-]?$)")
_NUMBERS = {
    decimal: re.compile(
        rf"[-+]?(\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+|(?=[{decimal}]\d))"
        rf"([{decimal}]\d*)?([eE][-+]?\d+)?",
        re.ASCII,
    )
    for decimal, group in (".,", ",.")
}


def _tidy(cell: str, *, units: bool = True) -> str:
    """With `units`, less one per cent or currency sign."""
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").strip()
    if units and len(text) < 100:
        text = _UNIT.sub("", text, count=1).strip()
    negative = text.endswith((")", "-")) and _ACCOUNTING.fullmatch(text)
    return f"-{negative[1] or negative[2]}" if negative else text


def looks_numeric(cell: str, *, units: bool = False) -> bool:
    return any(pattern.fullmatch(_tidy(cell, units=units)) for pattern in _NUMBERS.values())


def units_in(cells: Iterable[str]) -> set[str]:
    """The per cent and currency signs of these numbers, with "" for none. Zero needs no sign."""
    tidied = (_tidy(cell, units=False) for cell in cells if looks_numeric(cell, units=True))
    signs = (_UNIT.search(text) for text in tidied if re.search("[1-9]", text))
    return {sign[0].strip() if sign else "" for sign in signs}


def decimal_mark(cells: Iterable[str], where: str, separator: str | None = None) -> str:
    """The decimal mark that `cells` use, or an error if they can be read both ways."""
    votes: Counter[str] = Counter()
    doubtful = None
    for cell in map(_tidy, cells):
        if _EITHER.fullmatch(cell):
            doubtful = cell if "," in cell else doubtful
        elif "," in cell or "." in cell:
            votes.update(mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(cell))
    if votes:
        return votes.most_common(1)[0][0]
    if doubtful and separator != "semicolon":
        raise InputError(
            f"{where}: {doubtful!r} may hold a decimal comma or a thousands separator. "
            "Set `decimal` to ',' or '.'."
        )
    return "," if doubtful else "."


def read_number(cell: object, decimal: str) -> float:
    if isinstance(cell, bool):
        return float(cell)
    text = _tidy(cell) if isinstance(cell, str) else as_text(cell)
    decimal = decimal if isinstance(cell, str) else "."
    if not _NUMBERS[decimal].fullmatch(text):
        return np.nan
    number = float(re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", "."))
    # As a workbook holds it, so that its CSV gives the same.
    return number / 100 if re.search("[%\uff05]", as_text(cell)) else number


def read_numbers(table: pa.Table, name: str, decimal: str | None = None) -> NDArray[np.float64]:
    """One column as numbers, (n,), NaN where a cell holds none."""
    if table.schema.get_field_index(name) >= 0:
        column = table.column(name)
        if is_number(column.type) or (is_text(column.type) and decimal != ","):
            with suppress(pa.ArrowInvalid):
                return np.asarray(column.cast(pa.float64(), safe=False).to_numpy())
    cells = values(table, name)
    decimal = decimal or decimal_mark((c for c in cells if isinstance(c, str)), f"Column {name!r}")
    return np.array([read_number(cell, decimal) for cell in cells], np.float64)


def written_columns(table: Table, columns: list[str]) -> list[str]:
    """Those whose numbers are text."""
    return sorted({field.name for field in table.schema if is_text(field.type)} & set(columns))


def table_decimal_mark(table: Table, columns: list[str]) -> str:
    """One mark for the whole table, from its first cells that have any."""
    written = written_columns(table, columns)
    marked: list[str] = []
    for chunk in table.chunks(1000) if written else ():
        for cells in map(chunk.table.column, written):
            marked += cells.filter(pc.match_substring_regex(cells, "[.,]"))[:200].to_pylist()
        if len(marked) >= 200:
            break
    return decimal_mark(marked, table.name, table.detected.get("separator"))
