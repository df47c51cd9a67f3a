"""The array types that the maths shares, and a few things that it does with them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Numbers = NDArray[np.floating[Any]]  # in single or double precision
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Codes = NDArray[np.int64]  # (rows, most labels on a row): labels' positions, then -1
Prints = NDArray[np.uint64]  # each sample's fingerprint
REGION_BYTES = 3  # the low ones of a region's print. The rest are its document's.


def document_prints(prints: Prints) -> Prints:
    return prints >> np.uint64(8 * REGION_BYTES)


def groups(keys: Indices | Prints) -> list[Indices]:
    """The rows of each key that several have."""
    _, which, times = np.unique(keys, return_inverse=True, return_counts=True)
    rows = np.flatnonzero(times[which] > 1)
    rows = rows[np.argsort(which[rows], kind="stable")]
    return np.split(rows, np.cumsum(times[times > 1])[:-1]) if len(rows) else []


def in_parts(rows: int, size: int = 16_384) -> list[slice]:
    """So that a pass over a million rows holds few of them at once."""
    return [slice(at, at + size) for at in range(0, max(rows, 1), size)]


def normalised(odds: Floats) -> Floats:
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def softmax(logits: Floats) -> Floats:
    return normalised(np.exp(logits - logits.max(axis=-1, keepdims=True)))


def principal(rows: Floats, most: int) -> Floats:
    """(numbers, at most `most`): the directions in which `rows` are longest, from the smaller of
    their two Gram matrices."""
    if len(rows) < rows.shape[1]:
        return np.asarray(np.linalg.qr(rows.T @ principal(rows.T, most))[0])
    return np.asarray(np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :most])


def some_of_each(labels: Indices, most: int, rng: np.random.Generator, least: int = 8) -> Indices:
    """At most `most` rows at random, but first up to `least` of every label."""
    shuffled = rng.permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    rank = np.empty(len(labels), dtype=np.intp)
    rank[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(shuffled[np.argsort(np.minimum(rank[shuffled], least), kind="stable")][:most])
