"""Regions that two datasets marked in one document, which are one thing labelled twice."""

import numpy as np

from labelspace.arrays import Floats, Indices, Prints, document_prints, groups

_LEAST_OVERLAP = 0.7  # of their union. Two people's boxes of one object seldom share less.


def with_coinciding(prints: Prints, source: Indices, extents: Floats) -> Prints:
    """Each region takes the print of an earlier dataset's, if each is the other's best overlap.

    `extents` are (regions, edges): the low edge along each dimension, and then the high ones.
    """
    prints = prints.copy()
    for rows in groups(document_prints(prints)):
        for dataset in np.unique(source[rows])[1:]:
            ours, theirs = rows[source[rows] == dataset], rows[source[rows] < dataset]
            shared = _overlaps(extents[ours], extents[theirs])
            best, each = shared.argmax(axis=1), np.arange(len(ours))
            same = (shared.argmax(axis=0)[best] == each) & (shared[each, best] >= _LEAST_OVERLAP)
            prints[ours[same]] = prints[theirs[best[same]]]
    return prints


def _overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union, for each pair."""
    (low, high), (start, end) = np.split(first[:, None], 2, -1), np.split(second[None], 2, -1)
    shared = (np.minimum(high, end) - np.maximum(low, start)).clip(0).prod(axis=-1)
    return np.asarray(shared / ((high - low).prod(-1) + (end - start).prod(-1) - shared + 1e-30))
