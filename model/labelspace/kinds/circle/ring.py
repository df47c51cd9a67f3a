"""Where a circular attribute's labels lie around its circle, for a fit to start from."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.arrays import Floats, Indices
from labelspace.config.declarations import arc
from labelspace.labels.targets import Targets

_Places = NDArray[np.complexfloating[Any, Any]]


def ring_places(layers: Sequence[Targets], predicted: Floats, period: float) -> Floats:
    """(all the layers' labels, 2), on a circle on which each axis has a variance of 1.

    `predicted` holds each row's probabilities of those labels. Neighbours are mistaken for each
    other, or share a label of another taxonomy.
    """
    shares = np.hstack([each.shares() for each in layers])
    together = shares.T @ predicted / (shares.sum(axis=0)[:, None] + 1e-9)
    together = np.sqrt(together * together.T)
    np.fill_diagonal(together, 0)
    ends = np.cumsum([len(each.names) for each in layers])
    parts = np.split(np.arange(ends[-1]), ends[:-1])
    places, near = np.zeros(ends[-1], complex), together + together @ together
    ranged = [len(each.declared.ranges) == len(each.names) for each in layers]
    for at in np.argsort(np.logical_not(ranged), kind="stable"):
        targets, own = layers[at], parts[at]
        if ranged[at]:
            middles = [np.mean(arc(targets.declared.bounds(n), period)) for n in targets.names]
            places[own] = np.exp(2j * np.pi * np.array(middles) / period)
        else:
            order = targets.declared.ranking(targets.names) or _tour(near[np.ix_(own, own)])
            spaced = _spaced(np.array(order), targets.counts() + 1)
            places[own] = _turned(spaced, together[own] @ places)
    return np.asarray(np.sqrt(2) * np.column_stack([places.real, places.imag]))


def _tour(near: Floats) -> list[int]:
    """The round on which neighbours are nearest: by the nearest next, then by 2-opt."""
    ties, tour = np.log(near + 1e-9), [0]
    while left := [at for at in range(len(near)) if at not in tour]:
        tour.append(max(left, key=lambda at: ties[tour[-1], at]))
    improved = True
    while improved:
        improved = False
        for start, end in combinations(range(1, len(tour)), 2):
            a, b, c, d = tour[start - 1], tour[start], tour[end], tour[(end + 1) % len(tour)]
            if ties[a, c] + ties[b, d] > ties[a, b] + ties[c, d] + 1e-9:
                tour[start : end + 1], improved = tour[start : end + 1][::-1], True
    return tour


def _spaced(order: Indices, rows: Indices) -> _Places:
    """Each label gets as much of the circle as it has of the rows."""
    turns = (np.cumsum(rows[order]) - rows[order] / 2) / rows.sum()
    return np.asarray(np.exp(2j * np.pi * turns[np.argsort(order)]))


def _turned(places: _Places, pulls: _Places) -> _Places:
    """`places`, rotated or reflected to lie nearest to where the others pull them."""
    best = max((places, places.conj()), key=lambda each: abs(np.vdot(each, pulls)))
    return np.asarray(best * np.exp(1j * np.angle(np.vdot(best, pulls))))
