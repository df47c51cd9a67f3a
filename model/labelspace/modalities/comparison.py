"""Compare the columns of datasets before a fit: their names, units, codes and missing values.

Populations really differ, as red wines do from white ones. So only a difference that no overlap
bridges is taken for one of units or codes.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from labelspace.arrays import Floats
from labelspace.errors import InputError
from labelspace.formats.columns import as_text, by_column, column_key, listed
from labelspace.modalities.base import some_samples
from labelspace.modalities.decoding.cells import Cell, as_numbers, kind_of, level_of
from labelspace.modalities.sentinels import sentinels
from labelspace.modalities.sources import Dataset

_MOST_ROWS = 20_000  # of each dataset
_LEAST_CELLS = 10  # on each side, to compare
_LEAST_COUNTED = 30  # rows, to take a column for their numbers
_FEW_CODES = 12  # which a person can pair by hand
# From inches to centimetres, kilograms to pounds, years to months, and so on.
_FACTORS = np.array([2.205, 2.54, 3.281, 7, 10, 12, 18, 24, 52, 60, 100, 365, 1000, 1e6])


class Surveyed:
    """Some rows of a dataset, outside its test split. Columns go by `column_key`.

    Without `cells`, it has only the names of the columns.
    """

    def __init__(self, name: str, dataset: Dataset, *, cells: bool = True) -> None:
        some_samples(name, dataset)  # which refuses a dataset with no row to read
        self.name, self.part = name, (part := dataset.parts[0])
        names = [part.renamed.get(column, column) for column in part.sample]
        keys = list(map(column_key, names))
        self.columns = dict(zip(keys, names, strict=True))  # each one's name, after any renaming
        self.own = dict(zip(keys, part.sample, strict=True))  # as the file has it
        stated = dict.fromkeys(part.options.as_is or ())
        as_is = by_column(stated, part.table.schema, part.table.name)
        self.as_is = {key for key in keys if self.own[key] in as_is}
        self.cells: dict[str, list[Cell]] = {key: [] for key in keys}
        self.labels: dict[str, list[str]] = {}  # by attribute; "" is none
        step = -(-dataset.count() // _MOST_ROWS)
        for batch in dataset.batches() if cells else ():
            for at in range(0, len(batch.splits), step):
                if batch.splits[at] == "test":
                    continue
                if isinstance(row := batch.samples[at], dict):
                    row = {column_key(column): cell for column, cell in row.items()}
                else:  # a vector, whose float32 would show 99.9 as 99.90000153
                    row = dict(zip(keys, row.astype(str).astype(float).tolist(), strict=True))
                for key, column in self.cells.items():
                    column.append(row.get(key))
                for attribute, rows in batch.labels.items():
                    self.labels.setdefault(attribute, []).append("|".join(sorted({*rows[at]})))

    def filled(self, key: str) -> list[Cell]:
        return [cell for cell in self.cells.get(key, ()) if cell is not None]


@dataclass(frozen=True)
class Difference:
    key: str
    what: str  # with both sides' values
    remedy: str = ""  # with none, nothing could be stated that would make the two alike

    def __str__(self) -> str:
        return f"{self.what}. {self.remedy}" if self.remedy else f"{self.what}, so it is not used."


def take_out_sentinels(every: list[Surveyed], least: int = 1) -> dict[str, tuple[list[float], str]]:
    """Empty the cells that hold one, in columns that have at `least` so many.

    Returns each such column's codes, and what to say of them.
    """
    found = {}
    for key in dict.fromkeys(key for each in every for key in each.cells):
        holders = [each for each in every if key in each.cells]
        numbers = as_numbers([cell for each in holders for cell in each.filled(key)])
        numeric = np.isfinite(numbers)
        if any(key in each.as_is for each in holders) or 2 * numeric.sum() <= len(numbers):
            continue
        if np.isin(numbers, codes := sentinels(numbers[numeric])).sum() >= least:
            rest = numbers[numeric & ~np.isin(numbers, codes)]
            where = [each for each in holders if {*codes} & {*each.cells[key]}]
            what = (
                f"The column {where[0].own[key]!r} of {listed([each.name for each in where])} "
                f"holds {', '.join(map(as_text, codes))} in {numeric.sum() - len(rest):,} rows, "
                f"where its other values run from {rest.min():g} to {rest.max():g}"
            )
            found[key] = codes, what
            for each in where:
                each.cells[key] = [None if cell in codes else cell for cell in each.cells[key]]
    return found


def differences(every: list[Surveyed]) -> list[Difference]:
    """At most one for each column."""
    stated = {key for each in every for key in each.as_is}
    found = {d.key: d for each in every for d in _row_numbers(each) if d.key not in stated}
    for first, other in combinations(every, 2):
        for key in (key for key in first.cells if key not in {*first.as_is, *other.as_is, *found}):
            if difference := _difference(key, first, other):
                found[key] = difference
    return list(found.values())


def renaming(first: Surveyed, other: Surveyed, keys: Mapping[str, str]) -> str:
    """The question to ask where `other` seems to call some of `first`'s columns otherwise."""
    pairs = ", ".join(
        f"{_quoted(other.own[own])}: {_quoted(first.columns[key])}" for key, own in keys.items()
    )
    return (
        f"{first.name!r} has {listed([first.columns[key] for key in keys])} where "
        f"{other.name!r} has {listed([other.own[own] for own in keys.values()])}. If they are the "
        f"same, give {other.name!r} `rename: {{{pairs}}}`. If not, leave them out of `sample`."
    )


