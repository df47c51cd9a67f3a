"""Whether one taxonomy's rows come from another population than the rest, and what follows.

Where they do, the same sample may mean a higher value in one than in the other. Labels alone
cannot tell that offset from a shift of the cuts, so it gets a prior.
"""

from dataclasses import dataclass

import numpy as np

from labelspace.arrays import Floats, Mask
from labelspace.kinds.bands.ordering import correlation
from labelspace.regression.kernel import cauchy_kernel
from labelspace.regression.ridge import exact_ridge

_ROWS = 500  # of each side
_BY_CHANCE = 3.0  # standard errors
# Three prior sds. The first two are in sds of the axis.
_PER_DISTANCE = 0.1  # of the offset, for each sd by which the populations differ off the axis
_LEVEL = 0.3  # of a population's true mean
_OF_LEAN = 0.4  # of the offset that a lean implies, as a share of it


@dataclass(frozen=True)
class Offset:
    mean: float = 0.0
    sd: float = 1e-3


def expected_offset(
    own: Mask, level: float, mean: Floats, sd: Floats, points: Floats, rng: np.random.Generator
) -> Offset:
    """How far the rows `own` lie above what their samples say.

    `mean` and `sd` place each row by its sample alone, `level` is where a typical taxonomy's
    rows lie, and `points` are the scaled samples.
    """
    if min(own.sum(), (~own).sum()) < 10:
        return Offset()
    rows = np.concatenate([rng.permutation(np.flatnonzero(side))[:_ROWS] for side in (own, ~own)])
    side, along = own[rows] - own[rows].mean(), mean[rows] - mean[rows].mean()
    rest = side - along * (side @ along) / (along @ along + 1e-12)
    gram = cauchy_kernel(points[rows], points[rows], 4.0)
    off_axis = correlation(exact_ridge(gram, rest[:, None], 0.3).left_out[:, 0], rest)
    off_axis = max(off_axis, 0) ** 2 * _beyond_chance(off_axis * np.sqrt(len(rows)))
    on_axis, gap = correlation(side, along) ** 2, float(mean[own].mean() - level)
    # If rows were picked by the quantity itself, their samples show only a part of the gap.
    lean = gap * np.square(sd).mean() / (mean[own].var() + 1e-9)
    lean = np.clip(lean, -1, 1) * _beyond_chance(
        correlation(own.astype(float), mean) * np.sqrt(len(own))
    )
    distance = 2 * np.sqrt(off_axis / (1.001 - off_axis))
    centre = lean * on_axis / (on_axis + off_axis + 1e-12)
    variance = 1e-6 + (_PER_DISTANCE * distance) ** 2 + (_OF_LEAN * lean) ** 2
    pull = variance / (variance + _LEVEL**2)
    return Offset(float(centre - pull * (centre + gap)), float(np.sqrt(variance * (1 - pull))))


def _beyond_chance(z: float) -> float:
    return max(0.0, 1 - _BY_CHANCE**2 / max(z**2, 1e-9))
