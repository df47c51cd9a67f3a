"""Checking that a space's files are all there and whole, where no hash can tell."""

from pathlib import Path

from labelspace.errors import InputError
from labelspace.space.frozen import FrozenSpace
from labelspace.space.manifest import (
    BACKBONE_FILE,
    DECODER_FILE,
    ENCODER_FILE,
    FILES,
    TOKENIZER_FILE,
)
from labelspace.space.runtime import Graph


def check_files(space: FrozenSpace, source: Path) -> None:
    """Open each file of the space, which was copied from `source`."""
    needed = {ENCODER_FILE}
    if space.manifest.inputs.backbone:
        needed |= {BACKBONE_FILE, TOKENIZER_FILE} if space.modality == "text" else {BACKBONE_FILE}
    elif space.modality == "image":
        needed.add(DECODER_FILE)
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
        from safetensors import safe_open

        with safe_open(path, "numpy"):  # which checks the file's length against its header
            pass
    elif path.name == TOKENIZER_FILE:
        from tokenizers import Tokenizer

        Tokenizer.from_file(str(path))
