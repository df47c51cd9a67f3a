"""The `sd` of a sample's coordinates, from labels alone."""

from collections.abc import Sequence

import numpy as np

from labelspace.space.gaussians import Gaussians
from labelspace.space.targets import Floats, Targets


def sample_sd(points: Floats, layers: Sequence[tuple[Targets, Gaussians]]) -> Floats:
    variances = []
    for targets, gaussians in layers:
        probabilities = gaussians.probabilities(points[targets.labelled])
        spread = probabilities @ gaussians.means**2 - (probabilities @ gaussians.means) ** 2
        variances.append(spread.mean(axis=0))
    return np.asarray(np.sqrt(np.maximum(np.min(variances, axis=0), 1e-4)))
