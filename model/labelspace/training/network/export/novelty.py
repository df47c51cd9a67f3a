"""How unlike the training samples a sample is."""

import numpy as np
import torch
from torch import Tensor, nn

from labelspace.training.network.batches import Feeder

_COMPONENTS = 32
_SURVEYED = 4000
_FLOOR = 0.02  # of the mean variance: a feature that never varied is surprising, not infinitely so


class Novelty(nn.Module):
    """Squared distance from the data: along its principal components, and off them."""

    def __init__(self, features: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.mean = nn.Buffer(features.mean(dim=0))
        self.scale = nn.Buffer(scale.clone())
        centred = (features - self.mean) / self.scale
        count = max(1, min(_COMPONENTS, len(centred) // 4, centred.shape[1]))
        _, strengths, basis = torch.svd_lowrank(centred, count, niter=3)
        floor = _FLOOR * centred.var(dim=0, correction=0).mean() + 1e-9
        self.basis = nn.Buffer(basis.contiguous())
        self.along = nn.Buffer(1 / (strengths.square() / len(centred) + floor))
        off = centred - centred @ basis @ basis.T
        self.off = nn.Buffer(1 / (off.square().mean(dim=0) + floor))

    def forward(self, features: Tensor) -> Tensor:
        centred = (features - self.mean) / self.scale
        components = centred @ self.basis
        rest = centred - components @ self.basis.T
        distance: Tensor = components.square() @ self.along + rest.square() @ self.off
        return distance


def fit_novelty(feeder: Feeder) -> tuple[Novelty, float]:
    """The measure, and the limit above which a sample is an outlier."""
    novelty = Novelty(feeder.features(feeder.some_train(_SURVEYED)), feeder.front.scale)
    rows = np.concatenate([feeder.dev, feeder.some_train(max(0, 1000 - len(feeder.dev)))])
    values = torch.cat([novelty(part) for part in feeder.pieces(rows)]).cpu().numpy()
    median, high = np.quantile(values, [0.5, 0.995])
    if len(feeder.dev):  # a few training rows are known by heart, and held-out ones score higher
        high = max(high, np.quantile(values[: len(feeder.dev)], 0.98))
    return novelty, float(high + 0.25 * (high - median))
