"""Guess which columns hold labels, from their names and first rows."""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from labelspace.config.spelling import fold
from labelspace.data.labels.columns import are_ticks, is_voter_name, tick
from labelspace.formats.columns import LABEL_NAMES, as_text, texts, values
from labelspace.formats.error_cells import is_error_cell
from labelspace.formats.numbers import read_number
from labelspace.formats.table import Table
from labelspace.limits import current_limits
from labelspace.modalities.column_guessing import is_id, named_as
from labelspace.modalities.detection import column_kind, holds_files, holds_ranges
from labelspace.modalities.vector import Vectors

_FEW = 100  # labels among the first rows
_REPEATING = 0.7  # the most different values for each row
_MEASURED = re.compile(  # a fraction, a date or a time of day
    r"-?\d*\.\d*[1-9]\d*(e.*)?|\d{1,4}([-/.])\d\d?\2\d{2,4}([ T].*)?|\d\d?:\d\d[\d:.,]*"
)
_WHICH_VOTER = re.compile(r"\d+|(?<=[\W_])[^\W_]+$|(?<=[a-z])[A-Z]$")  # as rater_a or raterB ends
_MOST_GRADES = 11  # as from 0 to 10
_CLASS_WORDS = {
    *("label", "labels", "class", "category", "emotion", "tag", "topic", "intent", "genre"),
    *("species", "choice"),
}
_LABEL_WORDS = _CLASS_WORDS | {
    *("target", "sentiment", "mood", "stars", "rating", "score", "feeling", "polarity", "tone"),
    *("verdict", "grade", "stance"),
}
_RATING_WORDS = {"valence", "arousal", "dominance", "stars", "rating", "score", "grade"}
_CIRCUMSTANCES = {
    *("country", "city", "region", "lang", "language", "user", "username", "author", "speaker"),
    *("source", "date", "time", "timestamp", "year", "month", "day", "annotator", "rater", "url"),
}


