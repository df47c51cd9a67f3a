"""Labelled rows as arrays: what fitting, registration and scoring all work on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.arrays import Codes, Floats, Indices, Mask
from labelspace.config.declarations import Declared
from labelspace.config.spelling import fold, natural_order


@dataclass(frozen=True)
class Targets:
    """One taxonomy's labels for one attribute, on every row."""

    taxonomy: str
    attribute: str
    names: list[str]
    codes: Codes
    declared: Declared = field(default_factory=Declared)
    weights: Floats | None = None  # how much each row counts, if not all alike. Their mean is 1.

    @classmethod
    def of(
        cls,
        taxonomy: str,
        attribute: str,
        rows: Sequence[tuple[str, ...]],
        names: Iterable[str] = (),
    ) -> "Targets":
        """`names` come first, whether or not any row has them."""
        found = natural_order({name for row in set(rows) for name in row})
        names = list(dict.fromkeys([*names, *found]))
        position = {name: index for index, name in enumerate(names)}
        codes = pack([[position[name] for name in row] for row in rows])
        return cls(taxonomy, attribute, names, codes)

    @classmethod
    def joined(cls, parts: Sequence["Targets"]) -> "Targets":
        """The rows of all the `parts`, which have the same labels."""
        return replace(parts[0], codes=stacked([part.codes for part in parts], -1), weights=None)

    @property
    def labelled(self) -> Mask:
        return np.asarray(self.codes[:, 0] >= 0)

    def take(self, rows: Indices | Mask) -> "Targets":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, codes=self.codes[rows], weights=weights)

    def without(self, names: Sequence[str]) -> "Targets":
        """The same rows. One that had only such labels now has none."""
        if not names:
            return self
        kept = np.array([name not in names for name in self.names])
        codes = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[self.codes]
        codes = np.take_along_axis(codes, np.argsort(codes < 0, axis=1, kind="stable"), axis=1)
        return replace(self, names=[name for name in self.names if name not in names], codes=codes)

    def shares(self) -> Floats:
        """(rows, labels): a row with several labels is an even mixture, in which a label that
        stands twice has two votes. A row with none is zeros."""
        (row, label), shares = self.entries(), np.zeros((len(self.codes), len(self.names)))
        np.add.at(shares, (row, label), 1 / np.bincount(row)[row])
        return shares

    def entries(self) -> tuple[Indices, Indices]:
        """The row and the label of each label that a row has."""
        row, column = np.nonzero(self.codes >= 0)
        return row, self.codes[row, column]

    def entry_weights(self) -> Floats:
        """Of each of the `entries`: its part of its row's weight."""
        row = self.entries()[0]
        weights = 1 if self.weights is None else self.weights[row]
        return np.asarray(weights / np.bincount(row)[row])

    @property
    def prior(self) -> Floats:
        mass = self.counts()
        if self.weights is not None:
            mass = np.bincount(self.entries()[1], self.entry_weights(), len(self.names))
        return np.asarray((mass + 1) / (mass + 1).sum())

    def counts(self) -> Indices:
        """The rows that have each label."""
        codes = np.sort(self.codes, axis=1)
        first = (codes >= 0) & (np.diff(codes, axis=1, prepend=-1) != 0)
        return np.bincount(codes[first], minlength=len(self.names))


def relative(weights: Sequence[float]) -> Floats:
    """One survey's weights, with a mean of 1. A row of weight 0 keeps a trace, and so a place."""
    found = np.asarray(weights, float) + 1e-300
    return np.asarray(np.maximum(found / found.mean(), 1e-4))


def strata(layers: Sequence[Targets]) -> Indices:
    """A number for each row that is the same for rows of one label, and runs layer by layer."""
    starts = np.cumsum([0, *(len(each.names) for each in layers)])
    pairs = zip(layers, starts, strict=False)
    return np.asarray(np.max([(t.codes[:, 0] + start) * t.labelled for t, start in pairs], axis=0))


def pack(rows: Sequence[Sequence[int]]) -> Codes:
    """Ragged rows of label positions as one array, padded with -1."""
    lengths = np.fromiter(map(len, rows), dtype=np.intp, count=len(rows))
    present = np.arange(max(1, lengths.max(initial=0))) < lengths[:, None]
    codes = np.full(present.shape, -1, dtype=np.int64)
    codes[present] = [code for row in rows for code in row]
    return codes


def stacked(parts: Sequence[NDArray[Any]], filler: float) -> NDArray[Any]:
    """The rows of all the `parts`, each filled up to the widest."""
    width = max(each.shape[1] for each in parts)
    padded = [np.pad(e, ((0, 0), (0, width - e.shape[1])), constant_values=filler) for e in parts]
    return np.concatenate(padded)


class LabelFinder:
    """Finds a label's position by its exact name, or else by any spelling that folds to it."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: index for index, name in enumerate(names)}
        self._folded = {fold(name): index for index, name in reversed(list(enumerate(names)))}

    def __call__(self, name: str) -> int | None:
        index = self._exact.get(name)
        return self._folded.get(fold(name)) if index is None else index
