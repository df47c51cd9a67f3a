"""Dealing rows to folds."""

import numpy as np

from labelspace.arrays import Indices, Mask, Prints
from labelspace.labels.sides import Side


def stratified_folds(
    labels: Indices, sample: Indices | Prints, count: int, rng: np.random.Generator
) -> Indices:
    """Each row's fold. Every label is spread evenly, and rows of one `sample` stay together."""
    _, first, which = np.unique(sample, return_index=True, return_inverse=True)
    folds = np.empty(len(first), dtype=np.intp)
    folds[np.lexsort((rng.random(len(first)), labels[first]))] = np.arange(len(first)) % count
    return folds[which]


def example_folds(side: Side) -> list[Mask]:
    """The rows of each of five folds. There are none if all the rows must stay together."""
    folds = stratified_folds(side.targets.codes[:, 0], side.documents, 5, np.random.default_rng(0))
    return [folds == fold for fold in np.unique(folds) if folds.any()]


def fold_count(labels: Indices) -> int:
    """Five where rows are plenty. With few rows a label, a fold takes as few as one of each, so
    that a fit without it is still like the whole fit."""
    typical = int(np.median(np.bincount(labels)[labels]))
    return 5 if typical >= 25 else int(np.clip(typical, 3, 10))
