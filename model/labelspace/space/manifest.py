"""What a space's manifest.json holds. This is a stored format: add to it, never change it."""

import math
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from labelspace.config.declarations import Declared
from labelspace.errors import InputError, suggest
from labelspace.modalities.inputs import BACKBONE_FILE as BACKBONE_FILE
from labelspace.modalities.inputs import TOKENIZER_FILE as TOKENIZER_FILE
from labelspace.modalities.inputs import Backbone as Backbone
from labelspace.modalities.inputs import Inputs as Inputs

FORMAT_VERSION = 2
MANIFEST_FILE = "manifest.json"
ENCODER_FILE = "encoder.onnx"
DECODER_FILE = "decoder.onnx"
WEIGHTS_FILE = "weights.safetensors"
REFERENCE_FILE = "reference.safetensors"
GALLERY_FILE = "gallery.safetensors"
FILES = (
    GALLERY_FILE,
    ENCODER_FILE,
    DECODER_FILE,
    BACKBONE_FILE,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
    REFERENCE_FILE,
)

Grade = Literal["good", "weak", "do-not-use"]
Method = Literal["default", "paper", "baseline"]
Matrix = list[list[float]]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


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
    frequency: float | None = None  # its estimated share of real data, where counts cannot say
    f1: float | None = None  # on held-out rows
    examples: list[Example] = []
    band: Band | None = None  # its stretch of an ordered axis, which the Gaussian sums up
    range: Band | None = None  # the same in the user's units, where they are known


class Detail(Record):
    """Log odds that the axes lack: `scale * (weights @ the backbone's embedding + bias)`."""

    weights: Matrix  # (labels, the backbone's width)
    bias: list[float]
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


class Link(Record):
    """A label of some taxonomy that `label` was declared to mean."""

    attribute: str
    label: str
    taxonomy: str
    same_as: str


class Counterparts(Record):
    """What one label becomes in another taxonomy. Labels with next to no share are left out."""

    shares: dict[str, float]  # how its rows divide
    odds: dict[str, float]  # what it multiplies a sample's label probabilities by
    best: str | None  # the closest in meaning
    similarity: float
    missing: float = 0.0  # the probability that it has no counterpart


class Doubt(Record):
    """Something that the data cannot settle, and what the user could do to settle it."""

    grade: Grade  # the best that the verdict can then be
    text: str


class TranslationScore(Record):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    attribute: str
    expected_accuracy: float  # the share of rows given the right label, or rightly none
    abstaining: float  # the share of rows that a merge gives no label, by default
    doubts: list[Doubt] = []


class Translation(Record):
    """How one attribute's labels go from one taxonomy to another."""

    score: TranslationScore
    labels: dict[str, Counterparts]
    blur: float = 0.0  # between bands: the sd of one taxonomy's place beside the other
    stray: float = 0.0  # the share of rows whose own label says nothing beside their sample
    factors: dict[str, float] = {}  # on such a sample's probabilities, for its other domain
    # Between bands, from a review: a factor on each sample's sd, and how far each of the target's
    # cuts lies from its place, for the source's rows.
    stretch: float = 1.0
    shifts: list[float] = []


class Taxonomy(Record):
    kind: Literal["taxonomy"] = "taxonomy"
    name: str
    origin: Literal["fit", "examples", "links", "gaussians", "names", "union"]
    layers: list[Layer]
    links: list[Link] = []
    warnings: list[str] = []
    translations: list[Translation] = []  # to and from the taxonomies that came before it

    @property
    def attributes(self) -> list[str]:
        return [layer.attribute for layer in self.layers]

    def members(self, attribute: str) -> dict[str, list[str | None]]:
        """Of a union: for each taxonomy that it joins, that one's label for each of its own."""
        linked: dict[str, dict[str, str]] = {}
        for link in (each for each in self.links if each.attribute == attribute):
            linked.setdefault(link.taxonomy, {})[link.label] = link.same_as
        labels = self.layer(attribute).labels
        return {name: [own.get(label.name) for label in labels] for name, own in linked.items()}

    def layer(self, attribute: str) -> Layer:
        for layer in self.layers:
            if layer.attribute == attribute:
                return layer
        raise InputError(
            f"Taxonomy {self.name!r} has no labels for {attribute!r}. "
            + suggest(attribute, self.attributes)
        )


