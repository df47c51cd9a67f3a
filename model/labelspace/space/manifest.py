"""What a space's manifest.json holds. This is a stored format: add to it, never change it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from labelspace.data.images import ImagePreprocessing
from labelspace.errors import InputError, suggest

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
ENCODER_FILE = "encoder.onnx"
DECODER_FILE = "decoder.onnx"
BACKBONE_FILE = "backbone.onnx"
TOKENIZER_FILE = "tokenizer.json"
WEIGHTS_FILE = "weights.safetensors"
FILES = (ENCODER_FILE, DECODER_FILE, BACKBONE_FILE, TOKENIZER_FILE, WEIGHTS_FILE)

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


class Label(Record):
    """A Gaussian on one attribute's axes."""

    name: str
    mean: list[float]
    sd: list[float]
    count: int = 0  # examples that it was placed from
    frequency: float | None = None  # its estimated share of real data, where counts cannot say
    f1: float | None = None  # on held-out rows
    examples: list[Example] = []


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


class Link(Record):
    """A label of some taxonomy that `label` was declared to mean."""

    attribute: str
    label: str
    taxonomy: str
    same_as: str


class Taxonomy(Record):
    kind: Literal["taxonomy"] = "taxonomy"
    name: str
    origin: Literal["fit", "examples", "links", "gaussians"]
    layers: list[Layer]
    links: list[Link] = []
    warnings: list[str] = []

    @property
    def attributes(self) -> list[str]:
        return [layer.attribute for layer in self.layers]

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


Addition = Annotated[Taxonomy | Calibration, Field(discriminator="kind")]


class UnusedAxis(Record):
    """An axis that was offered, added too little to held-out label likelihood, and was dropped."""

    gain: float  # nats a held-out row gained from it
    mean_kl: float  # between pairs of labels along it
    max_kl: float


class Attribute(Record):
    name: str
    axes: int
    unused: list[UnusedAxis] = []
    sd: list[float]  # of a sample's coordinate, on each axis
    shares: list[float] = []  # each axis's part of the variance between labels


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


class Backbone(Record):
    name: str
    digest: str  # of its graph and tokenizer
    width: int
    max_tokens: int | None = None
    side: int | None = None
    tuned: bool = False


class Inputs(Record):
    """How a sample becomes the encoder's input."""

    modality: Literal["image", "text", "vector"]
    image: ImagePreprocessing | None = None
    vector_width: int | None = None
    vector_columns: list[str] = []  # where each number had a column of its own
    backbone: Backbone | None = None


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    name: str
    version: int = 1
    seed: int
    method: Method
    settings: dict[str, float | int | str | bool] = {}
    inputs: Inputs
    attributes: list[Attribute]
    content: list[float]  # the content code of a typical sample, for decoding
    novelty_limit: float  # a sample whose novelty is above it is an outlier
    taxonomies: list[Taxonomy]
    datasets: list[DatasetRecord] = []
    verdict: Verdict
    findings: Findings = Findings()
    additions: list[Addition] = []

    @property
    def modality(self) -> Literal["image", "text", "vector"]:
        return self.inputs.modality