def _name_words(column: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", column)}


def is_rating_name(column: str) -> bool:
    return bool(_name_words(column) & (_LABEL_WORDS | _RATING_WORDS))


def is_quantity(column: str, labels: Collection[str]) -> bool:
    """Whether these are a scale of many steps, and no codes, which count from 0 or 1."""
    numbers, words = np.array([read_number(each, ".") for each in labels]), _name_words(column)
    if len(numbers) <= _MOST_GRADES or np.isnan(numbers).any() or words & _CLASS_WORDS:
        return False
    counted = numbers.min() in (0, 1) and numbers.max() < 1.2 * len(numbers)
    return bool(words & _RATING_WORDS) or not counted


def guess_labels(
    table: Table, taken: Collection[str], *, numbers_are_sample: bool
) -> tuple[list[list[str]], bool]:
    """Each attribute's columns, and whether it is their names that say so.

    Columns that are named as labels are come first, then those whose few values repeat.
    """
    free = [column for column in table.schema.names if column not in (*taken, *table.asides)]
    stated = [c for c in free if c in (table.label_columns or table.label_names)]
    if stated and table.detected["format"] not in ("sav", "dta"):  # these name most columns' codes
        return _each_alone(stated), True
    distinct = {}
    for column in free:
        cells = values(table.head.table, column)
        items = (item for cell in cells for item in (cell if isinstance(cell, list) else [cell]))
        found = set(map(as_text, items)) - {""}
        measured = any(map(_MEASURED.fullmatch, found)) and not holds_ranges(found)
        if not (measured or holds_files(table, column)):
            distinct[column] = found

    def seldom(column: str) -> bool:
        return len(distinct[column]) > _REPEATING * len(table.head.lines)

    if known := named_as(list(distinct), LABEL_NAMES):
        return _each_alone([column for column in distinct if column in known]), True
    few = [column for column, found in distinct.items() if 0 < len(found) <= _FEW]
    if voters := _voters({column: distinct[column] for column in few}):
        return [voters], True
    ticked = [c for c in distinct if 0 < len(distinct[c]) < 6 and _is_ticked(table, c)]
    ticked = [c for c in ticked if not _name_words(c) & _CIRCUMSTANCES]
    many = _with_many_classes(table, [c for c in distinct if c not in few or seldom(c)])
    known = [c for c in distinct if c in few + many and _name_words(c) & _LABEL_WORDS]
    if known and not (len(known) > 1 and set(known) <= set(ticked)):
        return _each_alone(known), True
    few = [c for c in few if not seldom(c) and not is_id(table, c)]
    few = [column for column in few if not Vectors().holds(table, column)]
    few = [column for column in few if not _name_words(column) & _CIRCUMSTANCES]
    few = [column for column in few if len(distinct[column]) > 1] or many or few
    worded = [column for column in few if column_kind(table, column) or column in stated]
    rivals = set(worded) - set(ticked)
    group = known or ticked
    if _are_one_hot(table, group) and not (numbers_are_sample and rivals):
        return [group], True
    if len(group) > 2 and (known or not (rivals or numbers_are_sample)):
        return [group], bool(known)
    if numbers_are_sample and not stated:
        # A table's categories are its sample, and its label is banded or written last.
        worded = ([column for column in worded if holds_ranges(distinct[column])] or worded)[-1:]
    return _each_alone(known or (worded or few)[:4]), bool(known)


def _with_many_classes(table: Table, columns: list[str]) -> list[str]:
    """Those whose values repeat, though there are too many for the first rows to show it."""
    seen: dict[str, set[str]] = {
        column: set()
        for column in columns
        if not (is_id(table, column) or _name_words(column) & _CIRCUMSTANCES)
        if column_kind(table, column) == "text" or len(columns) == 1
    }
    rows, most = 0, current_limits().labels_per_taxonomy
    for chunk in table.chunks(4096) if seen else ():
        rows += len(chunk.lines)
        for column in seen:
            seen[column].update(texts(chunk.table, column))
        seen = {column: found for column, found in seen.items() if len(found) <= most}
        if not seen or rows > 4 * most:
            break
    return [column for column, found in seen.items() if 1 < len(found) <= _REPEATING * rows]


def _each_alone(columns: list[str]) -> list[list[str]]:
    return [[column] for column in columns]


def _is_ticked(table: Table, column: str) -> bool:
    """Whether a column says yes or no, but for a stray cell."""
    cells = texts(table.head.table, column)
    ticks = [cell for cell in cells if tick(cell) is not None or is_error_cell(cell)]
    mostly = len(ticks) >= 0.9 * len(cells) and any(map(tick, ticks))
    return mostly and are_ticks(ticks) and not is_id(table, column)


def _are_one_hot(table: Table, columns: list[str]) -> bool:
    """Whether most rows have a 1 in one of these columns, and none in two."""
    rows = zip(*(texts(table.head.table, column) for column in columns), strict=True)
    sums = [sum(tick(cell) or 0 for cell in row) for row in rows]
    return len(columns) > 1 and max(sums, default=0) == 1 and sum(sums) > 0.75 * len(sums)


def _voters(distinct: dict[str, set[str]]) -> list[str]:
    """Columns such as `rater_a`, `rater_b` or `label1`, `label2`, which share their values."""
    groups: dict[str, list[str]] = defaultdict(list)
    for column, cells in distinct.items():
        if is_voter_name(column):
            groups[_WHICH_VOTER.sub("", column).lower()].append(column)
        elif _name_words(column) & _LABEL_WORDS and not are_ticks(cells):
            groups[re.sub(r"\d+", "", column).lower()].append(column)
    for stem in sorted(groups, key=lambda stem: not _name_words(stem) & _LABEL_WORDS):
        first, *others = (set(map(fold, distinct[column])) for column in groups[stem])
        if others and all(first & other for other in others):
            return groups[stem]
    return []
