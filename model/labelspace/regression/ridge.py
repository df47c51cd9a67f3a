"""Kernel ridge regression, with each row's prediction from all the other rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, starmap

import numpy as np
import scipy

from labelspace.arrays import Floats, Indices, Numbers, in_parts
from labelspace.regression.kernel import cauchy_kernel
from labelspace.regression.linear import inverse_cholesky

AT_ONCE = 4096  # rows
_JITTER, _WELL_APART = 1e-6, 30.0


@dataclass(frozen=True)
class Ridge:
    coefficients: Floats  # (landmarks, outputs)
    left_out: Floats  # (rows, outputs)


def exact_ridge(
    gram: Floats, outputs: Floats, penalty: float | Floats, blocks: Sequence[Indices] = ()
) -> Ridge:
    """Every row is a landmark. `gram` is the kernel between them, and is overwritten.

    A row that counts twice has half the `penalty`. The rows of a block are left out together.
    """
    gram[np.diag_indices_from(gram)] += penalty
    inverse = inverse_cholesky(gram.T, overwrite=True)
    coefficients = inverse.T @ (inverse @ outputs)
    diagonal = np.einsum("ij,ij->j", inverse, inverse)
    errors = coefficients / diagonal[:, None]
    for rows in blocks:
        errors[rows] = np.linalg.solve(inverse[:, rows].T @ inverse[:, rows], coefficients[rows])
    return Ridge(coefficients, outputs - errors)


def ridge_path(
    gram: Floats, outputs: Floats, penalties: Floats, folds: Indices | None = None
) -> list[Ridge]:
    """`exact_ridge` at several penalties, for the price of one eigendecomposition. With `folds`,
    a row is left out together with the others of its fold."""
    values, vectors = np.linalg.eigh(gram)
    rotated, found = vectors.T @ outputs, []
    blocks = [] if folds is None else [np.flatnonzero(folds == each) for each in np.unique(folds)]
    for penalty in penalties:
        scaled = vectors / (np.maximum(values, 0) + penalty)
        coefficients = scaled @ rotated
        errors = coefficients / np.einsum("ij,ij->i", scaled, vectors)[:, None]
        for rows in blocks:
            errors[rows] = np.linalg.solve(scaled[rows] @ vectors[rows].T, coefficients[rows])
        found.append(Ridge(coefficients, outputs - errors))
    return found


class Landmarks:
    """Some scaled samples, with what every ridge on them shares."""

    def __init__(self, points: Floats, width: float) -> None:
        self.points, self._width = points, width
        self.own = self.features(points) + _JITTER * np.eye(len(points))

    def features(self, points: Numbers) -> Floats:
        """In the precision of `points`."""
        return cauchy_kernel(points, self.points.astype(points.dtype, copy=False), self._width)

    @cached_property
    def whitener(self) -> Numbers:
        """The inverse of the factor of `own`. Single precision does, unless points nearly meet."""
        inverse = inverse_cholesky(self.own)
        return np.asarray(inverse, np.float32 if np.abs(inverse).max() < _WELL_APART else float)


def landmark_ridge(
    points: Floats,
    landmarks: Landmarks,
    outputs: Floats,
    penalty: float,
    weights: Floats,
    blocks: Sequence[Indices] = (),
) -> Ridge:
    """The same on a fixed set of landmarks (Nyström's method), in time linear in the rows."""
    if len(points) < len(landmarks.points) and weights.all():  # the smaller of two equal systems
        whitener = landmarks.whitener
        times = scipy.linalg.get_blas_funcs("trmm", [whitener])
        white = times(1, whitener, landmarks.features(points.astype(whitener.dtype)).T, lower=True)
        dual = exact_ridge((white.T @ white).astype(float), outputs, penalty / weights, blocks)
        coefficients = whitener.T @ (white @ dual.coefficients.astype(white.dtype))
        return Ridge(coefficients.astype(float), dual.left_out)
    normal, moments = penalty * landmarks.own, np.zeros((len(landmarks.points), 1))
    parts = in_parts(len(points), AT_ONCE)
    for part in parts:
        root = np.sqrt(weights[part, None])
        features = landmarks.features(points[part]) * root
        normal += features.T @ features
        moments = moments + features.T @ (outputs[part] * root)
    normal[np.diag_indices_from(normal)] *= 1 + 1e-12
    factor = scipy.linalg.cholesky(normal, lower=True)
    coefficients, left_out = scipy.linalg.cho_solve((factor, True), moments), np.empty_like(outputs)
    # Each block lies within one part.
    alone = np.setdiff1d(np.arange(len(points)), [row for rows in blocks for row in rows])
    ends = np.cumsum([len(rows) for rows in blocks], dtype=int) // AT_ONCE
    packs = [[blocks[at] for at in np.flatnonzero(ends == end).tolist()] for end in np.unique(ends)]
    every = [(alone[part], list[Indices]()) for part in parts if len(alone[part])]
    for rows, pack in every + [(np.concatenate(pack), pack) for pack in packs]:
        features = landmarks.features(points[rows])
        residual = outputs[rows] - features @ coefficients
        whitened = scipy.linalg.solve_triangular(factor, features.T, lower=True, check_finite=False)
        leverage = weights[rows] * np.einsum("ij,ij->j", whitened, whitened)
        errors = residual / np.maximum(1 - leverage, 1e-6)[:, None]
        for own in starmap(slice, pairwise(accumulate(map(len, pack), initial=0))):
            hat = whitened[:, own].T @ whitened[:, own] * weights[rows[own]]
            errors[own] = np.linalg.solve((1 + 1e-9) * np.eye(len(hat)) - hat, residual[own])
        left_out[rows] = outputs[rows] - errors
        del features, whitened  # before the next part's are made: this is a large fit's peak
    return Ridge(coefficients, left_out)
