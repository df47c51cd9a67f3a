"""A rating at work: what a sample says of it, and the way between its scores and its units."""

import numpy as np

from labelspace.arrays import Floats
from labelspace.labels.sides import Sampled
from labelspace.ratings.records import Rating
from labelspace.regression.kernel import Kernel

_NINETY = np.array([[0.0], [-1.645], [1.645]])  # an estimate and its interval's ends, in sds


class Scale:
    def __init__(self, rating: Rating) -> None:
        self.rating, fine = rating, rating.predictor
        spread = np.hypot(np.linalg.norm(rating.weights), rating.rmse)  # axes have an sd of 1
        self._knots = np.array(fine.knots if fine else [[0, 1], rating.offset + np.r_[0, spread]])
        self._kernel = Kernel(*np.array(fine.scaling)) if fine and fine.scaling else None
        self._landmarks = np.array(fine.landmarks if fine else [])
        self._weights = np.array(fine.weights if fine else [])
        # The sds of a score's error: from coordinates alone, and at best.
        self._coarse_sd = max(rating.rmse * np.ptp(self._knots[0]) / np.ptp(self._knots[1]), 1e-6)
        self.sd = fine.sd if fine else self._coarse_sd

    def score(self, values: Floats) -> Floats:
        return along(values, self._knots[1], self._knots[0])

    def value(self, scores: Floats) -> Floats:
        return along(scores, *self._knots)

    def predict(self, samples: Sampled) -> tuple[Floats, float]:
        """Each sample's score, and the sd of its error."""
        rating = self.rating
        if rating.predictor is None or (self._kernel and samples.values is None):
            return self.score(samples.points @ rating.weights + rating.offset), self._coarse_sd
        groups = features(samples, self._kernel, self._landmarks)
        return np.hstack(groups) @ self._weights[:-1] + self._weights[-1], self.sd

    def estimate(self, samples: Sampled) -> Floats:
        """(3, rows): the median and a 90% interval, from the samples alone."""
        mean, sd = self.predict(samples)
        return np.asarray(self.value(mean + sd * _NINETY).clip(*self.rating.span.bounds))


def features(samples: Sampled, kernel: Kernel | None, landmarks: Floats) -> list[Floats]:
    if kernel is None or samples.values is None:
        return [samples.points]
    scaled = kernel.scaled(samples.values)
    return [samples.points, scaled, *([kernel(scaled, landmarks)] if len(landmarks) else [])]


def along(at: Floats, known: Floats, found: Floats) -> Floats:
    """Straight between the knots, and on past the outer ones."""
    beyond = at - np.clip(at, known[0], known[-1])
    return np.asarray(np.interp(at, known, found) + beyond * np.ptp(found) / np.ptp(known))
