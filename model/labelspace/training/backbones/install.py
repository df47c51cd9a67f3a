"""Putting a backbone's graph into a space, from a cache of exports."""

import hashlib
import importlib
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from labelspace.errors import ConflictError, InputError
from labelspace.folders import new_folder
from labelspace.labels.records import changed
from labelspace.modalities import modality_named
from labelspace.modalities.inputs import (
    BACKBONE_FILE,
    BACKBONE_WEIGHTS_FILE,
    TOKENIZER_FILE,
    Backbone,
)
from labelspace.space.runtime.embedding_cache import cache_folder
from labelspace.training.backbones.hub import locate

_EXPORT_VERSION = 5  # raise it when an export changes, so that cached ones are not reused
_FILES = (BACKBONE_FILE, BACKBONE_WEIGHTS_FILE, TOKENIZER_FILE)


def install_backbone(
    name: str, modality: str, folder: Path, *, prefix: str | None = None, **options: Any
) -> Backbone:
    """Put a frozen backbone's graph in `folder`, exporting it only the first time.

    `prefix` goes before every text. Left out, it is the model's default prompt, if it has one.
    """
    if prefix and not modality_named(modality).reads_words:
        raise InputError("Only a text backbone takes a prefix. Remove `backbone_prefix`.")
    source, options = locate(name), options | ({} if prefix is None else {"prefix": prefix})
    files = sorted(path for path in source.rglob("*") if path.is_file())
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime) for path in files]
    exporter = modality_named(modality).exporter
    key = hashlib.sha256(repr((_EXPORT_VERSION, exporter, options, stamps)).encode())
    cached = cache_folder() / "backbones" / key.hexdigest()[:32]
    if not (cached / "backbone.json").exists():
        # Another fit may export the same backbone at once; the first to finish is kept.
        with suppress(ConflictError), new_folder(cached) as scratch:
            backbone = _export(name, source, modality, scratch, options)
            (scratch / "backbone.json").write_text(backbone.model_dump_json(), encoding="utf-8")
    copy_export(cached, folder)
    return Backbone.model_validate_json((cached / "backbone.json").read_bytes())


def rounded_export(backbone: Backbone, folder: Path) -> tuple[Backbone, Path] | None:
    """The 8-bit copy of the backbone in `folder`, with its place in the cache; None if small."""
    cached = cache_folder() / "backbones" / f"{backbone.digest[:32]}-rounded-{_EXPORT_VERSION}"
    if not cached.exists():
        from labelspace.training.backbones.quantising import quantise  # and so onnx

        with suppress(ConflictError), new_folder(cached) as scratch:
            if quantise(folder, scratch, backbone.max_tokens or 0):
                shutil.copyfile(folder / TOKENIZER_FILE, scratch / TOKENIZER_FILE)
    if not (cached / BACKBONE_FILE).exists():
        return None
    return changed(backbone, digest=_digest(cached), quantised=True), cached


def copy_export(source: Path, folder: Path) -> None:
    for file in _FILES:
        (folder / file).unlink(missing_ok=True)
        if (source / file).exists():
            shutil.copyfile(source / file, folder / file)


def describe(name: str, folder: Path, **sizes: Any) -> Backbone:
    """The manifest's record of the export in `folder`."""
    shown = Path(name).name if Path(name).is_dir() else name
    return Backbone(name=shown, digest=_digest(folder), **sizes)


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in filter(Path.exists, (folder / file for file in _FILES)):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _export(
    name: str, source: Path, modality: str, folder: Path, options: dict[str, Any]
) -> Backbone:
    import torch

    module, function = modality_named(modality).exporter or ("", "")
    export = getattr(importlib.import_module(module), function)
    with torch.random.fork_rng([]):  # a fit must not depend on whether the export was cached
        return describe(name, folder, **export(name, source, folder, **options))
