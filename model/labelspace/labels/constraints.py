"""What the user's ranges and parents say of two layers. Each matrix is (first's, second's)."""

import numpy as np

from labelspace.arrays import Mask
from labelspace.config.declarations import arc, shared_length
from labelspace.config.spelling import fold
from labelspace.labels.records import Layer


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


def both_ranged(first: Layer, second: Layer) -> Mask:
    """Pairs that both have a range, and so correspond wherever that is `possible`."""
    ours, theirs = ([bool(label.range) for label in each.labels] for each in (first, second))
    return np.outer(ours, theirs)


def contained(first: Layer, second: Layer, period: float | None) -> Mask:
    """Pairs whose first range lies within the second. Every label must have one."""

    def within(inner: tuple[float, float], outer: tuple[float, float]) -> bool:
        if not period:
            return outer[0] <= inner[0] and inner[1] <= outer[1]
        low, high = arc(inner, period)
        return shared_length(inner, outer, period) >= (high - low) * (1 - 1e-9)

    ours, theirs = first.ranges or [], second.ranges or []
    return np.array([[within(own, other) for other in theirs] for own in ours])


def under(first: Layer, second: Layer) -> Mask:
    """Pairs whose second is declared a parent of the first."""
    found = np.zeros((len(first.labels), len(second.labels)), dtype=bool)
    position = {fold(name): at for at, name in enumerate(second.names)}
    for at, (_, *parents) in enumerate(_lineages(first)):
        found[at, [position[parent] for parent in parents if parent in position]] = True
    return found


def is_placed(first: Layer, second: Layer) -> Mask:
    """(first's labels,): those that a parent sets among the second's."""
    theirs = {name for line in _lineages(second) for name in line}
    return np.array([not theirs.isdisjoint(line) for line in _lineages(first)])


def _lineages(layer: Layer) -> list[list[str]]:
    """For each label: itself, its parent and so on, in their folded spellings."""
    return [list(map(fold, layer.declared.lineage(name))) for name in layer.names]


def _outside(first: Layer, second: Layer) -> Mask:
    """Pairs whose first lies under a parent that the second is known to lie outside of."""
    outside = np.zeros((len(first.labels), len(second.labels)), dtype=bool)
    ours, theirs = _lineages(first), _lineages(second)
    parents = *first.declared.parents.values(), *second.declared.parents.values()
    for parent in set(map(fold, parents)):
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
