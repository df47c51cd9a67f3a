"""What is added to a space after its fit: taxonomies, calibrations and reviews."""

from typing import Annotated, Literal

from pydantic import Field

from labelspace_service.schemas.base import Schema
from labelspace_service.schemas.taxonomies import Taxonomy
from labelspace_service.schemas.translations import Translation


class Conversion(Schema):
    times: float
    plus: float


class Rating(Schema):
    """Where no sample is at hand, it is `weights @ coordinates + offset`, in its own units."""

    name: str
    weights: list[float]
    offset: float
    rows: int
    r: float
    rmse: float
    ceiling: float | None = None
    conversions: dict[str, Conversion] = {}


class Calibration(Schema):
    kind: Literal["calibration"] = "calibration"
    attribute: str
    ratings: list[Rating]
    warnings: list[str] = []


class Answer(Schema):
    """The label that a person gave one row in a review's target taxonomy, or the rating."""

    dataset: str
    taxonomy: str
    row: int
    id: str
    split: str | None = None
    fingerprint: str
    attribute: str
    label: str | None
    value: float | None = None
    random: bool


class Measured(Schema):
    """The share of randomly picked rows that a merge gets right, with its 95% interval.
    A rating is right if it lies in its row's 90% interval, and `error` is its mean absolute one."""

    attribute: str
    rows: int
    expected: float | None = None
    before: float
    accuracy: float
    low: float
    high: float
    error: float | None = None
    error_before: float | None = None


class Review(Schema):
    """`translations` and `measured` rest on all the answers so far, into `to`."""

    kind: Literal["review"] = "review"
    to: str
    answers: list[Answer]
    translations: list[Translation]
    measured: list[Measured]
    warnings: list[str] = []


Addition = Annotated[Taxonomy | Calibration | Review, Field(discriminator="kind")]
