"""Which pairs of labels the user's ranges and parents rule out."""

import numpy as np

from labelspace.config.declarations import shared_length
from labelspace.data.labels.cells import fold
from labelspace.space.labels.targets import Mask
from labelspace.space.manifest import Layer


def possible(first: Layer, second: Layer, period: float | None = None) -> Mask:
    """(first's labels, second's labels): the pairs that one row could have."""
    allowed = ~(_outside(first, second) | _outside(second, first).T)
    ours, theirs = (
        [(at, label.range.bounds) for at, label in enumerate(layer.labels) if label.range]
        for layer in (first, second)
    )
    for row, own in ours:
        for column, other in theirs:
            allowed[row, column] &= shared_length(own, other, period) > 0
    return allowed


def open_to(allowed: Mask) -> Mask:
    """A label for which nothing is `allowed` has no counterpart, and may be forced on any."""
    return np.asarray(allowed | ~allowed.any(axis=1, keepdims=True))


def _outside(first: Layer, second: Layer) -> Mask:
    """Pairs whose first lies under a parent that the second is known to lie outside of."""
    outside = np.zeros((len(first.labels), len(second.labels)), dtype=bool)
    ours, theirs = (
        [list(map(fold, layer.declared.lineage(label.name))) for label in layer.labels]
        for layer in (first, second)
    )
    for parent in {
        fold(each) for layer in (first, second) for each in layer.declared.parents.values()
    }:
        if not any(parent in line for line in theirs):
            continue
        wider = {
            n for line in (*ours, *theirs) if parent in line for n in line[line.index(parent) :]
        }
        # Where the parent is only a group, a label that was given no parent may be in it too.
        is_label = any(line[0] == parent for line in theirs)
        apart = [
            parent not in line and line[0] not in wider and (is_label or len(line) > 1)
            for line in theirs
        ]
        outside |= np.outer([parent in line for line in ours], apart)
    return outside
