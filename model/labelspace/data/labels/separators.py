"""Notice cells that seem to join several labels, so that the user can be asked."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from labelspace.config.spelling import fold

_MARK = re.compile(r"[\W_]+")
_JOINING_WORD = re.compile(r"(?=([\W_]+[^\W\d_]{1,4}[\W_]+))")  # " and ", "_or_", "<SEP>"
_IN_NAMES = re.compile(r"[\w\s\-.']+")  # what single labels are made of, too
_DECIMAL = re.compile(r"[-+]?\d+\.\d+")


def usual_separator(cells: Collection[str], named: Collection[str]) -> tuple[str, str] | None:
    """A semicolon, a bar or a comma, and a cell that shows it. `named` are folded labels."""
    for mark in ";|,":
        split = {cell: [fold(part) for part in cell.split(mark)] for cell in sorted(cells)}
        seen = Counter(part for parts in split.values() for part in set(parts))
        for cell, parts in split.items():
            # A comma also occurs inside names ("tench, Tinca tinca"), so it needs evidence.
            evident = mark != "," or ", " not in cell or all(map(str.isdigit, parts))
            alone = any(part in named or seen[part] > 1 for part in parts)
            if sum(map(bool, parts)) > 1 and "<" not in cell and (evident or alone):
                return mark, cell
    return None


def other_separator(cells: Collection[str], named: Collection[str]) -> tuple[str, str] | None:
    """Any other mark between parts that are labels in their own right, and a cell that shows it."""
    alone = {*map(fold, cells), *named}
    holding: dict[str, list[str]] = defaultdict(list)
    for cell in sorted(cells):
        if len(cell) < 1000 and not _DECIMAL.fullmatch(cell):
            marks = {mark.strip() or mark for mark in _MARK.findall(cell)}
            for mark in marks.union(_JOINING_WORD.findall(cell)):
                holding[mark].append(cell)
    best: tuple[int, str, str] | None = None
    for mark, marked in sorted(holding.items()):
        split = {cell: set(map(fold, cell.split(mark))) - {""} for cell in marked}
        ordinary = _IN_NAMES.fullmatch(mark) is not None
        seen = Counter(part for parts in split.values() for part in parts)
        joined = [
            cell
            for cell, parts in split.items()
            if len(parts) > 1 and parts & alone
            if all(part in alone or (seen[part] > 1 and not ordinary) for part in parts)
        ]
        # One "tiger shark" among many names of two words shows nothing, even beside both animals.
        if len(joined) > max(best[0] if best else 0, ordinary * (len(marked) - 1) / 2):
            best = len(joined), mark, joined[0]
    return best[1:] if best else None
