"""The modalities by name."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, Field

from labelspace.errors import InputError, suggest

if TYPE_CHECKING:
    from labelspace.modalities.base import Modality

MODALITIES: dict[str, "Modality"] = {}


def register(modality: "Modality") -> None:
    MODALITIES[modality.name] = modality


def modality_named(name: str) -> "Modality":
    if name not in MODALITIES:
        raise InputError(f"There is no modality {name!r}. {suggest(name, MODALITIES)}")
    return MODALITIES[name]


def modality_of_file(name: str) -> "Modality | None":
    """That of a file which is one sample, such as a picture, by the end of its name."""
    name = name.rstrip().lower()
    for each in MODALITIES.values():
        if name.endswith(each.suffixes):
            return each
    return None


def _known(name: str) -> str:
    if name not in MODALITIES:
        raise ValueError(f"unknown modality {name!r}. {suggest(name, MODALITIES)}")
    return name


def _list_names(schema: dict[str, Any]) -> None:
    schema["enum"] = list(MODALITIES)


ModalityName = Annotated[str, AfterValidator(_known), Field(json_schema_extra=_list_names)]
