"""The part of a manifest that says how a sample is prepared. A stored format: only add to it."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from labelspace.config.modality_names import ModalityName
from labelspace.modalities.decoding.images import ImagePreprocessing

BACKBONE_FILE = "backbone.onnx"
BACKBONE_WEIGHTS_FILE = f"{BACKBONE_FILE}.data"  # past 1.5 GB, torch writes them beside the graph
TOKENIZER_FILE = "tokenizer.json"


class Backbone(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    digest: str  # of its graph and tokenizer
    width: int
    max_tokens: int | None = None
    side: int | None = None
    rate: int | None = None  # samples of sound in a second
    window: int | None = None  # the most of those that it hears at once
    tuned: bool = False
    quantised: bool = False  # its products are of 8-bit integers


class Inputs(BaseModel):
    """How a sample becomes the encoder's input."""

    model_config = ConfigDict(frozen=True)

    modality: ModalityName
    image: ImagePreprocessing | None = None
    vector_width: int | None = None
    vector_columns: list[str] = []  # where a sample is several columns
    column_aliases: dict[str, str] = {}  # what some datasets call one of those, and its name
    backbone: Backbone | None = None
    preprocessing: dict[str, Any] = {}  # whatever else the modality keeps, in a form of its own
