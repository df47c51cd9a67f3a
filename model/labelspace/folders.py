"""Files and folders that appear whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from labelspace.errors import ConflictError, InputError


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A hidden, empty folder beside `path`, in which to write what is then moved there.

    It is locked for as long as it exists. So one that is not locked was left by a killed process,
    and is removed by the next to write in the same place.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    for other in list(path.parent.glob(".labelspace-*.partial")):
        with suppress(OSError), _owning(other):  # a lock that is held raises TimeoutError
            pass
    scratch = path.parent / f".labelspace-{secrets.token_hex(6)}.partial"
    with _owning(scratch):
        scratch.mkdir()
        yield scratch


@contextmanager
def _owning(scratch: Path) -> Iterator[None]:
    """Hold the lock of `scratch`, and remove both afterwards."""
    lock = scratch.with_suffix(".lock")
    held = FileLock(lock, blocking=False, thread_local=False)
    held.acquire()
    try:
        yield
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        held.release()
        with suppress(OSError):
            lock.unlink()


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield where to write a file, which replaces `path` if the block ends without an error.

    It has the same ending as `path`, in an empty folder that may be used for more.
    """
    with scratch_beside(path) as scratch:
        yield (partial := scratch / f"whole{path.suffix}")
        partial.replace(path)


def write_whole(path: Path, content: bytes) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(content)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `folder` if the block ends without an error."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ConflictError(f"{folder} already exists. Name a new or empty folder.")
    folder = folder.resolve()
    with ExitStack() as held:
        try:
            scratch = held.enter_context(scratch_beside(folder))
        except OSError as error:
            raise InputError(f"Cannot create {folder}: {error.strerror}. Name another.") from error
        yield scratch
        if folder.exists():  # kept, not replaced: it may be someone's working directory
            for entry in list(scratch.iterdir()):
                entry.rename(folder / entry.name)
        else:
            scratch.rename(folder)