def ask(questions: list[str]) -> None:
    if questions:
        more = [f"And {len(questions) - 10} more columns."] * (len(questions) > 10)
        opening = "The datasets' columns cannot be joined as they are."
        raise InputError("\n".join([opening, *questions[:10], *more]))


def _row_numbers(each: Surveyed) -> Iterator[Difference]:
    """A column that counts the rows of a sorted file gives away their labels, and no others'."""
    for key, cells in each.cells.items():
        if len(cells) < _LEAST_COUNTED or len(set(cells)) < len(cells):
            continue
        numbers = as_numbers(cells)
        # Measurements that lie this close together would coincide somewhere.
        if (numbers % 1 != 0).any() or np.ptp(numbers) > len(cells) ** 2 / 16:
            continue
        for attribute, labels in each.labels.items():
            codes = np.unique(labels, return_inverse=True)[1][np.argsort(numbers)]
            by_chance = 1 - np.square(np.bincount(codes) / len(codes)).sum()
            if np.mean(codes[1:] != codes[:-1]) < by_chance / 2:
                what = f"The column {each.own[key]!r} of {each.name!r} only numbers the rows"
                yield Difference(key, f"{what}, which are sorted by their {attribute} label")


def _difference(key: str, first: Surveyed, other: Surveyed) -> Difference | None:
    ours, theirs = first.filled(key), other.filled(key)
    if min(len(ours), len(theirs)) < _LEAST_CELLS:
        return None
    kinds, own = {kind_of(ours), kind_of(theirs)}, _quoted(other.own[key])
    what = (
        f"The column {first.own[key]!r} of {first.name!r} holds {_shown(ours)}, but "
        f"{other.own[key]!r} of {other.name!r} holds {_shown(theirs)}"
    )
    as_is = f"If they really differ so, give it `as_is: [{own}]`."
    codes = ", ".join(f"{_quoted(value)}: ..." for value in _values(theirs))
    recode = f"If only the codes differ, give {other.name!r} `recode: {{{own}: {{{codes}}}}}`."
    if kinds in ({"number"}, {"date"}):
        a, b = (as_numbers(cells, *kinds) for cells in (ours, theirs))
        a, b = a[np.isfinite(a)], b[np.isfinite(b)]
        if kinds == {"date"} or not (np.ptp(a) or np.ptp(b)):
            return Difference(key, what) if _apart(a, b, 5) else None
        if _counted_from_elsewhere(a, b):
            return Difference(key, what, f"{recode} {as_is}")
        if (factor := _other_units(a, b)) is not None:
            convert = f"`convert: {{{own}: {f'{factor:.4g}' if factor else 'FACTOR'}}}`"
            remedy = f"If the units differ, give {other.name!r} a conversion, such as {convert}."
            return Difference(key, what, f"{remedy} {as_is}")
    elif "text" not in kinds:
        levels = [Counter(map(level_of, cells)) for cells in (ours, theirs)]
        shared = levels[0].keys() & levels[1].keys()
        if all(2 * sum(each[level] for level in shared) < each.total() for each in levels):
            counts = sorted(map(len, levels))
            pairable = counts[0] > 1 and counts[1] <= min(_FEW_CODES, counts[0] + 2)
            return Difference(key, what, f"{recode} {as_is}" if pairable else "")
    return None


