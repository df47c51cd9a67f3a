"""What either encoder hands on, once its graphs are saved."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from labelspace.arrays import Floats, Indices, Mask
from labelspace.kinds.base import Beside
from labelspace.labels.records import Attribute, Layer
from labelspace.labels.scoring import Predicted
from labelspace.labels.sides import Sampled
from labelspace.labels.targets import Targets
from labelspace.regression.kernel import Kernel
from labelspace.training.training_set import Material

Start = Literal["ordered", "random"]


@dataclass(frozen=True)
class TrainedAxes:
    """One attribute. Arrays have an entry for each of `rows`, which are among the fit's."""

    record: Attribute
    layers: list[Layer]  # in the order of the fit's targets
    predicted: list[Predicted]  # for each layer: the rows that its scores come from
    rows: Indices
    samples: Sampled
    unseen: Mask  # whether a row was placed without its own label
    kernel: Kernel | None = None
    # Those whose coordinates here are not what the saved encoder gives, so that a merge needs them.
    left_out: Indices = field(default_factory=lambda: np.zeros(0, np.intp))
    besides: dict[tuple[int, int], Beside] = field(default_factory=dict)  # by pair of layers

    def targets(self, material: Material) -> list[Targets]:
        own = [each for each in material.targets if each.attribute == self.record.name]
        pairs = zip(own, self.layers, strict=True)
        return [each.take(self.rows).without(layer.off_scale) for each, layer in pairs]


@dataclass(frozen=True)
class Trained:
    attributes: list[TrainedAxes]
    content: list[float]
    novelty_limit: float
    settings: dict[str, float | int | str | bool]
    features: Callable[[Indices], Floats] | None = None  # of some rows, where there is no kernel
