"""For each label of one taxonomy, a distribution over another's labels."""

from pydantic import Field

from labelspace.translation.relations import Relation
from labelspace_service.schemas.base import Schema
from labelspace_service.schemas.taxonomies import Example


class Evidence(Schema):
    confidence: float
    rows: int


class Distribution(Schema):
    mean: float
    low: float
    high: float


class Entry(Schema):
    best: str | None
    similarity: float
    probabilities: dict[str, float]
    count: int
    counts: dict[str, int]
    examples: list[Example]
    relations: dict[str, Relation] = Field(default={})
    evidence: dict[str, Evidence] = Field(default={})
    missing: float = 0.0
    ratings: dict[str, Distribution] = Field(default={})


class Crosswalk(Schema):
    space: str
    version: int
    revision: int
    source: str
    target: str
    attributes: dict[str, dict[str, Entry]]
