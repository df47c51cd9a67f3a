"""The order of a taxonomy's labels, from what is declared, their names or their rows."""

import numpy as np

from labelspace.arrays import Floats, Indices
from labelspace.kinds.bands.cuts import Graded
from labelspace.kinds.bands.truncation import band_edges, moments
from labelspace.labels.names import scale, stated_order
from labelspace.labels.targets import Targets

# The share of what the samples' own order explains that the names' order must explain too.
_RANGES_HOLD, _WORDS_HOLD = 0.4, 0.8
# Faint samples may follow a quantity up and then down, as working hours do age. They overturn
# no range.
_FAINT = 0.1
_CHANCE = 12.0  # rows' worth of explained variance that a free order gains by chance, or nearly


def seriate(shares: Floats, predicted: Floats) -> Indices:
    """The labels' positions in an order that puts those whose rows look alike side by side.

    It is the first axis of a correspondence analysis of `shares` (rows, labels) against
    `predicted` (rows, any labels), the rows' left-out probabilities.
    """
    table = shares.T @ predicted + 1e-9
    table /= table.sum()
    rows = table.sum(axis=1)
    expected = np.outer(rows, table.sum(axis=0))
    left = np.linalg.svd((table - expected) / np.sqrt(expected), full_matrices=False)[0]
    return np.argsort(left[:, 0] / np.sqrt(rows), kind="stable")


def normal_scores(targets: Targets, order: Indices) -> Floats:
    """Each label's mean, if the labels cut a standard normal in this order."""
    return moments(*band_edges(Graded.of(targets, order).quantiles(), order, far=8))[0]


def row_scores(targets: Targets, order: Indices) -> Floats:
    """Each row at the mean of its labels' `normal_scores`, and at 0 if it has none."""
    return targets.shares() @ normal_scores(targets, order)


def correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300))


def named_order(
    targets: Targets, found: Indices, predicted: Floats, *, use_names: bool
) -> Indices | None:
    """The declared order; or else the one that the names state, unless the samples speak clearly
    for the one `found`.

    `predicted` holds each row's left-out probabilities of these labels, or one coordinate.
    """
    if declared := targets.declared.ranking(targets.names):
        return np.array(declared)
    if not use_names or (named := stated_order(targets.names)) is None:
        return None

    def explained(order: Indices) -> float:
        scores = normal_scores(targets, order)
        along = predicted if predicted.ndim == 1 else predicted @ scores
        return correlation(targets.shares() @ scores, along) ** 2

    needed = _WORDS_HOLD * explained(found)
    if scale(targets.names):
        needed = _RANGES_HOLD * explained(found) - _FAINT
    holds = explained(np.array(named)) >= needed - _CHANCE / len(predicted)
    return np.array(named) if holds else None


def is_certain(targets: Targets, *, named: bool) -> bool:
    """Whether the labels are bands whatever the samples say. `named` is that their order holds."""
    return bool(targets.declared.ranking(targets.names) or (named and scale(targets.names)))
