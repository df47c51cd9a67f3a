"""A fixed rule for the rotation, order and sign of an attribute's axes. It uses no ground truth."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import scipy

from labelspace.arrays import Floats
from labelspace.labels.targets import Targets

MOST_ROTATED = 4  # with more axes than this, labels form no grid
_ANGLES = np.radians(np.arange(-45, 45, 0.5))
_LINED_UP = 0.25  # label means this near on an axis count as one row of a grid
_TIED = 0.85  # an axis with this share of the last one's label variance ties with it
_COMMON = 0.75  # among overlapping labels, each weighs its frequency to this power
_UNWHITENED = 0.5  # of the largest variance: what is added to every direction's own

Means = list[tuple[Floats, Floats]]  # for each layer, its centred label means and their weights


def label_means(points: Floats, targets: Sequence[Targets], power: float = 0.5) -> Means:
    found = []
    for each in targets:
        shares = each.shares()
        shares = shares[:, shares.any(axis=0)]
        mass = shares.sum(axis=0)
        means = shares.T @ points / mass[:, None]
        # By less than frequency: one dominant label must not decide what matters.
        weights = mass**power / (mass**power).sum()
        found.append((means - weights @ means, weights))
    return found


def between_labels(means: Means) -> Floats:
    """The covariance of the label means, averaged over the taxonomies."""
    return np.asarray(np.mean([(m * weights[:, None]).T @ m for m, weights in means], axis=0))


def orient(points: Floats, targets: Sequence[Targets], probe: Floats, *, sharp: bool) -> Floats:
    """The matrix that takes centred `points` to uncorrelated unit axes, most telling first.

    `probe` (rows,) is each sample's component along a fixed direction of the input.
    """
    matrix = _principal_axes(points, targets, sharp=sharp)
    covariance = np.atleast_2d(np.cov((points @ matrix).T, ddof=0))
    covariance += (1e-8 * covariance.max() + 1e-12) * np.eye(len(covariance))
    matrix = matrix @ np.linalg.inv(np.linalg.cholesky(covariance)).T  # leaves the first as it is
    if sharp and points.shape[1] <= MOST_ROTATED:
        matrix = matrix @ grid_rotation(label_means(points @ matrix, targets))
    telling = between_labels(label_means(points @ matrix, targets)).diagonal()
    leaning = (probe - probe.mean()) @ points @ matrix
    order = np.arange(len(telling))
    if sharp:
        order = np.argsort(-telling, kind="stable")
        tiers = np.cumsum(np.append(0, telling[order][1:] < _TIED * telling[order][:-1]))
        order = order[np.lexsort((-np.abs(leaning[order]), tiers))]
    return np.asarray((matrix * np.where(leaning < 0, -1, 1))[:, order])


def _principal_axes(points: Floats, targets: Sequence[Targets], *, sharp: bool) -> Floats:
    """The directions in which label means lie furthest apart, as columns.

    Distances as trained are log odds, so these are what matters most. Overlapping labels are
    whitened in part, which discounts directions where samples scatter whatever their label.
    Whitening in full would favour any one label that is easy to spot.
    """
    if sharp:
        return np.linalg.eigh(between_labels(label_means(points, targets)))[1][:, ::-1]
    present = [points[each.labelled] for each in targets if each.labelled.any()]
    scatter = np.mean([np.atleast_2d(np.cov(each.T, ddof=0)) for each in present], axis=0)
    scatter += (_UNWHITENED * np.linalg.eigvalsh(scatter)[-1] + 1e-12) * np.eye(len(scatter))
    between = between_labels(label_means(points, targets, _COMMON))
    return np.asarray(scipy.linalg.eigh(between, scatter)[1][:, ::-1])


def grid_rotation(means: Means) -> Floats:
    """The rotation under which label means best line up in rows and columns, plane by plane."""
    axes = means[0][0].shape[1]
    rotation = np.eye(axes)
    for first, second in list(combinations(range(axes), 2)) * 3:
        lined_up = np.zeros(len(_ANGLES))
        for layer, weights in means:
            plane = (layer @ rotation)[:200, [first, second]] @ (1, 1j)
            gaps = (plane[:, None] - plane) * np.exp(-1j * _ANGLES)[:, None, None]
            for along in (gaps.real, gaps.imag):
                near = np.exp(-0.5 * (along / _LINED_UP) ** 2)
                lined_up += np.log(near @ weights[:200]) @ weights[:200]
        angle = _ANGLES[lined_up.argmax()]
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        rotation[:, [first, second]] = rotation[:, [first, second]] @ turn
    return rotation
