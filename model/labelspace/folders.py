"""Folders that appear whole or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labelspace.errors import ConflictError, InputError


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `folder` if the block ends without an error."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ConflictError(f"{folder} already exists. Name a new or empty folder.")
    folder = folder.resolve()
    scratch = folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        scratch.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot create {folder}: {error.strerror}. Name another.") from error
    try:
        yield scratch
        if folder.exists():  # kept, not replaced: it may be someone's working directory
            for entry in list(scratch.iterdir()):
                entry.rename(folder / entry.name)
        else:
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
