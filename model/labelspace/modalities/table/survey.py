"""Which columns a fit uses: matched across datasets, and checked for what they give away."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.arrays import Floats
from labelspace.errors import InputError
from labelspace.formats.columns import column_key, listed
from labelspace.modalities.adjustments import adjustments
from labelspace.modalities.comparison import (
    Surveyed,
    ask,
    differences,
    renaming,
    take_out_sentinels,
)
from labelspace.modalities.decoding.cells import Cell, kind_of
from labelspace.modalities.sources import Dataset
from labelspace.modalities.table.fields import Field, Layout, choose_field

_LEAK_ROWS = 30, 2000  # the fewest and the most on which a leak is looked for
_LEAK = 0.95  # of the errors of a blind guess, the share that a leaking column alone removes
_AS_MISSING = "That counts as missing. If it is a true value, list the column under `as_is`."


def compare_tables(datasets: Mapping[str, Dataset]) -> list[str]:
    every = [Surveyed(name, dataset) for name, dataset in datasets.items()]
    missing = [f"{what}. {_AS_MISSING}" for _, what in take_out_sentinels(every).values()]
    return [*missing, *_other_names(every), *map(str, differences(every))]


def choose_layout(datasets: Mapping[str, Dataset]) -> tuple[Layout, dict[str, str]]:
    """Also each other name of a column, with the name that it has in the layout."""
    every = [Surveyed(name, dataset) for name, dataset in datasets.items()]
    missing, different = take_out_sentinels(every), differences(every)
    ask([*_other_names(every), *(str(each) for each in different if each.remedy)])
    unlike = {each.key: each.what.replace("The column", "the column", 1) for each in different}
    names = {key: name for each in every[::-1] for key, name in each.columns.items()}
    layout, read = Layout(fields=[]), [each for each in every if any(each.cells.values())]
    for key in dict.fromkeys(key for each in every for key in each.columns):
        # What was learnt from a column says nothing of rows that lack it, which would be
        # translated with a confidence that only the other dataset has earned.
        if lacking := [each.name for each in read if not each.filled(key)]:
            layout.unused[names[key]] = f"{listed(lacking)} has nothing in it"
        elif key in unlike:
            layout.unused[names[key]] = f"{unlike[key]}. List it under `as_is` to use it"
        elif field := choose_field(names[key], [c for each in read for c in each.cells[key]]):
            layout.fields.append(field)
            if key in missing:
                field.missing = missing[key][0]
                every[0].part.table.warnings.append(f"{missing[key][1]}. {_AS_MISSING}")
        else:
            layout.unused[names[key]] = "its cells are all alike, or hardly any two are"
    if not layout.fields:
        reasons = "; ".join(f"{name!r}: {why}" for name, why in list(layout.unused.items())[:8])
        raise InputError(
            f"No column can be fitted on ({reasons}). Give each dataset's `sample` the columns "
            "that they all have, and `rename` those that they call differently."
        )
    for name, why in layout.unused.items():
        owner = next(each for each in every if column_key(name) in each.columns)
        owner.part.table.warn(f"the column {name!r} is not used: {why}.")
    for field in layout.fields:
        _warn_of_leaks(field, read)
    # A later row may use a dataset's own name for a column, unless that means other units or codes.
    aliases = {
        own: names[key]
        for each in every
        for key, own in each.own.items()
        if column_key(own) not in names and own not in adjustments(each.part)
    }
    return layout, aliases


def _other_names(every: list[Surveyed]) -> Iterator[str]:
    """Columns of other names may be one if they stand in the same place and hold like values."""
    first, *others = every
    for other in (each for each in others if len(each.columns) == len(first.columns)):
        keys = {
            key: own
            for key, own in zip(first.columns, other.columns, strict=True)
            if key not in other.columns and own not in first.columns
            if _alike(first.filled(key), other.filled(own))
        }
        if keys:
            yield renaming(first, other, keys)


def _alike(first: list[Cell], second: list[Cell]) -> bool:
    if not (first and second) or kind_of(first) != kind_of(second):
        return False
    if (field := choose_field("", first)) is None:
        return False
    ours, theirs = field.encode(first)[0], field.encode(second)[0]
    if field.kind in ("category", "text"):
        return bool(theirs.any(axis=1).mean() > ours.any(axis=1).mean() / 2)
    spreads = ours[:, 0].std(), theirs[:, 0].std()
    near = abs(np.median(theirs[:, 0]) - np.median(ours[:, 0])) <= min(spreads)
    return bool(near and max(spreads) <= 3 * min(spreads))


def _warn_of_leaks(field: Field, every: list[Surveyed]) -> None:
    key = column_key(field.name)
    numbers = [field.encode(each.cells[key])[0] for each in every]
    for each, own in zip(every, numbers, strict=True):
        for attribute, labels in each.labels.items():
            labelled = np.array(labels, str) != ""
            if _gives_away(own[labelled], np.array(labels, str)[labelled]):
                each.part.table.warn(
                    f"the column {each.columns[key]!r} alone gives away the {attribute} label. "
                    "If the label was made from it, and other data will lack it, leave it out "
                    "of `sample`."
                )
    source = np.repeat(np.arange(len(every)), [len(own) for own in numbers])
    stated = any(key in each.as_is for each in every)
    if not stated and _gives_away(np.concatenate(numbers), source):
        every[0].part.table.warn(
            f"the column {field.name!r} alone tells which dataset a row is from, so it cannot "
            "relate their labels. Give it the same units and spellings in all, or leave it out "
            "of `sample`."
        )


def _gives_away(numbers: Floats, answers: NDArray[Any]) -> bool:
    """Whether a tree, grown on half of the rows, is nearly always right on the other half."""
    from sklearn.tree import DecisionTreeClassifier  # serving does not pay for this import

    rows = np.random.default_rng(0).permutation(len(answers))[: _LEAK_ROWS[1]]
    if len(rows) < _LEAK_ROWS[0]:
        return False
    codes = np.unique(answers, return_inverse=True)[1]
    grown, held = rows[::2], rows[1::2]
    blind = 1 - np.bincount(codes[held]).max() / len(held)
    tree = DecisionTreeClassifier(random_state=0).fit(numbers[grown], codes[grown])
    return bool(1 - tree.score(numbers[held], codes[held]) < (1 - _LEAK) * blind)
