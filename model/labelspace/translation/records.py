"""A joint table as a manifest stores it: once by its rows, and once by its columns."""

from pydantic import ConfigDict, Field

from labelspace.kinds.gaussians import Alignment
from labelspace.labels.records import Doubt, Record


class Counterparts(Record):
    """What one label becomes in another taxonomy. Labels with next to no share are left out."""

    shares: dict[str, float]  # how its rows divide
    best: str | None  # the closest in meaning
    similarity: float
    missing: float = 0.0  # the probability that it has no counterpart
    weight: float | None = None  # of its row in the table. Without one, its own rows weigh it.
    # That it corresponds to each label. Without any, that is read from the shares.
    confidence: dict[str, float] = {}


class TranslationScore(Record):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    attribute: str
    expected_accuracy: float  # the share of rows given the right label, or rightly none
    abstaining: float  # the share of rows that a merge gives no label, by default
    doubts: list[Doubt] = []


class Translation(Alignment):
    """How one attribute's labels go from one taxonomy to another."""

    score: TranslationScore
    labels: dict[str, Counterparts]
    trust: float = 1.0  # the power on what a sample says of the other's labels

    @property
    def key(self) -> tuple[str, str, str]:
        return self.score.source, self.score.target, self.score.attribute
