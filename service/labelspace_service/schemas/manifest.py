"""All that a space records."""

from typing import Any, Literal

from pydantic import Field

from labelspace.config.modality_names import ModalityName
from labelspace.space.manifest import Method
from labelspace_service.schemas.additions import Addition, Calibration
from labelspace_service.schemas.base import Schema
from labelspace_service.schemas.findings import DatasetRecord, Findings, Verdict
from labelspace_service.schemas.taxonomies import Taxonomy


class ImagePreprocessing(Schema):
    """What a space does to every image. `background` is the grey behind transparent parts.

    `depth` is how many bits of a 16-bit image are in use: at 12, white is 4095. An image with
    higher values is scaled by the least depth that holds them.
    """

    height: int = Field(gt=0)
    width: int = Field(gt=0)
    channels: Literal[1, 3]
    background: int = Field(default=255, ge=0, le=255)
    resize: Literal["stretch", "crop"] = "stretch"
    depth: int = Field(default=16, ge=8, le=16)


class Backbone(Schema):
    name: str
    digest: str
    width: int
    max_tokens: int | None = None
    side: int | None = None
    rate: int | None = None
    window: int | None = None
    tuned: bool = False
    quantised: bool = False


class Inputs(Schema):
    """How a sample becomes the encoder's input."""

    modality: ModalityName
    image: ImagePreprocessing | None = None
    vector_width: int | None = None
    vector_columns: list[str] = []
    column_aliases: dict[str, str] = {}
    backbone: Backbone | None = None
    preprocessing: dict[str, Any] = {}


class UnusedAxis(Schema):
    """An axis that was offered, added too little to held-out label likelihood, and was dropped."""

    gain: float
    mean_kl: float
    max_kl: float


class Attribute(Schema):
    name: str
    kind: str
    axes: int
    unused: list[UnusedAxis] = []
    sd: list[float]
    shares: list[float] = []
    ordered: bool = False
    period: float | None = None


class Manifest(Schema):
    format_version: int
    name: str
    version: int = 1
    seed: int
    method: Method
    use_names: bool = True
    settings: dict[str, float | int | str | bool] = {}
    inputs: Inputs
    attributes: list[Attribute]
    content: list[float]
    gallery: int = 0
    novelty_limit: float
    taxonomies: list[Taxonomy]
    ratings: list[Calibration] = []
    datasets: list[DatasetRecord] = []
    verdict: Verdict
    findings: Findings = Findings()
    additions: list[Addition] = []
