"""A taxonomy, with its labels."""

from typing import Literal

from labelspace.config.declarations import Declared
from labelspace_service.schemas.base import Matrix, Schema
from labelspace_service.schemas.translations import Translation


class Example(Schema):
    """A row of a dataset, kept to be shown."""

    dataset: str
    split: str | None = None
    id: str
    sample: str
    coordinates: list[float]


class Band(Schema):
    """From `low` to `high`. None is an open end."""

    low: float | None
    high: float | None


class Label(Schema):
    """A Gaussian on one attribute's axes."""

    name: str
    mean: list[float]
    sd: list[float]
    count: int = 0
    frequency: float | None = None
    f1: float | None = None
    examples: list[Example] = []
    band: Band | None = None
    range: Band | None = None


class Detail(Schema):
    """Log odds that the axes lack, times `scale`. A fitted taxonomy's are the encoder's `odds`
    from `column` on. A registered one's are `weights @ the backbone's embedding + bias`."""

    column: int | None = None
    weights: Matrix
    bias: list[float]
    scale: float = 1.0
    absent: float = 1.0


class Readout(Schema):
    """Turns the Gaussians' log densities into calibrated log odds:
    `sharpness * log density + weights @ coordinates + bias + log prior`.

    `detail` is added wherever the sample itself is at hand. A share `floor` of labels is taken to
    be drawn from the prior, whatever the sample.
    """

    sharpness: float = 1.0
    weights: Matrix | None = None
    bias: list[float] | None = None
    floor: float = 0.0
    detail: Detail | None = None
    least_lead: float | None = None


class Scores(Schema):
    """How well labels are predicted on rows that were held out."""

    rows: int
    accuracy: float
    macro_f1: float
    log_loss: float
    base_log_loss: float
    calibration_error: float


class Layer(Schema):
    """One taxonomy's labels for one attribute. A label's covariance is
    `diag(sd) @ correlation @ diag(sd)`."""

    attribute: str
    labels: list[Label]
    correlation: Matrix | None = None
    readout: Readout = Readout()
    scores: Scores | None = None
    offset: float = 0.0
    declared: Declared = Declared()


class Link(Schema):
    """A label of some taxonomy that `label` was declared to mean."""

    attribute: str
    label: str
    taxonomy: str
    same_as: str


class Taxonomy(Schema):
    kind: Literal["taxonomy"] = "taxonomy"
    name: str
    origin: Literal["fit", "examples", "links", "gaussians", "names", "union"]
    layers: list[Layer]
    links: list[Link] = []
    warnings: list[str] = []
    translations: list[Translation] = []