def _apart(a: Floats, b: Floats, tail: float) -> bool:
    """Whether they have no value in common once this per cent is cut off each end."""
    (low, high), (start, stop) = (np.percentile(each, [tail, 100 - tail]) for each in (a, b))
    return bool(high < start or stop < low)


def _counted_from_elsewhere(a: Floats, b: Floats) -> bool:
    """Such as 0 and 1 against 1 and 2, or a scale from 0 to 4 against one from 1 to 5."""
    low, high = sorted(
        (np.unique(each, return_counts=True) for each in (a, b)), key=lambda u: u[0][0]
    )
    steps = np.arange(min(len(low[0]), _FEW_CODES))
    shifted = np.array_equal(low[0], steps) and np.array_equal(high[0], steps + 1)
    return shifted and bool(min(low[1][0], high[1][-1]) >= 5)  # not two ends that are merely rare


def _other_units(a: Floats, b: Floats) -> float | None:
    """None if they may be in the same units; else the usual factor from b to a that fits, or 0."""
    if (a == 0).any() and (b == 0).any():  # which is the same in any unit
        a, b = a[a != 0], b[b != 0]
    if min(len(a), len(b)) < _LEAST_CELLS:
        return None
    ours, theirs = (np.percentile(each, [10, 50, 90]) for each in (a, b))
    if min(*ours, *theirs) <= 0:
        return 0.0 if _apart(a, b, 5) else None
    factors = np.log([*_FACTORS, *(1 / _FACTORS)])
    errors = np.abs(np.log(ours / theirs) - factors[:, None]).mean(axis=1)
    factor, error = float(np.exp(factors[errors.argmin()])), errors.min()
    # A usual factor that brings them together is evidence too: a small one only if it does so
    # to within chance, since one population may well have twice the values of another.
    chance = 0.05 + np.log(ours[2] / ours[0]) / np.sqrt(min(len(a), len(b)))
    fits, is_large = bool(error < 0.2 + chance), not 0.11 < factor < 9
    tail = 25 if is_large and fits else 10 if error < chance else 5
    return factor * fits if _apart(a, b, tail) else None


def _values(cells: list[Cell]) -> list[str]:
    """The commonest, each in one of its own spellings."""
    spellings = {level_of(cell): as_text(cell) for cell in cells}
    commonest = Counter(map(level_of, cells)).most_common(_FEW_CODES)
    return sorted(spellings[level] for level, _ in commonest)


def _shown(cells: list[Cell]) -> str:
    if len(set(cells)) <= 6 or (kind := kind_of(cells)) in ("category", "text"):
        return listed(_values(cells))
    numbers = as_numbers(cells, kind)
    low, high = cells[np.nanargmin(numbers)], cells[np.nanargmax(numbers)]
    return f"{as_text(low)} to {as_text(high)}"


def _quoted(name: str) -> str:
    """As YAML takes it."""
    return name if name.replace("_", "").isalnum() else "'{}'".format(name.replace("'", "''"))
