"""Labels that wrap round, as angles and hours do: classes on two axes, where they form a ring."""

from collections.abc import Sequence

import numpy as np
import scipy

from labelspace.arrays import Floats, softmax
from labelspace.kinds.axes.counting import AxisJudge
from labelspace.kinds.base import Axes, Labelled, Units
from labelspace.kinds.circle.ring import ring_places
from labelspace.kinds.circle.units import CircleUnits
from labelspace.kinds.classes import Classes
from labelspace.kinds.classes.axes import Linear
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.records import Attribute, UnusedAxis
from labelspace.regression.classifier import Classifier


class Circle(Classes):
    name = "circle"

    def fit(
        self,
        rows: Labelled,
        classifier: Classifier,
        rng: np.random.Generator,
        like: Axes | None = None,
    ) -> Axes | None:
        return super().fit(rows, classifier, rng, like) if rows.period else None

    def count(self, judges: Sequence[AxisJudge], offered: int) -> int:
        return 2

    def directions(self, inputs: Floats, rows: Labelled, odds: Floats, most: int) -> Linear:
        wanted = _on_the_ring(rows, odds)
        centred = wanted - wanted.mean(axis=0)
        return _round(inputs, wanted, np.linalg.lstsq(inputs - inputs.mean(0), centred, 1e-6)[0])

    def lines(
        self, inputs: Floats, rows: Labelled, odds: Floats, most: int
    ) -> tuple[Linear, list[UnusedAxis]]:
        matrix = self.directions(inputs, rows, odds, most).matrix
        # A circle's two axes are equally long.
        matrix = matrix @ np.linalg.pinv(scipy.linalg.sqrtm(np.cov((inputs @ matrix).T)).real)
        return _round(inputs, _on_the_ring(rows, odds), matrix), []

    def units(self, layers: Sequence[Gaussians], attribute: Attribute) -> Units | None:
        return CircleUnits.of(layers, attribute.period or 0)


def _on_the_ring(rows: Labelled, odds: Floats) -> Floats:
    """(rows, 2): where each row's labels lie."""
    ends = np.cumsum([len(each.names) for each in rows.layers])[:-1]
    predicted = np.hstack(list(map(softmax, np.split(odds, ends, axis=1))))
    shares = np.hstack([each.shares() for each in rows.layers])
    places = ring_places(rows.layers, predicted, rows.period or 0)
    return np.asarray(shares @ places / shares.sum(axis=1, keepdims=True))


def _round(inputs: Floats, wanted: Floats, matrix: Floats) -> Linear:
    """The circle keeps its own middle, not that of the rows, so that an angle is a value."""
    return Linear(inputs.mean(axis=0) - wanted.mean(axis=0) @ np.linalg.pinv(matrix), matrix)
