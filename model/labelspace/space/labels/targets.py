"""Labelled rows as arrays: what fitting, registration and scoring all work on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from labelspace.config.declarations import Declared
from labelspace.data.labels.cells import fold, natural_order

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Targets:
    """One taxonomy's labels for one attribute, on every row."""

    taxonomy: str
    attribute: str
    names: list[str]
    codes: NDArray[np.int64]  # (rows, most labels on a row): positions in `names`, then -1
    declared: Declared = field(default_factory=Declared)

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

    @property
    def labelled(self) -> Mask:
        return np.asarray(self.codes[:, 0] >= 0)

    def take(self, rows: Indices | Mask) -> "Targets":
        return replace(self, codes=self.codes[rows])

    def shares(self) -> Floats:
        """(rows, labels): a row with several labels is an even mixture, in which a label that
        stands twice has two votes. A row with none is zeros."""
        present = self.codes >= 0
        shares = np.zeros((len(self.codes), len(self.names)))
        row = np.nonzero(present)[0]
        np.add.at(shares, (row, self.codes[present]), 1 / present.sum(axis=1)[row])
        return shares

    def counts(self) -> Indices:
        """The rows that have each label."""
        codes = np.sort(self.codes, axis=1)
        first = (codes >= 0) & (np.diff(codes, axis=1, prepend=-1) != 0)
        return np.bincount(codes[first], minlength=len(self.names))


def pack(rows: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    """Ragged rows of label positions as one array, padded with -1."""
    lengths = np.fromiter(map(len, rows), dtype=np.intp, count=len(rows))
    present = np.arange(max(1, lengths.max(initial=0))) < lengths[:, None]
    codes = np.full(present.shape, -1, dtype=np.int64)
    codes[present] = [code for row in rows for code in row]
    return codes


class LabelFinder:
    """Finds a label's position by its exact name, or else by any spelling that folds to it."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: index for index, name in enumerate(names)}
        self._folded = {fold(name): index for index, name in reversed(list(enumerate(names)))}

    def __call__(self, name: str) -> int | None:
        index = self._exact.get(name)
        return self._folded.get(fold(name)) if index is None else index
