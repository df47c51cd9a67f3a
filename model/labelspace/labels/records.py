"""Labels and attributes as a manifest stores them."""

import math
from collections.abc import Iterable
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from labelspace.config.declarations import Declared

Grade = Literal["good", "weak", "do-not-use"]
Matrix = list[list[float]]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


_Model = TypeVar("_Model", bound=BaseModel)


def changed(record: _Model, **fields: Any) -> _Model:
    """A copy with other values in some `fields`, which are not validated."""
    return record.model_copy(update=fields)


class Example(Record):
    """A row of a dataset, kept to be shown."""

    dataset: str
    split: str | None = None
    id: str
    sample: str  # the start of the text, or the image's path
    coordinates: list[float]


class Band(Record):
    """From `low` to `high`. None is an open end."""

    low: float | None
    high: float | None

    @classmethod
    def between(cls, low: float, high: float, far: float = math.inf) -> "Band":
        return cls(low=None if low <= -far else low, high=None if high >= far else high)

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.low, self.high
        return -math.inf if low is None else low, math.inf if high is None else high


class Label(Record):
    """A Gaussian on one attribute's axes."""

    name: str
    mean: list[float]
    sd: list[float]
    count: int = 0  # examples that it was placed from
    frequency: float | None = None  # its share of the rows, where they are weighted or absent
    f1: float | None = None  # on held-out rows
    examples: list[Example] = []
    band: Band | None = None  # its stretch of an ordered axis, which the Gaussian sums up
    range: Band | None = None  # the same in the user's units, where they are known


class Detail(Record):
    """Log odds that the axes lack, times `scale`. A fitted taxonomy's are the encoder's `odds`
    from `column` on. A registered one's are `weights @ the backbone's embedding + bias`."""

    column: int | None = None
    weights: Matrix = []  # (labels, the backbone's width)
    bias: list[float] = []
    scale: float = 1.0
    # Where no sample is at hand the axes speak alone, and their log odds are multiplied by this.
    absent: float = 1.0


class Readout(Record):
    """Turns the Gaussians' log densities into calibrated log odds:
    `sharpness * log density + weights @ coordinates + bias + log prior`.

    `detail` is added wherever the sample itself is at hand. A share `floor` of labels is taken to
    be drawn from the prior, whatever the sample.
    """

    sharpness: float = 1.0
    weights: Matrix | None = None  # (labels, axes)
    bias: list[float] | None = None
    floor: float = 0.0
    detail: Detail | None = None
    # A sample fits no label if its highest log odds lead the middle ones by less than this.
    least_lead: float | None = None


class Scores(Record):
    """How well labels are predicted on rows that were held out."""

    rows: int
    accuracy: float
    macro_f1: float  # see scoring.balanced_choice
    log_loss: float
    base_log_loss: float  # of always answering with the label frequencies
    calibration_error: float


class Layer(Record):
    """One taxonomy's labels for one attribute. A label's covariance is
    `diag(sd) @ correlation @ diag(sd)`."""

    attribute: str
    labels: list[Label]
    correlation: Matrix | None = None  # (axes, axes); None is the identity
    readout: Readout = Readout()
    scores: Scores | None = None
    offset: float = 0.0  # on an ordered axis, how far its rows lie above what their samples say
    declared: Declared = Declared()
    off_scale: list[str] = []  # refusals and the like. A row with one is taken to have no label.

    @property
    def names(self) -> list[str]:
        return [label.name for label in self.labels]

    @property
    def ranges(self) -> list[tuple[float, float]] | None:
        """Each label's, if every label has one."""
        found = [label.range.bounds for label in self.labels if label.range]
        return found if len(found) == len(self.labels) else None

    def with_labels(self, **fields: Iterable[Any]) -> "Layer":
        """A copy whose labels are changed. Each of the `fields` has a value for each label."""
        labels = self.labels
        for field, values in fields.items():
            pairs = zip(labels, values, strict=True)
            labels = [changed(label, **{field: value}) for label, value in pairs]
        return changed(self, labels=labels)


class Link(Record):
    """A label of some taxonomy that `label` was declared to mean."""

    attribute: str
    label: str
    taxonomy: str
    same_as: str


class Doubt(Record):
    """Something that the data cannot settle, and what the user could do to settle it."""

    grade: Grade  # the best that the verdict can then be
    text: str
    settled_by: str | None = None  # enough answers of a review into this


class UnusedAxis(Record):
    """An axis that was offered, added too little to held-out label likelihood, and was dropped."""

    gain: float  # nats a held-out row gained from it
    mean_kl: float  # between pairs of labels along it
    max_kl: float


class Attribute(Record):
    name: str
    kind: str = "classes"  # of its labels: a key of `KINDS`
    axes: int
    unused: list[UnusedAxis] = []
    sd: list[float]  # of a typical sample's coordinate, on each axis
    shares: list[float] = []  # each axis's part of the variance between labels
    ordered: bool = False  # its labels cut one quantity into bands
    period: float | None = None  # of a circular one, in the user's units
