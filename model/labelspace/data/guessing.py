"""Guess which columns hold a table's samples and ids, from their names and first rows."""

import re
from collections.abc import Collection, Sequence
from statistics import fmean

import pyarrow as pa

from labelspace.data import columns as names
from labelspace.data.columns import column_key, is_list, is_number, is_text, texts
from labelspace.data.files import is_image_name
from labelspace.data.nested_fields import field_paths, holds_objects, with_fields
from labelspace.data.source import Modality
from labelspace.data.table import Table
from labelspace.data.vectors import as_vector, looks_numeric
from labelspace.errors import InputError

_ID = re.compile(r"(?i:(.*[\W_])?(id|idx|index|no\.?)|unnamed: 0|__index_level_0__)|.*[a-z]I[dD]")

_PAIRS = (
    *(("premise", "hypothesis"), ("context", "question"), ("question", "passage")),
    *(("question", "sentence"), ("text", "textpair"), ("claim", "evidence")),
    *(
        (f"{stem}{a}", f"{stem}{b}")
        for stem in ("sentence", "sent", "text", "question")
        for a, b in ("12", "ab")
    ),
)


def filled_cells(table: Table, column: str) -> list[str]:
    return [cell for cell in texts(table.head.table, column) if cell.strip()]


def _mostly(flags: list[bool]) -> bool:
    return sum(flags) > len(flags) / 2


def holds_image_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return bool(kind.get_field_index("bytes") >= 0)
    return kind in (pa.binary(), pa.large_binary())


def column_kind(table: Table, column: str) -> Modality | None:
    """What one column would be as a sample. None stands for a single number."""
    if table.schema.get_field_index(column) < 0:
        return None  # one position of an array
    kind = table.schema.field(column).type
    if column in table.head.pixels or holds_image_bytes(kind):
        return "image"
    if is_list(kind) and is_number(kind.value_type):
        return "vector"
    if not (is_text(kind) or is_list(kind) or isinstance(kind, pa.JsonType)):
        return None if is_number(kind) else "text"
    cells = filled_cells(table, column)[:50]
    if _mostly([is_image_name(cell) for cell in cells]):
        return "image"
    if _mostly([looks_numeric(cell, units=not table.legacy) for cell in cells]):
        return None
    listed = [cell.lstrip()[0] == "[" and as_vector(cell) is not None for cell in cells]
    return "vector" if _mostly(listed) else "text"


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


def _words(table: Table, column: str) -> float:
    """The usual length of a cell in words; scripts without spaces count by the character."""
    cells = filled_cells(table, column)
    counts = [
        len(cell[:2000].split()) + sum(c > "\u2e7f" for c in cell[:200]) / 2 for cell in cells
    ]
    return fmean(counts or [0])


def is_prose(table: Table, column: str) -> bool:
    """Whether a column holds texts of several words that seldom repeat, as labels would."""
    if column_kind(table, column) != "text" or holds_objects(table, column):
        return False
    cells = filled_cells(table, column)
    return _words(table, column) >= 3 and len(set(cells)) > len(cells) / 4


def guess_sample(
    table: Table, modality: Modality | None, taken: Collection[str]
) -> tuple[list[str], bool]:
    """The sample's columns, none if none fits, and whether the choice is beyond doubt."""
    if table.sample and (table.sample not in taken or table.sample == table.id):
        return [table.sample], True
    free = [column for column in table.schema.names if column not in taken]
    kinds = {column: column_kind(table, column) for column in free}
    if not table.legacy:
        free = [c for c in free if kinds[c] != "text" or not holds_objects(table, c)]
    for kind, known in (
        ("image", names.IMAGE_NAMES),
        ("text", names.TEXT_NAMES),
        ("vector", names.VECTOR_NAMES),
    ):
        if modality not in (None, kind):
            continue
        found = [column for column in free if kinds[column] == kind]
        if kind == "text" and not table.legacy:
            pairs = (fields_named_as(found, pair) for pair in _PAIRS)
            if pair := next((each for each in pairs if len(each) == 2), None):
                return pair, True
            if (fields := fields_named_as(found, known)) and not named_as(free, known):
                found = [name for name in fields if name.startswith("data.")][:1] or found
        if modality == "text":
            found = named_as(free, known)[:1] or found
        if usual := named_as(found, known):
            return usual[:1], True
        found = [column for column in found if not named_as([column], names.LABEL_NAMES)]
        if kind == "text" and len(table.schema) > 1:
            found = [column for column in found if not is_id(table, column)]
            words = {column: _words(table, column) for column in found}
            found = [c for c in found if words[c] >= max(1.5, max(words.values()) / 2)]
        if len(found) > 1 and modality:
            raise InputError(
                f"{table.name}: the sample could be {' or '.join(map(repr, found))}. "
                f"Name its column with `sample`{', or list several' * (kind == 'text')}."
            )
        prose = [column for column in found if not table.legacy and is_prose(table, column)]
        if len(prose) > 1:
            return prose, False
        if found:
            return found[:1], len(found) == 1 and (kind != "text" or len(free) == 1)
    numbers = [c for c in free if kinds[c] is None and not is_id(table, c)]
    numbers = [c for c in numbers if column_key(c) not in ("label", "labels", "class", "target")]
    enough = modality == "vector" or (modality is None and len(numbers) > 1)
    return numbers if enough else [], False


def guess_nested_sample(table: Table, modality: Modality | None) -> list[str]:
    """The one nested field that has a sample's usual name, such as `data.text`."""
    usual = (*names.IMAGE_NAMES, *names.TEXT_NAMES, *names.VECTOR_NAMES)
    found = fields_named_as(field_paths(table), usual)
    wider = with_fields(table, found)
    kinds = {path: column_kind(wider, path) for path in found}
    found = [path for path, kind in kinds.items() if kind and modality in (None, kind)]
    return found if len(found) == 1 else []


def left_out(
    table: Table, modality: Modality | None, used: Collection[str], *, sure: bool
) -> list[str]:
    """The columns that could have been meant as part of a sample that was guessed."""
    if modality == "image" or table.sample:
        return []
    free = [name for name in table.schema.names if name not in used and not is_id(table, name)]
    if sure:
        return [name for name in free if modality == "text" and is_prose(table, name)]
    return [name for name in free if not holds_objects(table, name)]


def guess_id(table: Table, taken: Collection[str]) -> str | None:
    """The one column that is named like `review_id` and does not repeat itself."""
    rows = len(table.head.lines)
    named = (c for c in table.schema.names if c not in taken and _ID.fullmatch(c))
    found = [column for column in named if len(set(filled_cells(table, column))) == rows]
    return found[0] if len(found) == 1 else None
