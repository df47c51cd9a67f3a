"""A space to hand to others, or as a backup: a zip or a folder, with each file's SHA-256."""

import hashlib
import zipfile
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from labelspace.folders import new_folder, whole_file
from labelspace.labels.records import Example
from labelspace.modalities import modality_named
from labelspace.overwriting import refusal
from labelspace.space.loaded import FrozenSpace, write_manifest
from labelspace.space.manifest import GALLERY_FILE, MANIFEST_FILE

SUMS_FILE = "SHA256SUMS"  # as `sha256sum --check` reads it
CONTENTS_FILE = "CONTENTS.txt"


def export_space(space: FrozenSpace, target: Path, *, whole: bool = False) -> list[str]:
    """Write a zip, if `target` ends so, or else a folder. Returns what it holds of the data.

    Unless it is to be `whole`, it has no sample as text or picture.
    """
    contents = describe_contents(space, whole=whole)

    def write(folder: Path) -> None:
        space.save(folder)
        if not whole:
            (folder / GALLERY_FILE).unlink(missing_ok=True)
            write_manifest(_unquoted(space.manifest).model_copy(update={"gallery": 0}), folder)
        lines = (f"{digest}  {name}\n" for name, digest in digests(folder).items())
        (folder / SUMS_FILE).write_text("".join(lines))
        (folder / CONTENTS_FILE).write_text("".join(f"{each}\n" for each in contents), "utf-8")

    if target.suffix.lower() != ".zip":
        with new_folder(target) as folder:
            write(folder)
        return contents
    if target.is_file() and target.stat().st_size and not _is_export(target):
        raise refusal(target, "not an exported space")
    with whole_file(target) as packed:
        write(folder := packed.with_name("space"))
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(folder.iterdir()):
                # Weights shrink little, and slowly.
                is_text = path.suffix in (".json", ".txt")
                archive.write(path, path.name, None if is_text else zipfile.ZIP_STORED)
    return contents


def describe_contents(space: FrozenSpace, *, whole: bool) -> list[str]:
    modality, inputs = modality_named(space.modality), space.manifest.inputs
    if modality.gives_pixels(inputs):
        numbers = "It holds a network that draws pictures like the fitted ones."
    elif inputs.backbone:
        numbers = (
            f"It holds the embeddings of up to some thousands of fitted {modality.plural}, without "
            "which it cannot place new ones. An embedding shows roughly what its sample is."
        )
    else:
        numbers = (
            f"It holds up to some thousands of fitted {modality.plural} as numbers, without which "
            "it cannot place new ones, and the names, categories and common words of their "
            "columns. Those rows can be read back, so share it only with those who may see them."
        )
    return [
        "This export is whole: it quotes hundreds of rows, and may hold small copies of images."
        if whole
        else "This export holds no sample as text or picture.",
        numbers,
        "It also holds the names of datasets and labels, the rules, the ids and labels of reviewed "
        "rows, and hashes by which a sample that one has can be recognised as a fitted one.",
    ]


def digests(folder: Path) -> dict[str, str]:
    found = {}
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            found[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def _unquoted(value: Any) -> Any:
    """Without the examples, wherever they stand, or the warnings, which may quote a cell."""
    if isinstance(value, list):
        rows = (each for each in value if not isinstance(getattr(each, "example", each), Example))
        return list(map(_unquoted, rows))
    if isinstance(value, BaseModel):
        kept = {key: _unquoted([] if key == "warnings" else each) for key, each in value}
        return value.model_copy(update=kept)
    return value


def _is_export(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {MANIFEST_FILE, SUMS_FILE} <= set(archive.namelist())
    except zipfile.BadZipFile:
        return False
