"""Columns as the lines of a CSV, in which no cell is a formula to a spreadsheet."""

import json
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"(?s)^(\s*[=+\-@]|[\t\r])."
_SIGNED_NUMBER = r"^\s*[+-](\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?\s*$"


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def number_cells(column: pa.Array) -> pa.Array:
    text = column.cast(pa.string())
    if not pa.types.is_floating(column.type):
        return text
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))  # 3.0 must not come back as an integer
    return pc.if_else(whole, _joined(text, ".0"), text) if whole.true_count else text


def object_cells(column: pa.Array) -> pa.Array | None:
    """A struct of finite floats, such as probabilities, as JSON. None for any other column."""
    if not pa.types.is_struct(column.type) or not column.type.num_fields:
        return None
    parts: list[pa.Array | str] = []
    for field, values in zip(column.type, column.flatten(), strict=True):
        if field.type != pa.float64() or pc.is_finite(values).true_count < len(values):
            return None
        key = json.dumps(field.name, ensure_ascii=False)
        parts += [f"{', ' if parts else '{'}{key}: ", number_cells(values)]
    return _joined(*parts, "}")


def holds_numbers(cells: pa.Array) -> bool:
    """Such texts need neither a guard nor quotes, and this is the quickest way to know."""
    with suppress(pa.ArrowInvalid):
        cells[:4].cast(pa.float64())  # a failure costs time for every cell that is tried
        return not pc.is_finite(cells.cast(pa.float64())).false_count
    return False


def guarded(cells: pa.Array) -> tuple[pa.Array, int]:
    """With an apostrophe before each formula, and how many those are."""
    risky = pc.match_substring_regex(cells, _FORMULA)
    if not risky.true_count:
        return cells, 0
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _SIGNED_NUMBER))
    return pc.if_else(risky, _joined("'", cells), cells), risky.true_count


def quoted(cells: pa.Array) -> pa.Array:
    """Only where a cell needs it. Arrow's own writer quotes every text, numbers included."""
    needed = pc.match_substring_regex(cells, '[,"\r\n]')
    if not needed.true_count:
        return cells
    return pc.if_else(needed, _joined('"', pc.replace_substring(cells, '"', '""'), '"'), cells)


def lines(columns: Sequence[pa.Array]) -> bytes:
    rows = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
    rows = pc.if_else(pc.equal(rows, ""), '""', rows)  # an empty line would be no row
    return b"".join(_joined(rows, "\r\n").cast(pa.binary()).to_pylist())
