"""An ordered axis in the user's own units, through the ranges of its labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from labelspace.arrays import Codes, Floats
from labelspace.kinds.bands.layer import BandLayer
from labelspace.kinds.bands.truncation import FAR, truncated_quantiles
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.sides import Sampled

_REACH = 0.7  # past the outer cuts, in sds of the axis: from there values grow ever more slowly
_END = 3.0  # where a closed outer end lies on the axis, if too few cuts give a scale


@dataclass(frozen=True)
class BandUnits:
    """Straight between the cuts, in the values or else in their logarithms."""

    cuts: Floats
    values: Floats
    logarithmic: bool
    bounds: tuple[float, float]

    @classmethod
    def of(cls, layers: Sequence[Gaussians]) -> Self | None:
        """None unless two places on the axis have a value."""
        knots: dict[float, list[float]] = {}
        ends, counted = [], True
        for layer in (each for each in layers if isinstance(each, BandLayer)):
            if not (ranges := layer.layer.ranges):
                continue
            ends += [min(ranges)[0], max(ranges)[1]]
            counted &= not layer.layer.declared.ranges and "°" not in "".join(layer.names)
            for below, above in pairwise(np.argsort([low for low, _ in ranges])):
                middle = (ranges[below][1] + ranges[above][0]) / 2
                knots.setdefault(middle, []).append(layer.high[below])
        if not ends:
            return None
        bounds = min(ends), max(ends)
        if counted and bounds[0] == -np.inf and min(knots, default=0) > 0:
            bounds = 0.0, bounds[1]  # nobody is `Under 18` by being -2
        if len(knots) < 2:
            knots |= {v: [z] for v, z in zip(bounds, (-_END, _END), strict=True) if np.isfinite(v)}
        values = np.array(sorted(knots))
        cuts = np.maximum.accumulate([np.mean(knots[value]) for value in values])
        if cuts[-1] - cuts[0] < 1e-6:
            return None
        logarithmic = bool(
            values[0] > 0
            and np.corrcoef(cuts, np.log(values))[0, 1] >= np.corrcoef(cuts, values)[0, 1] - 1e-9
        )
        return cls(cuts + 1e-9 * np.arange(len(cuts)), values, logarithmic, bounds)

    def __call__(self, points: Floats) -> Floats:
        along = np.log(self.values) if self.logarithmic else self.values
        slope = (along[-1] - along[0]) / (self.cuts[-1] - self.cuts[0])
        beyond = points - np.clip(points, self.cuts[0], self.cuts[-1])
        # Past the outer cuts little is known, and real quantities end sooner than a normal does.
        found = np.interp(points, self.cuts, along) + slope * _REACH * np.arcsinh(beyond / _REACH)
        return np.asarray(np.clip(np.exp(found) if self.logarithmic else found, *self.bounds))

    def place(self, values: Floats) -> Floats:
        """The inverse, past the outer cuts too."""
        along, wanted = self.values, values
        if self.logarithmic:
            along, wanted = np.log(along), np.log(np.maximum(values, 1e-300))
        slope = (along[-1] - along[0]) / (self.cuts[-1] - self.cuts[0])
        beyond = np.clip((wanted - np.clip(wanted, along[0], along[-1])) / slope / _REACH, -3, 3)
        return np.asarray(np.interp(wanted, along, self.cuts) + _REACH * np.sinh(beyond))

    def estimate(self, layer: Gaussians | None, samples: Sampled, codes: Codes) -> Floats:
        """(3, rows): each row's estimate and its 90% interval. `codes` are of `layer`, whose
        bands and ranges hold a labelled row."""
        mean, sd, labelled = samples.points, samples.sd, codes[:, 0] >= 0
        edges = np.tile([[-FAR], [FAR]], len(mean))
        limits = np.tile(np.c_[list(self.bounds)], len(mean))
        if isinstance(layer, BandLayer):
            own = np.where(codes >= 0, codes, codes[:, :1])[labelled]
            edges[:, labelled] = layer.low[own].min(axis=1), layer.high[own].max(axis=1)
            mean = mean + layer.layer.offset * labelled[:, None]
            labels = layer.layer.labels
            ranges = np.array([each.range.bounds if each.range else self.bounds for each in labels])
            limits[:, labelled] = ranges[own, 0].min(axis=1), ranges[own, 1].max(axis=1)
        low, high = ((edge[:, None] - mean) / sd for edge in edges)
        found = self(mean + sd * truncated_quantiles(low, high)).T
        # Values are often no finer than the ranges are stated, and so many stand on a lower end.
        digits = next((at for at in range(6) if (self.values.round(at) == self.values).all()), 6)
        found[1] = np.minimum(found[1].round(digits), found[0])
        return np.asarray(np.clip(found, *limits))
