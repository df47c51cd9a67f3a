"""What a fit learns for one attribute, whichever kind it turns out to be."""

from collections.abc import Callable
from dataclasses import dataclass, field

from labelspace.space.labels.targets import Floats
from labelspace.space.manifest import Attribute, Layer
from labelspace.space.translate.estimation.pairs import Beside


@dataclass(frozen=True)
class Axes:
    record: Attribute
    layers: list[Layer]
    points: Floats  # (rows, axes), left out
    sd: Floats  # (rows, axes), left out
    landmarks: Floats  # scaled samples
    # From scaled samples, and their kernel with the landmarks, to coordinates and their sd.
    formula: Callable[[Floats, Floats], tuple[Floats, Floats]]
    besides: dict[tuple[int, int], Beside] = field(default_factory=dict)  # by pair of layers
