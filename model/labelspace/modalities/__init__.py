"""All that differs between kinds of sample. Nothing outside this package tests a modality's name.

To add one, subclass `Modality` in a module of its own, and `register` it.
"""

from labelspace.modalities.audio import Sounds
from labelspace.modalities.base import Modality
from labelspace.modalities.image import Images
from labelspace.modalities.regions.boxes import Boxes
from labelspace.modalities.regions.spans import Spans
from labelspace.modalities.registry import MODALITIES, modality_named, modality_of_file, register
from labelspace.modalities.table import Tables
from labelspace.modalities.text import Texts
from labelspace.modalities.vector import Vectors

__all__ = ["MODALITIES", "Modality", "modality_named", "modality_of_file", "register"]

# In the order in which a table's columns are tried as the sample.
for _each in (Images(), Sounds(), Texts(), Vectors(), Tables(), Boxes(), Spans()):
    register(_each)
