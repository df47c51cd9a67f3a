"""Kernel ridge regression, with each row's prediction from all the other rows."""

from dataclasses import dataclass

import numpy as np

from labelspace.space.kernels.kernel import likeness, squared_distances
from labelspace.space.labels.targets import Floats, Indices
from labelspace.space.lazy_scipy import cho_solve, cholesky, lapack, solve_triangular

AT_ONCE = 4096  # rows
_JITTER = 1e-6


@dataclass(frozen=True)
class Ridge:
    coefficients: Floats  # (landmarks, outputs)
    left_out: Floats  # (rows, outputs)


def exact_ridge(gram: Floats, outputs: Floats, penalty: float) -> Ridge:
    """Every row is a landmark. `gram` is the kernel between them, and is overwritten."""
    gram[np.diag_indices_from(gram)] += penalty
    inverse = lapack.dtrtri(cholesky(gram.T, lower=True, overwrite_a=True), 1, overwrite_c=True)[0]
    coefficients = inverse.T @ (inverse @ outputs)
    diagonal = np.einsum("ij,ij->j", inverse, inverse)
    return Ridge(coefficients, outputs - coefficients / diagonal[:, None])


def ridge_path(gram: Floats, outputs: Floats, penalties: Floats) -> list[Ridge]:
    """`exact_ridge` at several penalties, for the price of one eigendecomposition."""
    values, vectors = np.linalg.eigh(gram)
    rotated, squares, found = vectors.T @ outputs, np.square(vectors), []
    for penalty in penalties:
        inverse = 1 / (np.maximum(values, 0) + penalty)
        coefficients = vectors @ (inverse[:, None] * rotated)
        found.append(Ridge(coefficients, outputs - coefficients / (squares @ inverse)[:, None]))
    return found


def landmark_ridge(
    points: Floats, landmarks: Floats, width: float, outputs: Floats, penalty: float
) -> Ridge:
    """The same on a fixed set of landmarks (Nyström's method), in time linear in the rows."""
    own = likeness(squared_distances(landmarks, landmarks), width)
    normal, moments = penalty * (own + _JITTER * np.eye(len(own))), np.zeros_like(own[:, :1])
    parts = [slice(start, start + AT_ONCE) for start in range(0, len(points), AT_ONCE)]
    for part in parts:
        features = likeness(squared_distances(points[part], landmarks), width)
        normal += features.T @ features
        moments = moments + features.T @ outputs[part]
    normal[np.diag_indices_from(normal)] *= 1 + 1e-12
    factor = cholesky(normal, lower=True)
    coefficients, left_out = cho_solve((factor, True), moments), np.empty_like(outputs)
    for part in parts:
        features = likeness(squared_distances(points[part], landmarks), width)
        residual = outputs[part] - features @ coefficients
        whitened = solve_triangular(factor, features.T, lower=True, check_finite=False)
        leverage = np.einsum("ij,ij->j", whitened, whitened)
        left_out[part] = outputs[part] - residual / np.maximum(1 - leverage, 1e-6)[:, None]
    return Ridge(coefficients, left_out)


def some_of_each(labels: Indices, most: int, rng: np.random.Generator, least: int = 8) -> Indices:
    """At most `most` rows at random, but first up to `least` of every label."""
    shuffled = rng.permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    rank = np.empty(len(labels), dtype=np.intp)
    rank[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(shuffled[np.argsort(np.minimum(rank[shuffled], least), kind="stable")][:most])
