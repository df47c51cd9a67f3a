"""A second opinion on how labels go together, from inside one dataset's own domain.

A sitcom's classifier has never seen "lol", and makes little of Reddit's `amusement`. But Reddit's
own classifier finds `amusement` near its own `joy`, and the sitcom has a label of that name.
"""

from collections.abc import Sequence

import numpy as np

from labelspace.space.labels.gaussians import Gaussians, softmax
from labelspace.space.labels.targets import Floats, Mask
from labelspace.space.translate.conditionals import normalised
from labelspace.space.translate.estimation.sides import Side

_SHARPNESS = 8.0  # log odds for each unit of cosine between two labels' profiles


def second_opinion(
    sides: Sequence[Side], layers: Sequence[Gaussians], anchors: Mask
) -> tuple[Floats, float]:
    """The share of rows for each pair of labels, and the share of one taxonomy that it rests on.

    `anchors` marks namesakes and links. The labels of the taxonomy that they cover less are
    divided among those of the other.
    """
    covered = layers[1].prior @ anchors.any(axis=0), layers[0].prior @ anchors.any(axis=1)
    if not anchors.any():
        return np.ones(anchors.shape), 0.0
    if covered[0] >= covered[1]:
        return _divided(sides[0], layers[0], anchors), float(covered[0])
    return _divided(sides[1], layers[1], anchors.T).T, float(covered[1])


def _divided(side: Side, layer: Gaussians, anchors: Mask) -> Floats:
    """A label's profile is its rows' mean log odds of every label in its own taxonomy."""
    logs, shares = np.log(side.seen_by(layer)), side.targets.shares()
    profiles = shares.T @ (logs - logs.mean(axis=0)) / (shares.sum(axis=0)[:, None] + 1e-9)
    profiles -= profiles.mean(axis=0)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-9
    anchored = anchors.any(axis=1)
    near = softmax(_SHARPNESS * profiles @ profiles[anchored].T) @ normalised(
        anchors[anchored].astype(float)
    )
    near[anchored] = normalised(anchors[anchored].astype(float))
    return np.asarray(layer.prior[:, None] * near + 1e-12)
