"""Checking that a space's files are all there and whole, where no hash can tell."""

from pathlib import Path

from safetensors import safe_open
from tokenizers import Tokenizer

from labelspace.errors import InputError
from labelspace.modalities import modality_named
from labelspace.modalities.inputs import BACKBONE_FILE, TOKENIZER_FILE
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import DECODER_FILE, ENCODER_FILE, FILES, GALLERY_FILE
from labelspace.space.runtime.graphs import Graph


def check_files(space: FrozenSpace, source: Path) -> None:
    """Open each file of the space, which was copied from `source`."""
    inputs, modality = space.manifest.inputs, modality_named(space.modality)
    needed = {ENCODER_FILE, *modality.files(inputs)}
    if inputs.backbone:
        needed.add(BACKBONE_FILE)
    if modality.gives_pixels(inputs):
        needed.add(DECODER_FILE)
    if space.manifest.gallery:
        needed.add(GALLERY_FILE)
    for name in FILES:
        path = space.folder / name
        if not path.exists():
            if name in needed:
                raise InputError(f"{name} in {source} is missing. Copy or export the space again.")
            continue
        try:
            _open(path)
        except Exception as error:  # the three libraries' errors share no base class
            raise InputError(
                f"{name} in {source} is cut short or damaged. Copy or export the space again."
            ) from error


def _open(path: Path) -> None:
    if path.suffix == ".onnx":
        Graph(path, threads=1)._open()
    elif path.suffix == ".safetensors":
        with safe_open(path, "numpy"):  # which checks the file's length against its header
            pass
    elif path.name == TOKENIZER_FILE:
        Tokenizer.from_file(str(path))
