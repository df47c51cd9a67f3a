"""Guess which columns hold a table's samples, and of which modality they are."""

import re
from collections.abc import Collection, Sequence
from statistics import fmean

import pyarrow as pa

from labelspace.config.ranges import is_range
from labelspace.errors import InputError
from labelspace.formats import columns as names
from labelspace.formats.columns import is_list, is_number, is_text
from labelspace.formats.nested_fields import field_paths, holds_objects, with_fields
from labelspace.formats.numbers import looks_numeric
from labelspace.formats.table import Table
from labelspace.modalities.column_guessing import (
    fields_named_as,
    filled_cells,
    first_cells,
    holds_file_bytes,
    is_id,
    mostly,
    named_as,
    weight_columns,
)
from labelspace.modalities.decoding.cells import as_moment, clean
from labelspace.modalities.decoding.sounds import SOUND_SUFFIXES, is_decoder, sound_format
from labelspace.modalities.registry import MODALITIES, modality_named
from labelspace.modalities.sample_files import has_suffix

MOST_FIELDS = 100  # more columns of numbers are a vector
_MOST_RANGES = 30
_DATE = re.compile(r"\s*\d+([-/.])\d\d?\1\d+")
_PAIRS = (
    *(("premise", "hypothesis"), ("context", "question"), ("question", "passage")),
    *(("question", "sentence"), ("text", "textpair"), ("claim", "evidence")),
    *(
        (f"{stem}{a}", f"{stem}{b}")
        for stem in ("sentence", "sent", "text", "question")
        for a, b in ("12", "ab")
    ),
)


def column_kind(table: Table, column: str) -> str | None:
    """The modality that one column would be as a sample. None stands for a single number."""
    if table.schema.get_field_index(column) < 0:
        return None  # one position of an array
    if column == table.sample and "regions" in table.detected:
        return table.detected["regions"]
    for each in MODALITIES.values():
        if each.holds(table, column):
            return each.name
    kind = table.schema.field(column).type
    if not is_written(kind):
        return None if is_number(kind) else "text"
    cells = first_cells(table, column)
    numeric = mostly([looks_numeric(cell, units=True) for cell in cells])
    return None if numeric else "text"


def is_written(kind: pa.DataType) -> bool:
    return is_text(kind) or is_list(kind) or isinstance(kind, pa.JsonType)


def holds_files(table: Table, column: str) -> bool:
    kind = column_kind(table, column)
    return bool(kind and modality_named(kind).suffixes)


def lists_files(table: Table, column: str, suffixes: tuple[str, ...]) -> bool:
    """Whether most cells are the names of files that end so."""
    kind = table.schema.field(column).type
    is_vector = is_list(kind) and is_number(kind.value_type)
    cells = first_cells(table, column) if is_written(kind) and not is_vector else []
    return mostly([has_suffix(cell, suffixes) for cell in cells])


def holds_sounds(table: Table, column: str) -> bool:
    """Whether they are inside the table."""
    if fetch := table.head.pixels.get(column):
        return not table.files and is_decoder(fetch()[0])
    if not holds_file_bytes(table.schema.field(column).type):
        return False
    cells = names.values(table.head.table.slice(0, 10), column)
    files = [cell if isinstance(cell, dict) else {"bytes": cell} for cell in cells if cell]
    return mostly(
        [
            bool(sound_format(each["bytes"] or b""))
            or str(each.get("path")).lower().endswith(SOUND_SUFFIXES)
            for each in files
        ]
    )


def likely_modality(table: Table, columns: Sequence[str], *, stated: bool) -> str:
    """That of a sample in these columns, which the user may have `stated`."""
    kinds = (column_kind(table, column) for column in columns)
    if len(columns) == 1:
        return next(kinds) or ("text" if stated else "vector")
    if (found := set(kinds)) == {"text"}:
        return "text"
    return "table" if "text" in found or _have_gaps(table, columns) else "vector"


def _have_gaps(table: Table, columns: Sequence[str]) -> bool:
    """Whether so many rows lack a number that it is no slip, and vectors would lose them."""
    if len(columns) > MOST_FIELDS:
        return False
    rows = zip(*(names.texts(table.head.table, column) for column in columns), strict=True)
    gaps = [not all(looks_numeric(cell, units=True) for cell in row) for row in rows]
    return sum(gaps) > max(2, len(gaps) / 50)


def check_column(table: Table, column: str, modality: str) -> None:
    """Refuse a column that plainly holds another modality's samples."""
    kind, wanted = column_kind(table, column), modality_named(modality)
    whole = table.schema.get_field_index(column) >= 0
    if kind not in (None, "text", modality) or (wanted.suffixes and not whole):
        raise InputError(
            f"{table.name}: the column {column!r} holds "
            f"{modality_named(kind).plural if kind else 'numbers'}, not {wanted.plural}. "
            "Check `sample`, and the modality of the project or space."
        )


