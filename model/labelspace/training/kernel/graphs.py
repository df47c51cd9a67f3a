"""The kernel encoder and its linear decoder, as they are saved."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path

import numpy as np

from labelspace.arrays import Floats, Numbers, principal
from labelspace.kinds.base import Axes
from labelspace.regression.kernel import squared_distances
from labelspace.space.manifest import DECODER_FILE, ENCODER_FILE
from labelspace.training.kernel.tracing import export_formula

NOVELTY_LIMIT = 1.0
_CONTENT = 6  # numbers in the content code
_SURVEYED = 2000
_PARITY_ROWS = 32


class Encoder:
    """Samples (batch, numbers) to every attribute's coordinates, a novelty, the sds, and the log
    odds of any attributes that have them. Written so that it can be traced."""

    def __init__(self, attributes: Sequence[Axes], values: Numbers) -> None:
        self._attributes = attributes
        self.some = values[:: -(-len(values) // _SURVEYED)].astype(float)
        self._limits = [_far(axes.kernel.scaled(self.some), axes.landmarks) for axes in attributes]

    def __call__(self, inputs: Floats) -> list[Floats]:
        found, novelties = [], []
        for axes, limit in zip(self._attributes, self._limits, strict=True):
            scaled, width = axes.kernel.scaled(inputs), axes.kernel.width
            distances = (scaled * scaled).sum(axis=1, keepdims=True) + scaled @ (
                -2 * axes.landmarks.T
            )
            distances = distances + np.square(axes.landmarks).sum(axis=1)
            found.append(axes.formula(scaled, width / (distances + width)))
            novelties.append(distances.min(axis=1, keepdims=True) / limit)
        style, sd, *odds = (
            np.concatenate(parts, axis=1)
            for field in ("points", "sd", "odds")
            if (parts := [own for each in found if (own := getattr(each, field)) is not None])
        )
        return [style, reduce(np.minimum, novelties), sd, *odds]


def _far(points: Floats, landmarks: Floats) -> float:
    """The squared distance to the nearest landmark that is well past 99.5% of fitted rows'."""
    distances = squared_distances(points, landmarks)
    distances[distances < 1e-9] = np.inf  # a row is no neighbour of its own
    nearest = distances.min(axis=1)
    if not len(nearest := nearest[np.isfinite(nearest)]):
        return 1e-6
    median, high = np.quantile(nearest, [0.5, 0.995])
    # Scaled samples have a mean squared length of 1, and a gap of a tenth of that is no novelty.
    return float(max(high + 0.25 * (high - median), 0.1))


def save_graphs(encoder: Encoder, folder: Path) -> list[float]:
    """Export both graphs. Returns the content code of a typical sample."""
    centre, spread = encoder.some.mean(axis=0), encoder.some.std(axis=0) + 1e-12
    standard, style = (encoder.some - centre) / spread, encoder(encoder.some)[0]
    middle = style.mean(axis=0)
    explained = np.linalg.lstsq(style - middle, standard)[0]
    rest = standard - (style - middle) @ explained
    content = principal(rest, _CONTENT)

    def encode(inputs: Floats) -> list[Floats]:
        style, *others = encoder(inputs)
        code = (inputs - centre) / spread @ content - (style - middle) @ (explained @ content)
        return [style, code, *others]

    def decode(coordinates: Floats, code: Floats) -> list[Floats]:
        return [((coordinates - middle) @ explained + code @ content.T) * spread + centre]

    example = encoder.some[:_PARITY_ROWS].astype(np.float32)
    encoded = encode(example.astype(float))
    outputs = ["style", "code", "novelty", "sd", "odds"][: len(encoded)]
    export_formula(encode, {"inputs": example}, outputs, folder / ENCODER_FILE)
    coordinates, code = (each.astype(np.float32) for each in encoded[:2])
    export_formula(
        decode, {"coordinates": coordinates, "content": code}, ["sample"], folder / DECODER_FILE
    )
    return [0.0] * content.shape[1]
