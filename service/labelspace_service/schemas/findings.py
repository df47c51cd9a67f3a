"""What a fit found: scores by dataset, the verdict, and rows to look at."""

from labelspace.labels.records import Grade
from labelspace_service.schemas.base import Schema
from labelspace_service.schemas.taxonomies import Example, Scores


class DatasetScores(Schema):
    """One attribute of one dataset on its dev rows, beside logistic regression."""

    attribute: str
    space: Scores
    plain_macro_f1: float


class DatasetRecord(Schema):
    name: str
    taxonomy: str
    content_hash: str
    rows: dict[str, int]
    rejected: int = 0
    truncated: int = 0
    scores: list[DatasetScores] = []


class Verdict(Schema):
    grade: Grade
    reasons: list[str]
    grades: list[Grade] = []


class Suspect(Schema):
    """A row whose label the space finds unlikely."""

    example: Example
    attribute: str
    label: str
    probability: float
    suggested: str
    suggested_probability: float


class AxisExamples(Schema):
    """Typical rows along one axis, from its low end to its high end."""

    attribute: str
    axis: int
    examples: list[Example]


class Separation(Schema):
    """Shares of an attribute's variance that labels explain, and that the dataset explains
    beyond what its label frequencies account for."""

    attribute: str
    by_label: float
    by_source: float


class Repeat(Schema):
    """How many distinct samples two parts, each `dataset/split`, have in common."""

    first: str
    second: str
    samples: int


class Findings(Schema):
    separation: list[Separation] = []
    suspects: list[Suspect] = []
    axis_examples: list[AxisExamples] = []
    repeats: list[Repeat] = []
    warnings: list[str] = []
