"""Kernel ridge regression, with each row's prediction from all the other rows."""

from dataclasses import dataclass

import numpy as np
import scipy

from labelspace.arrays import Floats, Indices
from labelspace.regression.kernel import likeness, squared_distances

AT_ONCE = 4096  # rows
_JITTER = 1e-6


@dataclass(frozen=True)
class Ridge:
    coefficients: Floats  # (landmarks, outputs)
    left_out: Floats  # (rows, outputs)


def exact_ridge(gram: Floats, outputs: Floats, penalty: float | Floats) -> Ridge:
    """Every row is a landmark. `gram` is the kernel between them, and is overwritten.

    A row that counts twice has half the `penalty`.
    """
    gram[np.diag_indices_from(gram)] += penalty
    factor = scipy.linalg.cholesky(gram.T, lower=True, overwrite_a=True)
    inverse = scipy.linalg.lapack.dtrtri(factor, 1, overwrite_c=True)[0]
    coefficients = inverse.T @ (inverse @ outputs)
    diagonal = np.einsum("ij,ij->j", inverse, inverse)
    return Ridge(coefficients, outputs - coefficients / diagonal[:, None])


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


def landmark_ridge(
    points: Floats,
    landmarks: Floats,
    width: float,
    outputs: Floats,
    penalty: float,
    weights: Floats,
) -> Ridge:
    """The same on a fixed set of landmarks (Nyström's method), in time linear in the rows."""
    own = likeness(squared_distances(landmarks, landmarks), width)
    normal, moments = penalty * (own + _JITTER * np.eye(len(own))), np.zeros_like(own[:, :1])
    parts = [slice(start, start + AT_ONCE) for start in range(0, len(points), AT_ONCE)]
    for part in parts:
        root = np.sqrt(weights[part, None])
        features = likeness(squared_distances(points[part], landmarks), width) * root
        normal += features.T @ features
        moments = moments + features.T @ (outputs[part] * root)
    normal[np.diag_indices_from(normal)] *= 1 + 1e-12
    factor = scipy.linalg.cholesky(normal, lower=True)
    coefficients, left_out = scipy.linalg.cho_solve((factor, True), moments), np.empty_like(outputs)
    for part in parts:
        features = likeness(squared_distances(points[part], landmarks), width)
        residual = outputs[part] - features @ coefficients
        whitened = scipy.linalg.solve_triangular(factor, features.T, lower=True, check_finite=False)
        leverage = weights[part] * np.einsum("ij,ij->j", whitened, whitened)
        left_out[part] = outputs[part] - residual / np.maximum(1 - leverage, 1e-6)[:, None]
    return Ridge(coefficients, left_out)
