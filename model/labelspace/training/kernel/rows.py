"""The rows that one attribute is fitted on."""

from dataclasses import dataclass, field

import numpy as np

from labelspace.space.kernels.kernel import Numbers
from labelspace.space.labels.targets import Floats, Indices, Targets
from labelspace.space.reference import Prints
from labelspace.training.axes.earlier import EarlierAxes
from labelspace.training.training_set import Material

_COMMON = 10, 0.01  # rows, and a share of them: a sample that recurs more is a value, not one thing


@dataclass(frozen=True)
class Labelled:
    rows: Indices  # among all the fit's
    values: Numbers
    layers: list[Targets]
    prints: Prints
    sample: Indices  # rows with one number here are left out together
    single: np.ndarray  # whether all the rows with a row's fingerprint have its number
    earlier: EarlierAxes = field(default_factory=EarlierAxes)

    @classmethod
    def of(cls, material: Material, attribute: str) -> "Labelled":
        layers = [each for each in material.targets if each.attribute == attribute]
        rows = np.flatnonzero(np.any([each.labelled for each in layers], axis=0))
        prints = material.prints[rows]
        _, first, which, times = np.unique(prints, True, True, True)
        single = times[which] <= max(_COMMON[0], _COMMON[1] * len(rows))
        sample = np.unique(np.where(single, first[which], np.arange(len(rows))), False, True)[1]
        values = material.values if len(rows) == len(material.values) else material.values[rows]
        own = [each.take(rows) for each in layers]
        return cls(rows, values, own, prints, sample, single, material.earlier)

    @property
    def probe(self) -> Floats:
        """Each row along a fixed direction of the input, by which axes are signed."""
        spread = self.values[:5000].std(axis=0, dtype=float) + 1e-12
        direction = np.linspace(1, 2, len(spread)) / spread * (spread > 1e-9)
        return np.asarray(self.values @ direction.astype(self.values.dtype), float)
