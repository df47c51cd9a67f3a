"""The kernel encoder and its linear decoder, as they are saved."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from labelspace.space.kernels.kernel import Kernel, Numbers, squared_distances
from labelspace.space.labels.targets import Floats
from labelspace.space.manifest import DECODER_FILE, ENCODER_FILE
from labelspace.training.kernel.axes import Axes
from labelspace.training.kernel.tracing import export_formula

NOVELTY_LIMIT = 1.0
_CONTENT = 6  # numbers in the content code
_SURVEYED = 2000
_PARITY_ROWS = 32


class Encoder:
    """Samples (batch, numbers) to every attribute's coordinates, a novelty and the sds."""

    def __init__(self, attributes: Sequence[tuple[Kernel, Axes]], values: Numbers) -> None:
        self._attributes = attributes
        self.some = values[:: -(-len(values) // _SURVEYED)].astype(float)
        self._limits = [
            _far(kernel.scaled(self.some), axes.landmarks) for kernel, axes in attributes
        ]

    def __call__(self, inputs: Floats) -> tuple[Floats, Floats, Floats]:
        """Written so that it can be traced: a matrix product sets attributes side by side."""
        ends = np.cumsum([axes.record.axes for _, axes in self._attributes])
        places, parts = np.split(np.eye(ends[-1]), ends[:-1]), []
        for (kernel, axes), limit, place in zip(
            self._attributes, self._limits, places, strict=True
        ):
            scaled, landmarks = kernel.scaled(inputs), axes.landmarks
            distances = (scaled * scaled).sum(axis=1, keepdims=True) + np.square(landmarks).sum(
                axis=1
            )
            distances = distances + scaled @ (-2 * landmarks.T)
            points, sd = axes.formula(scaled, kernel.width / (distances + kernel.width))
            parts.append((points @ place, distances.min(axis=1, keepdims=True) / limit, sd @ place))
        style, novelty, spread = parts[0]
        for points, far, sd in parts[1:]:
            style, novelty, spread = style + points, np.minimum(novelty, far), spread + sd
        return style, novelty, spread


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
    content = np.linalg.eigh(rest.T @ rest)[1][:, ::-1][:, :_CONTENT]

    def encode(inputs: Floats) -> list[Floats]:
        style, novelty, sd = encoder(inputs)
        code = (inputs - centre) / spread @ content - (style - middle) @ (explained @ content)
        return [style, code, novelty, sd]

    def decode(coordinates: Floats, code: Floats) -> list[Floats]:
        return [((coordinates - middle) @ explained + code @ content.T) * spread + centre]

    example = encoder.some[:_PARITY_ROWS].astype(np.float32)
    outputs = ["style", "code", "novelty", "sd"]
    export_formula(encode, {"inputs": example}, outputs, folder / ENCODER_FILE)
    coordinates, code = (each.astype(np.float32) for each in encode(example.astype(float))[:2])
    export_formula(
        decode, {"coordinates": coordinates, "content": code}, ["sample"], folder / DECODER_FILE
    )
    return [0.0] * content.shape[1]
