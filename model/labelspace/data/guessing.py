"""Guess what a table's columns hold, from their names and first rows."""

import re
from collections.abc import Collection, Sequence
from statistics import fmean

import pyarrow as pa

from labelspace.data import columns as names
from labelspace.data.columns import column_key, is_list, is_number, is_text, texts, values
from labelspace.data.files import is_image_name
from labelspace.data.source import Modality
from labelspace.data.table import Table
from labelspace.data.vectors import as_vector, looks_numeric
from labelspace.errors import InputError

_ID = re.compile(r"(?i:(.*[\W_])?(id|idx|index|no\.?)|unnamed: 0|__index_level_0__)|.*[a-z]I[dD]")

_MEASURED = re.compile(  # a fraction, a date or a time of day
    r"-?\d*\.\d*[1-9]\d*(e.*)?|\d{1,4}([-/.])\d\d?\2\d{2,4}([ T].*)?|\d\d?:\d\d[\d:.,]*"
)
_LABEL_WORDS = {
    *("label", "labels", "class", "category", "target", "emotion", "sentiment", "tag", "mood"),
    *("stars", "rating", "score", "feeling", "polarity", "tone", "topic", "intent", "verdict"),
    *("grade", "stance", "genre", "species"),
}
_CIRCUMSTANCES = {
    *("country", "city", "region", "lang", "language", "user", "username", "author", "speaker"),
    *("source", "date", "time", "timestamp", "year", "month", "day", "annotator", "rater", "url"),
}


def _cells(table: Table, column: str) -> list[str]:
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
    cells = _cells(table, column)[:50]
    if _mostly([is_image_name(cell) for cell in cells]):
        return "image"
    if _mostly([looks_numeric(cell) for cell in cells]):
        return None
    listed = [cell.lstrip()[0] == "[" and as_vector(cell) is not None for cell in cells]
    return "vector" if _mostly(listed) else "text"


def _is_id(table: Table, column: str) -> bool:
    if column == "column_1":  # the index that pandas writes
        cells = _cells(table, column)
        return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
    return column == table.id or _ID.fullmatch(column) is not None


def _named(columns: Sequence[str], known: Sequence[str]) -> list[str]:
    return [column for name in known for column in columns if column_key(column) == name]


def _words(table: Table, column: str) -> float:
    """The usual length of a cell in words; scripts without spaces count by the character."""
    cells = _cells(table, column)
    counts = [
        len(cell[:2000].split()) + sum(c > "\u2e7f" for c in cell[:200]) / 2 for cell in cells
    ]
    return fmean(counts or [0])


def guess_sample(
    table: Table, modality: Modality | None, taken: Collection[str]
) -> tuple[list[str], bool]:
    """The sample's columns, none if none fits, and whether the choice is beyond doubt."""
    if table.sample and (table.sample not in taken or table.sample == table.id):
        return [table.sample], True
    free = [column for column in table.schema.names if column not in taken]
    kinds = {column: column_kind(table, column) for column in free}
    for kind, known in (
        ("image", names.IMAGE_NAMES),
        ("text", names.TEXT_NAMES),
        ("vector", names.VECTOR_NAMES),
    ):
        if modality not in (None, kind):
            continue
        found = [column for column in free if kinds[column] == kind]
        if modality == "text":
            found = _named(free, known)[:1] or found
        if usual := _named(found, known):
            return usual[:1], True
        found = [column for column in found if not _named([column], names.LABEL_NAMES)]
        if kind == "text" and len(table.schema) > 1:
            found = [column for column in found if not _is_id(table, column)]
            words = {column: _words(table, column) for column in found}
            found = [c for c in found if words[c] >= max(1.5, max(words.values()) / 2)]
        if len(found) > 1 and modality:
            raise InputError(
                f"{table.name}: the sample could be {' or '.join(map(repr, found))}. "
                "Name its column with `sample`."
            )
        if found:
            return found[:1], len(found) == 1 and (kind != "text" or len(free) == 1)
    numbers = [c for c in free if kinds[c] is None and not _is_id(table, c)]
    numbers = [c for c in numbers if column_key(c) not in ("label", "labels", "class", "target")]
    enough = modality == "vector" or (modality is None and len(numbers) > 1)
    return numbers if enough else [], False


def guess_id(table: Table, taken: Collection[str]) -> str | None:
    """The one column that is named like `review_id` and does not repeat itself."""
    rows = len(table.head.lines)
    named = (c for c in table.schema.names if c not in taken and _ID.fullmatch(c))
    found = [column for column in named if len(set(_cells(table, column))) == rows]
    return found[0] if len(found) == 1 else None


def _name_words(column: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", column)}


def guess_labels(table: Table, taken: Collection[str]) -> tuple[list[str], bool]:
    """Columns named as labels are, else those whose few values repeat; and whether by name."""
    free = [column for column in table.schema.names if column not in taken]
    if stated := [c for c in free if c in (table.label_columns or table.label_names)]:
        return stated, True
    distinct = {}
    for column in free:
        cells = values(table.head.table, column)
        items = (item for cell in cells for item in (cell if isinstance(cell, list) else [cell]))
        found = set(map(names.as_text, items)) - {""}
        if not (any(map(_MEASURED.fullmatch, found)) or column_kind(table, column) == "image"):
            distinct[column] = len(found)
    if known := _named(list(distinct), names.LABEL_NAMES):
        return [column for column in distinct if column in known], True
    few = [column for column, count in distinct.items() if 0 < count <= 100]
    if known := [column for column in few if _name_words(column) & _LABEL_WORDS]:
        return known, True
    few = [c for c in few if distinct[c] <= 0.7 * len(table.head.lines) and not _is_id(table, c)]
    few = [column for column in few if column_kind(table, column) != "vector"]
    few = [column for column in few if not _name_words(column) & _CIRCUMSTANCES]
    few = [column for column in few if distinct[column] > 1] or few
    return ([column for column in few if column_kind(table, column)] or few)[:4], False
