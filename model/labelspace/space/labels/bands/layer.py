"""Ordered labels as bands of one axis. A sample says where a row lies, give or take its sd."""

import numpy as np
from numpy.typing import NDArray

from labelspace.space.labels.bands.truncation import FAR, log_mass, moments
from labelspace.space.labels.gaussians import Embeddings, Gaussians, Prior, softmax
from labelspace.space.labels.targets import Floats
from labelspace.space.manifest import Layer


class Bands(Gaussians):
    ordered = True

    def __init__(self, layer: Layer, typical_sd: float) -> None:
        super().__init__(layer)
        self._typical_sd = typical_sd
        bands = [label.band for label in layer.labels if label.band]
        self.low = np.array([-FAR if band.low is None else band.low for band in bands])
        self.high = np.array([FAR if band.high is None else band.high for band in bands])
        self.order = np.lexsort((self.high, self.low))  # from the lowest label to the highest
        self.rank, self.cuts = np.argsort(self.order), self.high[self.order][:-1]

    def standard(self, bounds: Floats, points: Floats, sd: Floats | None) -> Floats:
        """How many of each row's sds the `bounds` lie above it."""
        return (bounds - points - self.layer.offset) / (self._typical_sd if sd is None else sd)

    def probabilities(
        self,
        points: Floats,
        prior: Prior = "observed",
        embeddings: Embeddings = None,
        sd: Floats | None = None,
    ) -> Floats:
        """The share of each sample's normal that lies in each band."""
        masses = log_mass(*(self.standard(each, points, sd) for each in (self.low, self.high)))
        floor = self.layer.readout.floor
        return self.with_prior((1 - floor) * softmax(masses) + floor * self.prior, prior)

    def locate(self, points: Floats, sd: Floats, codes: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """A sample's normal, cut off at the edges of its own band, so that it never leaves it."""
        low, high = (self.standard(each[codes], points, sd) for each in (self.low, self.high))
        means, variances = moments(low, high)
        weights = (codes >= 0) / (codes >= 0).sum(axis=1, keepdims=True)
        mean = (weights * means).sum(axis=1, keepdims=True)
        variance = (weights * (variances + (means - mean) ** 2)).sum(axis=1, keepdims=True)
        return points + self.layer.offset + sd * mean, sd * np.sqrt(variance)


def overlaps(
    source: Gaussians,
    target: Gaussians,
    points: Floats,
    sd: Floats,
    code: NDArray[np.int64],
    shifts: Floats,
) -> Floats:
    """(rows, target labels): the share of each row's cut-off normal that lies in each of the
    target's bands, once its cuts are moved by `shifts`."""
    assert isinstance(source, Bands) and isinstance(target, Bands)
    edges = np.concatenate([[-FAR], np.maximum.accumulate(target.cuts + shifts), [FAR]])
    low = np.maximum(source.low[code, None], edges[target.rank])
    high = np.maximum(np.minimum(source.high[code, None], edges[target.rank + 1]), low)
    masses = log_mass(source.standard(low, points, sd), source.standard(high, points, sd))
    return softmax(np.maximum(masses, -1e300))
