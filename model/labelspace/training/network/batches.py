"""The rows of a fit as tensors, drawn in seeded batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from labelspace.arrays import Indices
from labelspace.labels.targets import Targets
from labelspace.training.network.modules import Front

BATCH = 128
_AT_ONCE = 1024
_KEPT_BYTES = 256 * 2**20  # features are computed once if they fit in this
_MOST_CHECKED = 6000  # dev rows that steer a fit


@dataclass(frozen=True)
class Labelled:
    """One layer's labels on the rows of a batch that have any."""

    rows: Tensor
    shares: Tensor  # (rows, labels), each row summing to 1


class Feeder:
    def __init__(
        self,
        inputs: NDArray[Any],
        front: Front,
        targets: list[Targets],
        train: Indices,
        dev: Indices,
        seed: int,
    ) -> None:
        self.front, self.targets, self.train = front, targets, train
        self.device = front.mean.device
        self.rng = np.random.default_rng(seed)
        self.dev = np.sort(self.rng.permutation(dev)[:_MOST_CHECKED])
        self.log_priors = [self._log_prior(each.take(train).counts()) for each in targets]
        self._inputs = inputs
        self._kept: Tensor | None = None
        if 4 * len(inputs) * front.width <= _KEPT_BYTES:
            self._kept = torch.cat(list(self.pieces(np.arange(len(inputs)))))

    def _log_prior(self, counts: Indices) -> Tensor:
        return self.tensor(np.log((counts + 1) / (counts + 1).sum()))

    def tensor(self, values: Any) -> Tensor:
        return torch.tensor(np.asarray(values), dtype=torch.float32, device=self.device)

    def features(self, rows: Indices) -> Tensor:
        if self._kept is not None:
            return self._kept[torch.from_numpy(rows)]
        features: Tensor = self.front(torch.from_numpy(self._inputs[rows]).to(self.device))
        return features

    def pieces(self, rows: Indices) -> Iterator[Tensor]:
        for start in range(0, len(rows), _AT_ONCE):
            yield self.features(rows[start : start + _AT_ONCE])

    def labels(self, rows: Indices) -> list[Labelled]:
        found = []
        for targets in self.targets:
            here = np.flatnonzero(targets.codes[rows, 0] >= 0)
            shares = self.tensor(targets.take(rows[here]).shares())
            found.append(Labelled(torch.from_numpy(here).to(self.device), shares))
        return found

    def draw(self, steps: int, size: int = BATCH) -> Iterator[Indices]:
        """Training rows for each step; every row is seen once before any is seen again."""
        size, waiting = min(size, len(self.train)), self.train[:0]
        for _ in range(steps):
            if len(waiting) < size:
                waiting = np.concatenate([waiting, self.rng.permutation(self.train)])
            yield waiting[:size]
            waiting = waiting[size:]

    def some_train(self, most: int) -> Indices:
        return np.sort(self.rng.permutation(self.train)[:most])
