"""A circular attribute in the user's own units. Its value is the angle on its first two axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from labelspace.arrays import Codes, Floats
from labelspace.config.declarations import arc
from labelspace.kinds.bands.truncation import truncated_quantiles
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.sides import Sampled

_TURN = 2 * np.pi


@dataclass(frozen=True)
class CircleUnits:
    """Each label with a range ties the angle of its mean to the middle of that range."""

    angles: Floats  # of those labels
    surplus: Floats  # how far each one's middle lies past `sense` times its angle
    sense: float  # 1 where values rise anticlockwise, else -1
    period: float

    @classmethod
    def of(cls, layers: Sequence[Gaussians], period: float) -> Self | None:
        labels = [
            label for each in layers for label in each.layer.labels if label.range and label.count
        ]
        if len(labels) < 3 or len(labels[0].mean) < 2:
            return None
        angles = np.array([np.arctan2(label.mean[1], label.mean[0]) for label in labels])
        middles = np.array([np.mean(arc(e.range.bounds, period)) for e in labels if e.range])
        phases = middles * _TURN / period
        turns = {sense: np.exp(1j * (phases - sense * angles)) for sense in (1, -1)}
        sense = max(turns, key=lambda each: abs(turns[each].mean()))
        usual = turns[sense].mean()
        return cls(angles, np.angle(turns[sense] / usual) + np.angle(usual), sense, period)

    def estimate(self, layer: Gaussians | None, samples: Sampled, codes: Codes) -> Floats:
        """(3, rows): as `Units.estimate`. An interval that runs through 0 ends below its start."""
        points, sd = samples.points, samples.sd
        angle, scale = np.arctan2(points[:, 1], points[:, 0]), self.period / _TURN
        surplus = np.interp(angle, self.angles, self.surplus, period=_TURN)
        mean = scale * (self.sense * angle + surplus)
        spread = scale * sd[:, :2].mean(axis=1) / (np.hypot(*points[:, :2].T) + 1e-3)
        low, high = mean - self.period / 2, mean + self.period / 2
        for at, label in enumerate(layer.layer.labels if layer else ()):
            if label.range:
                own = (codes[:, 0] == at) & ((codes >= 0).sum(axis=1) == 1)
                low[own], high[own] = arc(label.range.bounds, self.period)
        mean -= self.period * np.round((mean - (low + high) / 2) / self.period)
        bounds = (((edge - mean) / spread)[:, None] for edge in (low, high))
        found = mean[:, None] + spread[:, None] * truncated_quantiles(*bounds)
        return np.asarray(found.T % self.period)
