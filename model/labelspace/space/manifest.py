"""What a space's manifest.json holds. A change to it needs a step in `migrations.py`."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, NonNegativeInt

from labelspace.errors import InputError, suggest
from labelspace.labels.records import Attribute, Doubt, Example, Grade, Layer, Link, Record, Scores
from labelspace.modalities.inputs import (
    BACKBONE_FILE,
    BACKBONE_WEIGHTS_FILE,
    TOKENIZER_FILE,
    Inputs,
)
from labelspace.ratings.records import Pairs, Rating
from labelspace.translation.records import Translation

FORMAT_VERSION = 3
MANIFEST_FILE = "manifest.json"
EDITS_FILE = "edits.json"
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
    BACKBONE_WEIGHTS_FILE,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
    REFERENCE_FILE,
)

Method = Literal["default", "paper", "baseline"]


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
        labels = self.layer(attribute).names
        return {name: list(map(own.get, labels)) for name, own in linked.items()}

    def layer(self, attribute: str) -> Layer:
        for layer in self.layers:
            if layer.attribute == attribute:
                return layer
        raise InputError(
            f"Taxonomy {self.name!r} has no labels for {attribute!r}. "
            + suggest(attribute, self.attributes)
        )


class Calibration(Record):
    kind: Literal["calibration"] = "calibration"
    attribute: str
    ratings: list[Rating]
    pairs: list[Pairs] = []
    warnings: list[str] = []


class Answer(Record):
    """The label that a person gave one row in a review's target taxonomy, or the rating."""

    dataset: str
    taxonomy: str  # of the row's own labels
    row: int  # its place in the dataset, from 1
    id: str
    split: str | None = None
    fingerprint: str  # of its sample
    attribute: str
    label: str | None  # None says that the target has no label for it
    value: float | None = None  # of a rating
    random: bool  # it was picked at random, and so measures the error


class Measured(Record):
    """The share of randomly picked rows that a merge gets right, with its 95% interval.
    A rating is right if it lies in its row's 90% interval."""

    attribute: str
    rows: int
    expected: float | None = None  # of those rows, by the fit
    before: float  # with no review
    accuracy: float  # each row judged by what the other answers taught
    low: float
    high: float
    error: float | None = None  # of a rating: the mean absolute one
    error_before: float | None = None


class Review(Record):
    """All but `answers` rest on all the answers so far into `to`: a taxonomy, or a rating, which
    is named as `attribute.rating`."""

    kind: Literal["review"] = "review"
    to: str
    answers: list[Answer]
    translations: list[Translation]
    pairs: list[Pairs] = []
    measured: list[Measured]
    warnings: list[str] = []


Addition = Annotated[Taxonomy | Calibration | Review, Field(discriminator="kind")]


class StoredRule(Record):
    """Rows with `label` become one of `becomes`, among which the model chooses."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    attribute: str
    label: str
    becomes: list[str]  # empty takes the label's earlier rule back
    abstain: bool = False  # the rows get no label instead

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.source, self.target, self.attribute, self.label

    @property
    def title(self) -> str:
        return f"rule for {self.label} of {self.source} to {self.target}"


class Edits(Record):
    """What edits.json holds. A space that has no edit has no such file."""

    count: NonNegativeInt = 0  # revisions that are no longer, or never were, among the additions
    rules: list[StoredRule] = []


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
    grades: list[Grade]  # one for each reason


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
    doubts: list[Doubt] = []  # about the datasets themselves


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
    ratings: list[Calibration] = []  # those of the fitted datasets
    datasets: list[DatasetRecord] = []
    verdict: Verdict
    findings: Findings = Findings()
    additions: list[Addition] = []

    @property
    def modality(self) -> str:
        return self.inputs.modality
