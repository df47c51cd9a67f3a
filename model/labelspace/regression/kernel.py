"""How alike two samples are."""

from dataclasses import dataclass, replace

import numpy as np

from labelspace.arrays import Floats, Numbers

TAIL = 4.0  # standard deviations, from about which a number counts by its logarithm
_LEAST_SPREAD = 0.1  # of the mean spread: in an embedding, a number that hardly varies is noise


@dataclass(frozen=True)
class Kernel:
    """k(a, b) = 1 / (1 + |a - b|² / width), between samples that `scaled` has put on one scale."""

    centre: Floats
    spread: Floats
    weight: Floats  # of each number, such that scaled samples have a mean squared length of 1
    width: float = 4.0

    @classmethod
    def of(cls, values: Numbers, *, shared_units: bool) -> "Kernel":
        """`shared_units` says that the columns' spreads can be compared, as an embedding's can."""
        values = values.astype(float)
        if not shared_units:  # one wild cell must not flatten its column
            low, high = usual_range(values)
            reach = np.where(high > low, TAIL * (high - low), np.inf)
            values = values.clip(low - reach, high + reach)
        spread = values.std(axis=0)
        spread += _LEAST_SPREAD * spread.mean() * shared_units
        kernel = cls(values.mean(axis=0), np.where(spread > 1e-12, spread, 1), np.ones(len(spread)))
        return kernel.reweighted(kernel.weight, values)

    def reweighted(self, weight: Floats, values: Numbers) -> "Kernel":
        length = np.sqrt(np.square(replace(self, weight=weight).scaled(values)).sum(axis=1).mean())
        return replace(self, weight=weight / max(length, 1e-12))

    def scaled(self, values: Numbers) -> Floats:
        points: Floats = np.arcsinh((values - self.centre) / (TAIL * self.spread))
        return points * (TAIL * self.weight)

    def __call__(self, first: Numbers, second: Numbers) -> Floats:
        return cauchy_kernel(first, second, self.width)

    def between(self, first: Numbers, second: Numbers) -> Floats:
        """The same in half the time, to about six digits."""
        first, second = (each.astype(np.float32, copy=False) for each in (first, second))
        return self(first, second).astype(float)

    def components(self, landmarks: Floats) -> Floats:
        """(landmarks, features): the map from a sample's kernel with the `landmarks` to features
        whose products are the kernel itself (Nyström's method). The strongest come last."""
        strengths, vectors = np.linalg.eigh(self(landmarks, landmarks))
        kept = strengths > 1e-7 * strengths[-1]
        return np.asarray(vectors[:, kept] / np.sqrt(strengths[kept]))

    def relevance(self, points: Floats, landmarks: Floats, coefficients: Floats) -> Floats:
        """How much `self(points, landmarks) @ coefficients` changes along each number."""
        slopes, squares = np.square(self(points, landmarks)), np.zeros(points.shape[1])
        for column in coefficients.T:
            pulls = slopes * column
            squares += np.square(pulls @ landmarks - pulls.sum(axis=1)[:, None] * points).sum(0)
        return np.asarray(np.sqrt(squares / (squares.mean() + 1e-300)))


def usual_range(values: Numbers) -> tuple[Floats, Floats]:
    """Of each column, without the outer 1% of the rows at either end, or at least one."""
    low = np.quantile(values, 0.01, 0, method="higher")
    high = np.quantile(values, 0.99, 0, method="lower")
    return np.asarray(low, float), np.asarray(high, float)


def squared_distances(first: Numbers, second: Numbers) -> Floats:
    """(rows of `first`, rows of `second`)"""
    distances = first @ (-2 * second.T)
    distances += np.square(first).sum(axis=1)[:, None]
    distances += np.square(second).sum(axis=1)
    return np.asarray(np.maximum(distances, 0, out=distances))


def cauchy_kernel(first: Numbers, second: Numbers, width: float) -> Floats:
    found = squared_distances(first, second) + width
    return np.asarray(np.divide(width, found, out=found))
