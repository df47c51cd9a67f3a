"""The labels of a union. Each stands for one label, at most, of each taxonomy that it joins."""

from collections.abc import Sequence

import numpy as np

from labelspace.space.labels.gaussians import Embeddings, Gaussians, Prior, softmax
from labelspace.space.labels.targets import Floats, Mask
from labelspace.space.manifest import Layer


class Cells(Gaussians):
    def __init__(self, layer: Layer, parts: Sequence[tuple[Gaussians, list[str | None]]]) -> None:
        """Each part is a taxonomy's layer, and its label for each of these, if it has one."""
        super().__init__(layer)
        self.voices = len(parts)
        self._parts = [
            (part, np.array([-1 if name is None else part.find(name) for name in names]))
            for part, names in parts
        ]

    def probabilities(
        self,
        points: Floats,
        prior: Prior = "observed",
        embeddings: Embeddings = None,
        sd: Floats | None = None,
    ) -> Floats:
        """By the geometric mean of the taxonomies' likelihood ratios."""
        logs = np.zeros((len(points), len(self.names)))
        for layer, codes in self._parts:
            ratios = layer.probabilities(points, "observed", embeddings, sd) / layer.prior
            logs += np.log(ratios + 1e-12)[:, codes] * (codes >= 0)
        return self.with_prior(softmax(logs / self.voices + np.log(self.prior)), prior)

    def fits_no_label(self, points: Floats, embeddings: Embeddings = None) -> Mask:
        lost = [layer.fits_no_label(points, embeddings) for layer, _ in self._parts]
        return np.asarray(np.all(lost, axis=0))
