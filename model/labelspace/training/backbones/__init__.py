"""Pretrained encoders, from Hugging Face or a folder, turned into ONNX graphs.

Importing this, and using an export that is in the cache, loads neither torch nor transformers.
"""

from labelspace.modalities.text import Texts
from labelspace.training.backbones.hub import locate
from labelspace.training.backbones.install import install_backbone

__all__ = ["DEFAULT_TEXT_BACKBONE", "install_backbone", "locate"]

DEFAULT_TEXT_BACKBONE = Texts.default_backbone