class Rating(Record):
    """`weights @ coordinates + offset`, in the rating's own units."""

    name: str
    weights: list[float]
    offset: float
    rows: int
    r: float  # leave-one-out
    rmse: float  # leave-one-out


class Calibration(Record):
    kind: Literal["calibration"] = "calibration"
    attribute: str
    ratings: list[Rating]
    warnings: list[str] = []


class Answer(Record):
    """The label that a person gave one row, in a review's target taxonomy."""

    dataset: str
    taxonomy: str  # of the row's own labels
    row: int  # its place in the dataset, from 1
    id: str
    split: str | None = None
    fingerprint: str  # of its sample
    attribute: str
    label: str | None  # None says that the target has no label for it
    random: bool  # it was picked at random, and so measures the error


class Measured(Record):
    """The share of randomly picked rows that a merge gets right, with its 95% interval."""

    attribute: str
    rows: int
    before: float  # with no review
    accuracy: float  # each row judged by what the other answers taught
    low: float
    high: float


class Review(Record):
    """`translations` and `measured` rest on all the answers so far, into this taxonomy."""

    kind: Literal["review"] = "review"
    to: str
    answers: list[Answer]
    translations: list[Translation]
    measured: list[Measured]
    warnings: list[str] = []


Addition = Annotated[Taxonomy | Calibration | Review, Field(discriminator="kind")]


class UnusedAxis(Record):
    """An axis that was offered, added too little to held-out label likelihood, and was dropped."""

    gain: float  # nats a held-out row gained from it
    mean_kl: float  # between pairs of labels along it
    max_kl: float


class Attribute(Record):
    name: str
    axes: int
    unused: list[UnusedAxis] = []
    sd: list[float]  # of a typical sample's coordinate, on each axis
    shares: list[float] = []  # each axis's part of the variance between labels
    ordered: bool = False  # its labels cut one quantity into bands
    period: float | None = None  # of a circular one, in the user's units


class DatasetScores(Record):
    """One attribute of one dataset on its dev rows, beside logistic regression."""

    attribute: str
    space: Scores
    plain_macro_f1: float


class DatasetRecord(Record):
    name: str
    taxonomy: str
    content_hash: str
    rows: dict[str, int]  # by the part each row played: train, dev, test
    rejected: int = 0
    truncated: int = 0
    scores: list[DatasetScores] = []


class Verdict(Record):
    grade: Grade
    reasons: list[str]
    grades: list[Grade] = []  # one for each reason. Release 0.1 stored none.


class Suspect(Record):
    """A row whose label the space finds unlikely."""

    example: Example
    attribute: str
    label: str
    probability: float
    suggested: str
    suggested_probability: float


class AxisExamples(Record):
    """Typical rows along one axis, from its low end to its high end."""

    attribute: str
    axis: int
    examples: list[Example]


class Separation(Record):
    """Shares of an attribute's variance that labels explain, and that the dataset explains
    beyond what its label frequencies account for."""

    attribute: str
    by_label: float
    by_source: float


class Repeat(Record):
    """How many distinct samples two parts, each `dataset/split`, have in common."""

    first: str
    second: str
    samples: int


class Findings(Record):
    separation: list[Separation] = []
    suspects: list[Suspect] = []
    axis_examples: list[AxisExamples] = []
    repeats: list[Repeat] = []
    warnings: list[str] = []


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    name: str
    version: int = 1
    seed: int
    method: Method
    use_names: bool = True
    settings: dict[str, float | int | str | bool] = {}
    inputs: Inputs
    attributes: list[Attribute]
    content: list[float]  # the content code of a typical sample, for decoding
    gallery: int = 0  # fitted images that are kept, to be shown where the space cannot draw
    novelty_limit: float  # a sample whose novelty is above it is an outlier
    taxonomies: list[Taxonomy]
    datasets: list[DatasetRecord] = []
    verdict: Verdict
    findings: Findings = Findings()
    additions: list[Addition] = []

    @property
    def modality(self) -> str:
        return self.inputs.modality
