"""The `sd` of a sample's coordinates, from labels alone."""

from collections.abc import Sequence

import numpy as np

from labelspace.arrays import Floats, softmax
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.targets import Targets

# Both were set once, on generated sprites and heads whose true factors are known.
_LEAST_SD = 0.04  # labels cannot show an error that crosses no border between them
_PER_DOUBT = 0.15


def sample_sd(points: Floats, layers: Sequence[tuple[Targets, Gaussians]]) -> float:
    """It grows with the odds that two labels drawn for one held-out sample would disagree.

    Labels that look random are left out of that: they say nothing about the encoder.
    """
    doubts = []
    for targets, gaussians in layers:
        odds = gaussians.by_axes(points[targets.labelled]) + np.log(gaussians.prior)
        doubts.append(1 - np.square(softmax(odds)).sum(axis=1).mean())
    doubt = float(np.mean(doubts))
    return min(1.0, float(np.sqrt(_LEAST_SD**2 + _PER_DOUBT * doubt / (1 - doubt))))
