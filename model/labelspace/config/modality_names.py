"""The modalities that a project may name. `modalities.register` adds to them."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from labelspace.errors import suggest

TAKES_BACKBONE = {"image": True, "audio": True, "text": True, "vector": False, "table": False}
TAKES_BACKBONE |= {"boxes": True, "spans": True}


def _known(name: str) -> str:
    if name not in TAKES_BACKBONE:
        raise ValueError(f"unknown modality {name!r}. {suggest(name, TAKES_BACKBONE)}")
    return name


def _list_names(schema: dict[str, Any]) -> None:
    schema["enum"] = list(TAKES_BACKBONE)


ModalityName = Annotated[str, AfterValidator(_known), Field(json_schema_extra=_list_names)]