def usual_words(table: Table, column: str) -> float:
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
    if usual_words(table, column) < 3 or len(set(cells)) <= len(cells) / 4:
        return False
    return not (_holds_dates(cells) or holds_ranges(cells))


def _holds_dates(cells: list[str]) -> bool:
    return mostly([bool(_DATE.match(cell) or as_moment(clean(cell))) for cell in cells[:50]])


def holds_ranges(cells: Collection[str]) -> bool:
    """Some may be refusals, or have become dates. `[3, 12]` is more often a list."""
    names = {cell for cell in cells if not re.fullmatch(r"\[.*\]", cell)}
    ranges = sum(map(is_range, names)) if len(names) <= _MOST_RANGES else 0
    return ranges > 1 and 3 * ranges >= len(set(cells))


def guess_sample(
    table: Table, modality: str | None, taken: Collection[str], *, labelled: bool
) -> tuple[list[str], bool]:
    """The sample's columns, none if none fits, and whether the choice is beyond doubt."""
    taken = [*taken, *table.asides, *weight_columns(table)]
    columns, sure = _likeliest(table, modality, taken)
    if modality or sure or (columns and holds_files(table, columns[0])):
        return columns, sure
    free = [column for column in table.schema.names if column not in taken]
    row = modality_named("table").guess_columns(table, free)
    numbers = sum(column_kind(table, column) is None for column in row)
    # A column of prose is the sample, unless it is one field among several of numbers.
    enough = numbers >= 3 if any(is_prose(table, column) for column in row) else numbers >= 1
    # Until the labels are named, one column of categories is likely to be theirs.
    others = sum(_is_category_or_date(table, column) for column in (row if labelled else free))
    mixed = len(row) > 2 and others > (not labelled)
    return (row, False) if enough and mixed else (columns, sure)


def _is_constant(table: Table, column: str) -> bool:
    """As are the instructions that stand beside each task."""
    return len(cells := filled_cells(table, column)) > 5 and len(set(cells)) == 1


def _is_category_or_date(table: Table, column: str) -> bool:
    cells = filled_cells(table, column) if column_kind(table, column) else []
    return len(set(cells)) < len(cells) or _holds_dates(cells)


def _likeliest(
    table: Table, modality: str | None, taken: Collection[str]
) -> tuple[list[str], bool]:
    if table.sample and (table.sample not in taken or table.sample == table.id):
        return [table.sample], True
    free = [column for column in table.schema.names if column not in taken]
    kinds = {column: column_kind(table, column) for column in free}
    free = [c for c in free if kinds[c] != "text" or not holds_objects(table, c)]
    for kind, each in MODALITIES.items():
        known = each.column_names
        if modality not in (None, kind):
            continue
        found = [column for column in free if kinds[column] == kind]
        if kind == "text":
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
            found = [column for column in found if not _is_constant(table, column)] or found
            words = {column: usual_words(table, column) for column in found}
            found = [c for c in found if words[c] >= max(1.5, max(words.values()) / 2)]
        if len(found) > 1 and modality:
            raise InputError(
                f"{table.name}: the sample could be {' or '.join(map(repr, found))}. "
                f"Name its column with `sample`{', or list several' * (kind == 'text')}."
            )
        prose = [column for column in found if is_prose(table, column)]
        if len(prose) > 1:
            return prose, False
        if found:
            return found[:1], len(found) == 1 and (kind != "text" or len(free) == 1)
    columns = modality_named(modality or "vector").guess_columns(table, free)
    return columns if modality or len(columns) > 1 else [], False


def guess_nested_sample(table: Table, modality: str | None) -> list[str]:
    """The one nested field that has a sample's usual name, such as `data.text`."""
    usual = [name for each in MODALITIES.values() for name in each.column_names]
    found = fields_named_as(field_paths(table), usual)
    wider = with_fields(table, found)
    kinds = {path: column_kind(wider, path) for path in found}
    found = [path for path, kind in kinds.items() if kind and modality in (None, kind)]
    return found if len(found) == 1 else []


def left_out(table: Table, modality: str | None, used: Collection[str], *, sure: bool) -> list[str]:
    """The columns that could have been meant as part of a sample that was guessed."""
    if (modality and modality_named(modality).suffixes) or table.sample:
        return []
    free = [name for name in table.schema.names if name not in used and not is_id(table, name)]
    free = [name for name in free if name not in table.asides]
    if sure:
        return [name for name in free if modality == "text" and is_prose(table, name)]
    return [name for name in free if not holds_objects(table, name)]
