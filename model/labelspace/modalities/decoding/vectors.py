"""The one way numbers and vectors are read, decimal commas included."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from labelspace.errors import InputError
from labelspace.formats.columns import as_text, is_list, is_number, is_text, python_values, values

Vectors = NDArray[np.float32]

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


def _tidy(cell: str, units: bool) -> str:
    """With `units`, less one per cent or currency sign."""
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").strip()
    if units and len(text) < 100:
        text = _UNIT.sub("", text, count=1).strip()
    negative = text.endswith((")", "-")) and _ACCOUNTING.fullmatch(text)
    return f"-{negative[1] or negative[2]}" if negative else text


def looks_numeric(cell: str, *, units: bool = False) -> bool:
    return any(pattern.fullmatch(_tidy(cell, units)) for pattern in _NUMBERS.values())


def units_in(cells: Iterable[str]) -> set[str]:
    """The per cent and currency signs of these numbers, with "" for none. Zero needs no sign."""
    tidied = (_tidy(cell, units=False) for cell in cells if looks_numeric(cell, units=True))
    signs = (_UNIT.search(text) for text in tidied if re.search("[1-9]", text))
    return {sign[0].strip() if sign else "" for sign in signs}


def decimal_mark(
    cells: Iterable[str], where: str, separator: str | None = None, *, units: bool = True
) -> str:
    """The decimal mark that `cells` use, or an error if they can be read both ways."""
    votes: Counter[str] = Counter()
    doubtful = None
    for cell in (_tidy(cell, units) for cell in cells):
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


def read_number(cell: object, decimal: str, units: bool) -> float:
    if isinstance(cell, bool):
        return float(cell)
    text = _tidy(cell, units) if isinstance(cell, str) else as_text(cell)
    decimal = decimal if isinstance(cell, str) else "."
    if not _NUMBERS[decimal].fullmatch(text):
        return np.nan
    number = float(re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", "."))
    # As a workbook holds it, so that its CSV gives the same.
    return number / 100 if re.search("[%\uff05]", as_text(cell)) else number


def read_numbers(
    table: pa.Table, name: str, decimal: str | None = None, *, units: bool = True
) -> NDArray[np.float64]:
    """One column as numbers, (n,), NaN where a cell holds none."""
    if table.schema.get_field_index(name) >= 0:
        column = table.column(name)
        if is_number(column.type) or (is_text(column.type) and decimal != ","):
            with suppress(pa.ArrowInvalid):
                return np.asarray(column.cast(pa.float64(), safe=False).to_numpy())
    cells = values(table, name)
    decimal = decimal or decimal_mark((c for c in cells if isinstance(c, str)), f"Column {name!r}")
    return np.array([read_number(cell, decimal, units) for cell in cells], np.float64)


def read_vectors(
    table: pa.Table, columns: Sequence[str], width: int | None, decimal: str, *, units: bool
) -> tuple[Vectors, dict[int, str]]:
    """(n, width) from one array column, or from a column per number if `width` is None."""
    if width is not None:
        column = table.column(columns[0]).combine_chunks()
        if is_list(column.type) and is_number(column.type.value_type) and not column.null_count:
            lengths = np.asarray(column.value_lengths())
            if (lengths == width).all():
                flat = column.flatten().to_numpy(zero_copy_only=False)
                return prepare_vectors(flat.reshape(len(column), width), width)
        return prepare_vectors(python_values(column), width)
    matrix = np.stack([read_numbers(table, name, decimal, units=units) for name in columns], axis=1)
    vectors, problems = prepare_vectors(matrix, len(columns))
    for row in problems:
        name = columns[int(np.argmin(np.abs(matrix[row]) <= np.finfo(np.float32).max))]
        cell = as_text(values(table.slice(row, 1), name)[0])
        problems[row] = f"column {name!r} holds {cell!r:.40}, which is not a finite number"
        if looks_numeric(cell, units=units) and np.isnan(read_number(cell, decimal, units)):
            problems[row] += f" with {decimal!r} as the `decimal` mark. Use one mark in the file"
    return vectors, problems


def as_vector(sample: object) -> NDArray[np.float64] | None:
    """A list, an array, or either as text (`[1, 2]`, `1 2`); None if it is no vector."""
    if isinstance(sample, str):
        sample = re.sub(r"[,;\"']", " ", sample.strip("[]() \r\n")).split()
    try:
        vector = np.asarray(sample, np.float64)
    except (ValueError, TypeError, OverflowError):
        return None
    return vector if vector.ndim == 1 and vector.size else None


def prepare_vectors(samples: Any, width: int) -> tuple[Vectors, dict[int, str]]:
    """Finite float32 (n, width), zeros where a sample is unusable, and why by index."""
    problems: dict[int, str] = {}
    numeric = isinstance(samples, np.ndarray) and samples.dtype.kind in "fiub"
    with np.errstate(over="ignore"):
        if numeric and samples.shape[1:] == (width,):
            vectors = np.array(samples, np.float32, order="C")
        else:
            vectors = np.zeros((len(samples), width), np.float32)
            for index, sample in enumerate(samples):
                if (vector := as_vector(sample)) is None:
                    problems[index] = f"expected a list of {width} numbers, not {sample!r:.40}"
                elif len(vector) != width:
                    problems[index] = f"the vector has {len(vector)} numbers, not {width}"
                else:
                    vectors[index] = vector
    for index in np.flatnonzero(~np.isfinite(vectors).all(axis=1)).tolist():
        problems[index] = "the vector holds a missing, infinite or too large number"
        vectors[index] = 0
    return vectors, dict(sorted(problems.items()))
