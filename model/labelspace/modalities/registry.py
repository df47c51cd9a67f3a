"""The modalities by name."""

from labelspace.config.modality_names import TAKES_BACKBONE
from labelspace.errors import InputError, suggest
from labelspace.modalities.base import Modality
from labelspace.modalities.sample_files import has_suffix

MODALITIES: dict[str, Modality] = {}


def register(modality: Modality) -> None:
    MODALITIES[modality.name] = modality
    TAKES_BACKBONE[modality.name] = bool(modality.exporter)


def modality_named(name: str) -> Modality:
    if name not in MODALITIES:
        raise InputError(f"There is no modality {name!r}. {suggest(name, MODALITIES)}")
    return MODALITIES[name]


def modality_of_file(name: str) -> Modality | None:
    """That of a file which is one sample, such as a picture, by the end of its name."""
    return next((each for each in MODALITIES.values() if has_suffix(name, each.suffixes)), None)
