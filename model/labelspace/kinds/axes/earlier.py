"""Turning a new fit's axes so that they follow those of the version that it replaces.

The labels that both versions have are the landmarks, so neither the earlier rows nor the earlier
encoder are needed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import scipy

from labelspace.arrays import Floats
from labelspace.labels.records import Layer
from labelspace.labels.targets import Targets

_ALIGNED = 0.98  # the cosine between a new axis and an earlier one, past which it is left as it is
_STAY = 1e-6  # the pull towards no turn at all, which decides where no shared label does


@dataclass(frozen=True)
class EarlierAxes:
    # By taxonomy and attribute: each label's mean. With none, nothing is turned.
    means: Mapping[tuple[str, str], Mapping[str, list[float]]] = field(default_factory=dict)

    @classmethod
    def of(cls, taxonomies: Mapping[str, Sequence[Layer]]) -> Self:
        """The keys are the taxonomies' names in the new fit."""
        means = {
            (name, layer.attribute): {label.name: label.mean for label in layer.labels}
            for name, layers in taxonomies.items()
            for layer in layers
        }
        return cls(means)

    def turn(self, points: Floats, layers: Sequence[Targets], *, rotate: bool = True) -> Floats:
        """The orthogonal matrix (axes, axes) that takes `points` nearest to the earlier axes.

        It only reorders and reverses axes where that is enough, or where they may not `rotate`.
        Axes that the earlier version lacked come last.
        """
        axes = points.shape[1]
        if (agreement := self._covariance(points, layers)) is None:
            return np.eye(axes)
        # With fewer axes than before, those that still have a counterpart keep their order.
        kept = np.sort(scipy.optimize.linear_sum_assignment(np.abs(agreement), maximize=True)[1])
        agreement = np.pad(agreement[:, kept], [(0, 0), (0, axes - len(kept))])
        # Orthogonal Procrustes.
        rotation: Floats = scipy.linalg.polar(agreement + _STAY * np.eye(axes))[0]
        matched = scipy.optimize.linear_sum_assignment(np.abs(rotation), maximize=True)
        if rotate and np.abs(rotation[matched]).min() < _ALIGNED:
            return rotation
        reordering = np.zeros((axes, axes))
        reordering[matched] = np.where(rotation[matched] < 0, -1, 1)
        return reordering

    def _covariance(self, points: Floats, layers: Sequence[Targets]) -> Floats | None:
        """(axes, earlier axes): between a row's point and its label's earlier mean."""
        found = []
        for layer in layers:
            known = self.means.get((layer.taxonomy, layer.attribute), {})
            shared = [name in known for name in layer.names]
            rows = layer.labelled & np.take(shared, layer.codes[:, 0])
            if rows.any():
                blank = np.zeros(len(next(iter(known.values()))))
                before = np.array([known.get(name, blank) for name in layer.names])
                centred = points[rows] - points[rows].mean(axis=0)
                found.append(centred.T @ before[layer.codes[rows, 0]] / rows.sum())
        return np.mean(found, axis=0) if found else None
