"""The labels of a union. Each stands for one label, at most, of each taxonomy that it joins."""

from collections.abc import Sequence

import numpy as np

from labelspace.arrays import Floats, Mask, normalised
from labelspace.kinds.gaussians import Gaussians, Prior
from labelspace.labels.records import Layer
from labelspace.labels.sides import Sampled


class Cells(Gaussians):
    def __init__(self, layer: Layer, parts: Sequence[tuple[Gaussians, list[str | None]]]) -> None:
        """Each part is a taxonomy's layer, and its label for each of these, if it has one."""
        super().__init__(layer)
        self._parts = [
            (part, np.array([-1 if name is None else part.find(name) for name in names]))
            for part, names in parts
        ]

    def ratios(self, samples: Sampled) -> Floats:
        """Among the cells of a row's own label, each other taxonomy has its full say."""
        ratios = np.ones((len(samples), len(self.names)))
        for layer, codes in self._parts:
            ratios *= np.where(codes >= 0, layer.ratios(samples)[:, codes] + 1e-12, 1)
        return ratios

    def probabilities(self, samples: Sampled, prior: Prior = "observed") -> Floats:
        """The taxonomies all see the one sample, so their ratios are averaged, not multiplied."""
        odds = self.ratios(samples) ** (1 / len(self._parts)) * self.prior
        return self.with_prior(normalised(odds), prior)

    def fits_no_label(self, samples: Sampled) -> Mask:
        return np.asarray(
            np.all([layer.fits_no_label(samples) for layer, _ in self._parts], axis=0)
        )
