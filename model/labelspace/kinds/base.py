"""What a kind of label must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Protocol

import numpy as np

from labelspace.arrays import Codes, Floats, Indices, Numbers, Prints, in_parts
from labelspace.kinds.axes.earlier import EarlierAxes
from labelspace.kinds.gaussians import Alignment, Gaussians
from labelspace.labels.hints import Hints
from labelspace.labels.records import Attribute, Doubt, Layer
from labelspace.labels.scoring import Predicted, scored
from labelspace.labels.sides import Sampled, Side
from labelspace.labels.targets import Targets
from labelspace.regression.classifier import Classifier
from labelspace.regression.kernel import Kernel


@dataclass(frozen=True)
class Labelled:
    """The rows that one attribute is fitted on, and what the user said of it."""

    values: Numbers
    layers: list[Targets]
    prints: Prints
    sample: Indices  # rows with one number here are left out together
    document: Indices | None = None  # and so are regions with one number here
    embedded: bool = False  # the values come from a backbone
    most_axes: int | None = None
    period: float | None = None
    hints: Hints = field(default_factory=Hints)
    earlier: EarlierAxes = field(default_factory=EarlierAxes)

    def take(self, rows: Indices) -> "Labelled":
        return replace(
            self,
            values=self.values[rows],
            layers=[each.take(rows) for each in self.layers],
            prints=self.prints[rows],
            sample=np.unique(self.sample[rows], return_inverse=True)[1],
            document=None if self.document is None else self.document[rows],
        )

    @property
    def together(self) -> Indices:
        """Rows with one number here are in one fold."""
        return self.sample if self.document is None else self.document

    def without(self, labels: Sequence[Sequence[str]]) -> tuple["Labelled", Indices]:
        """Less each layer's `labels`, and the rows that then have none. Also those that stay."""
        layers = [each.without(own) for each, own in zip(self.layers, labels, strict=True)]
        kept = np.flatnonzero(np.any([each.labelled for each in layers], axis=0))
        return replace(self, layers=layers).take(kept), kept

    @property
    def probe(self) -> Floats:
        """Each row along a fixed direction of the input, by which axes are signed."""
        spread = self.values[:5000].std(axis=0, dtype=float) + 1e-12
        direction = np.linspace(1, 2, len(spread)) / spread * (spread > 1e-9)
        parts = (self.values[part] for part in in_parts(len(self.values)))
        return np.concatenate([each @ direction.astype(each.dtype) for each in parts], dtype=float)


@dataclass(frozen=True)
class Beside:
    """What placing two layers showed of how they lie beside each other."""

    alignment: Alignment = field(default_factory=Alignment)
    doubts: list[Doubt] = field(default_factory=list)


@dataclass(frozen=True)
class Axes:
    """What a fit learns for one attribute."""

    record: Attribute
    layers: list[Layer]
    samples: Sampled  # the fitted rows, each as the others place it
    kernel: Kernel
    landmarks: Floats  # scaled samples
    # From scaled samples, and their kernel with the landmarks, to their points, sd and any odds.
    formula: Callable[[Floats, Floats], Sampled]
    besides: dict[tuple[int, int], Beside] = field(default_factory=dict)  # by pair of layers
    straight: bool = False  # the axes are lines through the raw vector

    def __call__(self, values: Numbers) -> Sampled:
        scaled = self.kernel.scaled(values)
        return self.formula(scaled, self.kernel(scaled, self.landmarks))


@dataclass(frozen=True)
class Fold:
    """A fit without some rows, and what it makes of them."""

    axes: Axes
    trained: list[Targets]  # the labels of the rows that it had
    rows: Indices  # those that it lacked, among the whole fit's
    samples: Sampled
    layers: list[Targets]  # their labels


class Units(Protocol):
    def estimate(self, layer: Gaussians | None, samples: Sampled, codes: Codes) -> Floats:
        """(3, rows): each row's value and its 90% interval. `codes` are of `layer`."""


class Kind(ABC):
    """Owns all that differs between kinds of label. Nothing outside `kinds` asks which it has.

    The layer that `open` returns gives a sample's probabilities, locates a sample with its label,
    and may translate into another layer by an `Overlap`, which a review can move.
    """

    name: ClassVar[str]

    @abstractmethod
    def fit(
        self,
        rows: Labelled,
        classifier: Classifier,
        rng: np.random.Generator,
        like: Axes | None = None,
    ) -> Axes | None:
        """None if the labels are not of this kind. A fold is fitted `like` the whole."""

    def off_scale(self, targets: Targets, predicted: Floats, hints: Hints) -> list[str]:
        """The labels to leave out, if the rest are of this kind. `predicted` holds each row's
        probabilities of them."""
        return []

    def checked(
        self, axes: Axes, rows: Labelled, classifier: Classifier, folds: Sequence[Fold]
    ) -> tuple[Axes, list[Predicted]]:
        """`axes`, with the scores that the `folds` give, and whatever else they decide."""
        layers, predicted = [], []
        for at, layer in enumerate(axes.layers):
            opened = [self.open(fold.axes.layers[at], fold.axes.record) for fold in folds]
            found = [o.probabilities(own_rows(f, at)) for o, f in zip(opened, folds, strict=True)]
            predicted.append(predictions(folds, at, np.concatenate(found)))
            own = rows.layers[at]
            shares = own.take(predicted[-1].rows).shares()
            layers.append(scored(layer, predicted[-1].probabilities, shares, own.prior))
        return replace(axes, layers=layers), predicted

    def place(
        self, layer: Layer, side: Side, known: Mapping[str, tuple[Gaussians, Side]], hints: Hints
    ) -> tuple[Layer, dict[str, Beside]]:
        """A registered `layer`, which holds the Gaussians of its examples `side`, as one of this
        kind. With how it lies beside each `known` taxonomy."""
        return layer, {}

    def stated(
        self, targets: Targets, layers: Sequence[Gaussians], attribute: Attribute
    ) -> Layer | None:
        """A layer that what is declared of its labels places beside `layers`, with no example."""
        return None

    def open(self, layer: Layer, attribute: Attribute) -> Gaussians:
        return Gaussians(layer, attribute.period)

    def units(self, layers: Sequence[Gaussians], attribute: Attribute) -> Units | None:
        """The user's own scale, if the labels' ranges give the axes one."""
        return None


def own_rows(fold: Fold, layer: int) -> Sampled:
    return fold.samples.take(fold.layers[layer].labelled)


def predictions(folds: Sequence[Fold], layer: int, probabilities: Floats) -> Predicted:
    rows = [fold.rows[fold.layers[layer].labelled] for fold in folds]
    numbers = np.repeat(np.arange(len(folds)), list(map(len, rows)))
    return Predicted(np.concatenate(rows), numbers, probabilities)
