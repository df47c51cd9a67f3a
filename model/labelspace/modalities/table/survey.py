"""Which columns a fit uses: matched across datasets, and checked for what they give away."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from labelspace.errors import InputError
from labelspace.formats.columns import column_key, listed
from labelspace.modalities.base import some_samples
from labelspace.modalities.table.cells import Cell, Row
from labelspace.modalities.table.fields import Field, Floats, Layout, choose_field, kind_of

if TYPE_CHECKING:
    from labelspace.data.dataset import Dataset

_MOST_ROWS = 20_000  # of each dataset
_LEAK_ROWS = 30, 2000  # the fewest and the most on which a leak is looked for
_LEAK = 0.95  # of the errors of a blind guess, the share that a leaking column alone removes


@dataclass
class _Surveyed:
    dataset: "Dataset"
    rows: list[Row]
    labels: dict[str, list[str]]  # by attribute; "" is none
    columns: dict[str, str]  # from the name that all datasets share to its own

    @classmethod
    def of(cls, name: str, dataset: "Dataset") -> "_Surveyed":
        some_samples(name, dataset)  # which refuses a dataset with no row to read
        found = cls(dataset, [], {attribute: [] for attribute in dataset.attributes}, {})
        step = -(-dataset.count() // _MOST_ROWS)
        for batch in dataset.batches():
            for at in range(0, len(batch), step):
                if batch.splits[at] != "test":
                    found.rows.append({column_key(k): v for k, v in batch.samples[at].items()})
                    for attribute, labels in found.labels.items():
                        labels.append("|".join(sorted(set(batch.labels[attribute][at]))))
        found.columns = {column_key(column): column for column in dataset.parts[0].sample}
        return found

    def cells(self, key: str) -> list[Cell]:
        own = column_key(self.columns.get(key, ""))
        return [row.get(own) for row in self.rows] if key in self.columns else []

    def filled(self, key: str) -> list[Cell]:
        return [cell for cell in self.cells(key) if cell is not None]

    def warn(self, message: str) -> None:
        self.dataset.parts[0].table.warn(message)


def choose_layout(datasets: Mapping[str, "Dataset"]) -> tuple[Layout, dict[str, str]]:
    """Also each other name of a column, with the name that it has in the layout."""
    every = {name: _Surveyed.of(name, dataset) for name, dataset in datasets.items()}
    first, *others = every.values()
    aliases = {own: name for other in others for own, name in _pair(first, other)}
    names = {key: name for each in [*others, first] for key, name in each.columns.items()}
    layout = Layout(fields=[])
    for key in dict.fromkeys(key for each in every.values() for key in each.columns):
        # What was learnt from a column says nothing of rows that lack it, which would be
        # translated with a confidence that only the other dataset has earned.
        if lacking := [name for name, each in every.items() if each.rows and not each.filled(key)]:
            layout.unused[names[key]] = f"{listed(lacking)} has nothing in it"
        elif field := choose_field(names[key], [c for e in every.values() for c in e.cells(key)]):
            layout.fields.append(field)
        else:
            layout.unused[names[key]] = "its cells are all alike, or hardly any two are"
    if not layout.fields:
        reasons = "; ".join(f"{name!r}: {why}" for name, why in list(layout.unused.items())[:8])
        raise InputError(
            f"No column can be fitted on ({reasons}). Give each dataset's `sample` the columns "
            "that they all have, under the same names."
        )
    for name, why in layout.unused.items():
        owner = next(each for each in every.values() if column_key(name) in each.columns)
        owner.warn(f"the column {name!r} is not used: {why}.")
    for field in layout.fields:
        _warn_of_leaks(field, list(every.values()))
    return layout, aliases


def _pair(first: _Surveyed, other: _Surveyed) -> Iterator[tuple[str, str]]:
    """Columns of other names are one if they stand in the same place and hold like values."""
    if len(first.columns) != len(other.columns):
        return
    for key, own in list(zip(first.columns, other.columns, strict=True)):
        unmatched = key not in other.columns and own not in first.columns
        if unmatched and _alike(first.filled(key), other.filled(own)):
            name = other.columns[key] = other.columns.pop(own)
            other.warn(
                f"the column {name!r} is taken for {first.columns[key]!r}, which stands in the "
                "same place and holds like values. If they differ, leave both out of `sample`."
            )
            yield name, first.columns[key]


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


def _warn_of_leaks(field: Field, every: list[_Surveyed]) -> None:
    key = column_key(field.name)
    numbers = [field.encode(each.cells(key))[0] for each in every]
    for each, own in zip(every, numbers, strict=True):
        for attribute, labels in each.labels.items():
            labelled = np.array(labels, str) != ""
            if _gives_away(own[labelled], np.array(labels, str)[labelled]):
                each.warn(
                    f"the column {each.columns[key]!r} alone gives away the {attribute} label. "
                    "If the label was made from it, and other data will lack it, leave it out "
                    "of `sample`."
                )
    source = np.repeat(np.arange(len(every)), [len(own) for own in numbers])
    if _gives_away(np.concatenate(numbers), source):
        every[0].warn(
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
