"""Translations between taxonomies, and their scores."""

from pydantic import ConfigDict, Field

from labelspace.labels.records import Grade
from labelspace_service.schemas.base import Schema


class Counterparts(Schema):
    """What one label becomes in another taxonomy. Labels with next to no share are left out."""

    shares: dict[str, float]
    best: str | None
    similarity: float
    missing: float = 0.0
    confidence: dict[str, float] = {}


class Doubt(Schema):
    """Something that the data cannot settle, and what the user could do to settle it."""

    grade: Grade
    text: str


class TranslationScore(Schema):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    attribute: str
    expected_accuracy: float
    abstaining: float
    doubts: list[Doubt] = []


class Translation(Schema):
    """How one attribute's labels go from one taxonomy to another."""

    score: TranslationScore
    labels: dict[str, Counterparts]
    blur: float = 0.0
    stray: float = 0.0
    trust: float = 1.0
    stretch: float = 1.0
    shifts: list[float] = []
