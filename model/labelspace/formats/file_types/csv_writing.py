"""A CSV in which no cell is a formula to a spreadsheet, and which can be read back as it was.

Such a cell gets a leading apostrophe. A file that has any is marked by quotes that no other writer
would put in its header, so that an apostrophe in any other file is left alone.
"""

import codecs
import json
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from labelspace.formats.base import Writer
from labelspace.formats.columns import as_text, is_number, is_text
from labelspace.formats.json_cells import as_json, json_values

_FORMULA = r"(?s)^'*([ \t\n\r\f]*[=+\-@]|[\t\r])."  # or what a guarded one would look like
_GUARDED = re.compile(_FORMULA.replace("'*", "'+"))
_SIGNED_NUMBER = r"^\s*[+-](\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?\s*$"
_AT_ONCE = 4096  # rows: an Arrow column holds at most 2 GB of text


@dataclass
class CsvWriter(Writer):
    _names: list[str] = field(default_factory=list)  # as they are written, but for quotes
    _ascii: bool = True

    def __post_init__(self) -> None:
        self._file = self.path.open("wb")

    def write(self, table: pa.Table) -> None:
        if not table.num_columns:
            return
        if not self._names:
            self._names = self._guarded(pa.array(table.column_names, pa.string())).to_pylist()
            self._file.write(_header(self._names))
        for batch in table.to_batches(_AT_ONCE):
            self._file.write(_lines(list(map(self._cells, batch.columns))))

    def close(self, *, complete: bool) -> None:
        """Excel reads UTF-8 only after a byte-order mark. Plain ASCII is spared one."""
        self._file.close()
        if complete and (self.escaped or not self._ascii):
            with self.path.open("rb") as plain:
                plain.seek(len(_header(self._names)))
                self.path.unlink()
                with self.path.open("wb") as marked:
                    marked.write(b"" if self._ascii else codecs.BOM_UTF8)
                    marked.write(_header(self._names, marked=bool(self.escaped)))
                    shutil.copyfileobj(plain, marked)

    def _cells(self, column: pa.Array) -> pa.Array:
        if is_number(column.type) or pa.types.is_boolean(column.type):
            return _number_cells(column)
        if is_text(column.type):
            if _holds_numbers(cells := column.cast(pa.string())):
                return cells
        elif (cells := _object_cells(column)) is None:
            values = json_values(pa.chunked_array([column]))
            texts = [as_json(c) if isinstance(c, list | dict) else as_text(c) for c in values]
            cells = pa.array(texts, pa.string())
        return _quoted(self._guarded(cells))

    def _guarded(self, cells: pa.Array) -> pa.Array:
        if self.exact:
            return cells
        self._ascii &= not pc.string_is_ascii(cells).false_count
        risky = pc.match_substring_regex(cells, _FORMULA)
        if not risky.true_count:
            return cells
        risky = pc.and_not(risky, pc.match_substring_regex(cells, _SIGNED_NUMBER))
        self.escaped += risky.true_count
        return pc.if_else(risky, _joined("'", cells), cells)


def has_guards(start: bytes, names: Sequence[str]) -> bool:
    """Whether a file that starts so, with these names in its first row, is marked as guarded."""
    marked = _header(names, marked=True)
    return marked != _header(names) and marked.startswith(
        start.removeprefix(codecs.BOM_UTF8)[: len(marked)]
    )


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _GUARDED.match(cell) else cell


def _header(names: Sequence[str], *, marked: bool = False) -> bytes:
    """The mark is quotes around the last name that needs none."""
    cells = _quoted(pa.array(names, pa.string())).to_pylist()
    for at in [at for at, cell in enumerate(cells) if marked and cell == names[at]][-1:]:
        cells[at] = f'"{cells[at]}"'
    return ((",".join(cells) or '""') + "\r\n").encode()


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _number_cells(column: pa.Array) -> pa.Array:
    text = column.cast(pa.string())
    if not pa.types.is_floating(column.type):
        return text
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))  # 3.0 must not come back as an integer
    return pc.if_else(whole, _joined(text, ".0"), text) if whole.true_count else text


def _object_cells(column: pa.Array) -> pa.Array | None:
    """A struct of finite floats, such as probabilities, as JSON. None for any other column."""
    if not pa.types.is_struct(column.type) or not column.type.num_fields:
        return None
    parts: list[pa.Array | str] = []
    for each, values in zip(column.type, column.flatten(), strict=True):
        if each.type != pa.float64() or pc.is_finite(values).true_count < len(values):
            return None
        key = json.dumps(each.name, ensure_ascii=False)
        parts += [f"{', ' if parts else '{'}{key}: ", _number_cells(values)]
    return _joined(*parts, "}")


def _holds_numbers(cells: pa.Array) -> bool:
    """Such texts need neither a guard nor quotes, and this is the quickest way to know."""
    with suppress(pa.ArrowInvalid):
        cells[:4].cast(pa.float64())  # a failure costs time for every cell that is tried
        return not pc.is_finite(cells.cast(pa.float64())).false_count
    return False


def _quoted(cells: pa.Array) -> pa.Array:
    """Only where a cell needs it. Arrow's own writer quotes every text, numbers included."""
    needed = pc.match_substring_regex(cells, '[,"\r\n]')
    if not needed.true_count:
        return cells
    return pc.if_else(needed, _joined('"', pc.replace_substring(cells, '"', '""'), '"'), cells)


def _lines(columns: Sequence[pa.Array]) -> bytes:
    rows = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
    rows = pc.if_else(pc.equal(rows, ""), '""', rows)  # an empty line would be no row
    return b"".join(_joined(rows, "\r\n").cast(pa.binary()).to_pylist())
