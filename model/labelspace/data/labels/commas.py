"""Commas that are part of a label's name: in `$10,000 - $19,999`, `[0, 10]` or `Yes, always`."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import pairwise

from labelspace.config.ranges import stated_ranges
from labelspace.config.spelling import NUMBER, fold
from labelspace.data.labels.lists import listed_labels

_BRACKETED = re.compile(r"[\[({].*")
_AMOUNT = re.compile(r"[^,]*(?<!\d)\d{1,3}(,\d{3})+(?![\d,])[^,]*")
_MOST_NAMES = 1000  # more are no scale of ranges


def whole_cells(cells: Collection[str]) -> set[str]:
    """Those of a column's cells that have a comma, and state one range or one amount."""
    names = [cell for cell in cells if re.search(r"\d", cell)]
    if len(names) > _MOST_NAMES or not any("," in name for name in names):
        return set()
    ranges = {name: each for name, each in zip(names, stated_ranges(names), strict=True) if each}
    wide = {name: each for name, each in ranges.items() if each[0] < each[1]}
    pairs = {name for name in wide if listed_labels(name) is not None}
    bracketed = {cell for cell in cells if _BRACKETED.fullmatch(cell.strip())}
    # `[3, 12]` is two codes, unless the column's other cells are the neighbouring intervals.
    ordered = sorted(set(wide.values()))
    tiled = len(ordered) > 1 and all(0 <= b[0] - a[1] <= 1 for a, b in pairwise(ordered))
    half_open = any(name.strip()[:1] + name.strip()[-1:] in ("[)", "(]") for name in wide)
    broad = any(high - low != 1 for low, high in ordered)
    if not (half_open or (tiled and broad and bracketed <= wide.keys())):
        wide = {name: each for name, each in wide.items() if name not in pairs}
    amounts = (
        n for n in ranges.keys() - pairs if _AMOUNT.fullmatch(n) and (wide or not n[0].isdigit())
    )
    return {name for name in (*wide, *amounts) if "," in name}


def continuations(cells: Collection[str]) -> set[str]:
    """What follows a comma and is the rest of a name, folded: the `weight or shape` of `Size,
    weight or shape`. It is never written first, and its first part never stands without it."""
    rows = [[part.strip() for part in cell.split(", ")] for cell in cells if cell[:1] not in "[({"]
    firsts = {fold(parts[0]) for parts in rows}
    later = [part for parts in rows for part in parts[1:]]
    # Where a list is written as a sentence, a small letter says nothing.
    by_case = not any(parts[0][:1].islower() for parts in rows)
    by_case &= not any(part[:1].islower() and fold(part) in firsts for part in later)
    before: dict[str, set[str]] = defaultdict(set)
    after: dict[str, set[str]] = defaultdict(set)
    for parts in rows:
        for first, second in pairwise([*parts, ""]):
            before[fold(second)].add(fold(first))
            after[fold(first)].add(second)
    uses, found = Counter(map(fold, later)), set()
    for key in (key for key in uses if key not in firsts and not NUMBER.fullmatch(key)):
        following = [part for first in before[key] for part in after[first]]
        inseparable = len(before[key]) == 1 and set(map(fold, following)) == {key} and uses[key] > 1
        if inseparable or (by_case and all(part[:1].islower() for part in following)):
            found.add(key)
    return found


def split_at_commas(cell: str, continued: Collection[str]) -> list[str]:
    parts: list[str] = []
    for part in cell.split(","):
        if parts and fold(part) in continued:
            parts[-1] += f",{part}"
        else:
            parts.append(part)
    return parts
