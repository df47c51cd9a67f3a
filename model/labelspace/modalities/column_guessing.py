"""What columns' names and first rows suggest: which holds ids, files or weights."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from labelspace.formats.columns import column_key, texts
from labelspace.formats.numbers import read_number
from labelspace.formats.table import Table

_FEW = 50
_ID = re.compile(r"(?i:(.*[\W_])?(id|idx|index|no\.?)|unnamed: 0|__index_level_0__)|.*[a-z]I[dD]")
_SURVEY_WEIGHT = re.compile(
    r"(sample|sampling|survey|final|case|design|analysis|household|respondent|post\w*|raking|an|[pd])"
    r"(weight|wt)s?\d*|\w*(wgt|wght)\w*|perwt|hhwt|wtss\w*|wt(int|mec)\w+"
)
_ANY_WEIGHT = re.compile(r"(person)?(weights?|wt|gewicht\w*|poids|peso|pond[eé]ra\w*)\d*")


def filled_cells(table: Table, column: str) -> list[str]:
    return [cell for cell in texts(table.head.table, column) if cell.strip()]


def first_cells(table: Table, column: str) -> list[str]:
    """The first few filled cells. A cell may be a long array, so no more are spelt out."""
    head = table.head.table
    pieces = (texts(head.slice(at, _FEW), column) for at in range(0, len(head), _FEW))
    return list(islice((cell for piece in pieces for cell in piece if cell.strip()), _FEW))


def mostly(flags: list[bool]) -> bool:
    return sum(flags) > len(flags) / 2


def holds_file_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return bool(kind.get_field_index("bytes") >= 0)
    return kind in (pa.binary(), pa.large_binary())


def is_id(table: Table, column: str) -> bool:
    if column == "column_1":  # the index that pandas writes
        cells = filled_cells(table, column)
        return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
    return column == table.id or _ID.fullmatch(column) is not None


def named_as(columns: Sequence[str], known: Sequence[str]) -> list[str]:
    return [column for name in known for column in columns if column_key(column) == name]


def fields_named_as(paths: Sequence[str], known: Sequence[str]) -> list[str]:
    """As `named_as`, by the last step of a dotted path."""
    return [p for name in known for p in paths if column_key(p.rpartition(".")[2]) == name]


def guess_id(table: Table, taken: Collection[str]) -> str | None:
    """The one column that is named like `review_id` and does not repeat itself."""
    rows = len(table.head.lines)
    named = (c for c in table.schema.names if c not in taken and _ID.fullmatch(c))
    found = [column for column in named if len(set(filled_cells(table, column))) == rows]
    return found[0] if len(found) == 1 else None


def weight_columns(table: Table) -> list[str]:
    """Those of survey weights. One that is just called `weight` may be of bodies or of parcels,
    and counts only where it has been scaled to a mean of 1."""
    found = []
    for column in table.schema.names:
        plainly = _SURVEY_WEIGHT.fullmatch(key := column_key(column))
        if plainly or _ANY_WEIGHT.fullmatch(key):
            cells = filled_cells(table, column)
            weights = np.array([read_number(cell.replace(",", "."), ".") for cell in cells])
            if cells and (weights >= 0).all():
                doubt = 0.05 + 2 * weights.std() / np.sqrt(len(weights))
                found += [column] * bool(plainly or abs(weights.mean() - 1) < min(doubt, 0.3))
    return found
