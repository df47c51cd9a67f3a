"""Importing a space: a zip or a folder, checked against the SHA-256 of every file."""

import shutil
import zipfile
from pathlib import Path, PurePosixPath

from labelspace.errors import InputError
from labelspace.limits import current_limits
from labelspace.outputs.export import SUMS_FILE, digests
from labelspace.space.integrity import check_files
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import EDITS_FILE, FILES, MANIFEST_FILE
from labelspace_service.operations.catalogue.spaces import (
    SpaceSummary,
    add_version,
    check_name,
)
from labelspace_service.operations.rows.projection import warm_up
from labelspace_service.store.changes import Change
from labelspace_service.store.store import Store

_MEMBERS = (MANIFEST_FILE, *FILES, EDITS_FILE, SUMS_FILE)


def import_space(
    store: Store, source: Path, name: str | None = None, called: str | None = None
) -> SpaceSummary:
    """Store an export, or a folder that the library wrote, as the next version of its name.

    Messages say `called` for its path, where that is no business of the caller's.
    """
    shown = Path(called or source)
    with Change(store) as change:
        key, folder = change.folder("spaces")
        if source.is_dir():
            for member in _MEMBERS:
                if (source / member).is_file():
                    shutil.copyfile(source / member, folder / member)
        else:
            _unpack(source, folder, shown)
        if not (folder / MANIFEST_FILE).exists():
            raise InputError(
                f"{shown} is not a space: it has no {MANIFEST_FILE}. "
                "Give what `labelspace space export` wrote."
            )
        _verify(shown, folder, is_packed=not source.is_dir())
        space = FrozenSpace.load(folder)
        check_name(name := name or space.name)
        check_files(space, shown)
        warm_up(space)
        with change.commit() as connection:
            return add_version(connection, key, name, space)


def _unpack(source: Path, folder: Path, shown: Path) -> None:
    """Only a space's own files are taken, and by their last name, so no path can lead outside."""
    try:
        with zipfile.ZipFile(source) as archive:
            named = {PurePosixPath(each.filename).name: each for each in archive.infolist()}
            members = {name: named[name] for name in _MEMBERS if name in named}
            size = sum(member.file_size for member in members.values())
            current_limits().check_expansion(source.name, source.stat().st_size, size)
            for name, member in members.items():
                with archive.open(member) as packed, (folder / name).open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (InputError, OSError):
        raise
    except Exception as error:  # zipfile and its codecs raise many types for damaged data
        raise InputError(f"{shown} is no zip, or is damaged ({error}). Export it again.") from None


def _verify(source: Path, folder: Path, *, is_packed: bool) -> None:
    sums = folder / SUMS_FILE
    if not sums.exists():
        if not is_packed:
            return
        raise InputError(f"{source} has no {SUMS_FILE}. Make it with `labelspace space export`.")
    lines = sums.read_text(errors="replace").splitlines()
    expected = {line[66:]: line[:64] for line in lines}
    sums.unlink()
    found = digests(folder)
    for name in sorted(expected.keys() | found.keys()):
        if expected.get(name) != found.get(name):
            fault = "does not match its hash" if name in found else "is missing"
            raise InputError(f"{name} in {source} {fault}. Copy or export the space again.")
