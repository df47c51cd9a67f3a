"""Unpack zip, tar and compressed files. Nothing is ever written outside the target folder."""

import bz2
import gzip
import lzma
import re
import shutil
import stat
import struct
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from errno import EEXIST, EISDIR, ENAMETOOLONG, ENOTDIR
from pathlib import Path
from typing import IO, Any

from labelspace.errors import InputError
from labelspace.formats.base import File
from labelspace.formats.walking import is_clutter
from labelspace.limits import current_limits

_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_DAMAGE = zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, UnicodeError
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1  # flags of a zip member
_BLOCK = 2**20


def is_archive(start: bytes) -> bool:
    """From a file's first 512 bytes. Workbooks and npz files are zip archives too."""
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06", *_COMPRESSED)) or _is_tar(start)


def _is_tar(start: bytes) -> bool:
    return start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise InputError(f"Cannot unpack {name}: {error}. Pack it again as a plain zip.") from None
    except (*_DAMAGE, OSError) as error:
        number = getattr(error, "errno", None)
        if number in (EEXIST, EISDIR, ENOTDIR, ENAMETOOLONG):
            raise InputError(
                f"{name} holds a name twice, or one that is too long: "
                f"{Path(str(getattr(error, 'filename', ''))).name!r:.100}. Rename it."
            ) from None
        if number not in (None, 22):  # the disk's fault, not the archive's
            raise
        raise InputError(f"{name} is damaged or cut short ({error}). Pack it again.") from None


def open_zip(path: Path, name: str) -> zipfile.ZipFile:
    """Open within the limits. The members are counted before their list is loaded."""
    limits, size = current_limits(), path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(0, size - 2**16 - 200))
        tail = file.read()
    if 0 <= (at := tail.rfind(b"PK\x06\x06")) <= len(tail) - 56:
        (members,) = struct.unpack_from("<Q", tail, at + 32)
        if members > limits.archive_members and tail[at + 56 : at + 60] == b"PK\x06\x07":
            raise limits.exceeded("archive_members", f"{name} has {members:,} members")
    with _explained(name):
        archive = zipfile.ZipFile(path)
    try:
        if (members := len(archive.infolist())) > limits.archive_members:
            raise limits.exceeded("archive_members", f"{name} has {members:,} members")
        limits.check_expansion(name, size, sum(info.file_size for info in archive.infolist()))
        if any(info.flag_bits & _ENCRYPTED for info in archive.infolist()):
            raise InputError(f"{name} needs a password. Pack it again without one.")
    except InputError:
        archive.close()
        raise
    return archive


def unpack(path: Path, name: str, target: Path) -> tuple[Path, int]:
    """The folder, or the one file, that `path` holds, and how much clutter was left out."""
    with path.open("rb") as packed, _explained(name):
        start = packed.read(512)
        packed.seek(0)
        if start.startswith(b"PK"):
            return target, _unpack_zip(path, name, target)
        opener = next((f for magic, f in _COMPRESSED.items() if start.startswith(magic)), None)
        plain = opener(packed) if opener else packed
        tar = _is_tar(plain.read(512))
        plain.seek(0)
        metered: Any = _Metered(plain, packed, name)
        if tar:
            return target, _unpack_tar(metered, name, target)
        file = target / (re.sub(r"(?i)\.(gz|gzip|bz2|xz)$", "", path.name) or "data")
        _write(metered, file)
        return file, 0


def zip_members(file: File) -> list[str]:
    """None, unless it is a zip archive."""
    if not file.start.startswith(b"PK\x03\x04"):
        return []
    with open_zip(file.path, file.name) as archive:
        return archive.namelist()


class _Metered:
    """A stream that stops where it has grown past the limits."""

    def __init__(self, plain: IO[bytes], packed: IO[bytes], name: str) -> None:
        self._plain, self._packed, self._name = plain, packed, name
        self._count, self._limits = 0, current_limits()

    def read(self, size: int) -> bytes:
        block = self._plain.read(size)
        self._count += len(block)
        self._limits.check_expansion(self._name, self._packed.tell(), self._count)
        return block


def _parts(member: str, archive: str, *, link: bool) -> list[str]:
    member = unicodedata.normalize("NFC", member).replace("\\", "/")
    parts = [part for part in member.split("/") if part not in ("", ".")]
    if link:
        raise InputError(f"{archive} holds {member!r}, which is a link. Pack the file itself.")
    if ".." in parts or re.match(r"/|[A-Za-z]:", member) or "\0" in member:
        raise InputError(
            f"{archive} holds {member!r:.200}, which points outside it. "
            "Pack it again from inside the dataset's folder."
        )
    if len(parts) > (limits := current_limits()).nesting:
        raise limits.exceeded("nesting", f"{archive} has folders that are nested too deeply")
    return parts


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS and Linux tools write UTF-8 names without saying so."""
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode("utf-8")
    return info.filename


def _unpack_zip(path: Path, name: str, target: Path) -> int:
    ignored = 0
    with open_zip(path, name) as archive:
        for info in archive.infolist():  # refuse before anything is written
            _parts(_zip_name(info), name, link=stat.S_ISLNK(info.external_attr >> 16))
        for info in archive.infolist():
            parts = _parts(_zip_name(info), name, link=False)
            if not parts or info.filename.endswith(("/", "\\")):
                continue
            if any(map(is_clutter, parts)):
                ignored += 1
                continue
            with archive.open(info) as member:
                _write(member, target.joinpath(*parts))
    return ignored


def _unpack_tar(stream: IO[bytes], name: str, target: Path) -> int:
    limits, ignored, size = current_limits(), 0, 0
    with tarfile.open(fileobj=stream, mode="r|", errors="replace") as archive:
        for count, info in enumerate(iter(archive.next, None), 1):
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep every header
            if count > limits.archive_members:
                raise limits.exceeded("archive_members", f"{name} has {count:,} members or more")
            if (size := size + info.size) > limits.archive_bytes:
                raise limits.exceeded("archive_bytes", f"{name} unpacks to {size:,} bytes or more")
            ordinary = info.isdir() or (info.isfile() and not info.issparse())
            parts = _parts(info.name, name, link=not ordinary)
            if any(map(is_clutter, parts)):
                ignored += info.isfile()
            elif parts and (member := archive.extractfile(info)):
                _write(member, target.joinpath(*parts))
    return ignored


def _write(source: IO[bytes], path: Path) -> None:
    try:
        file = path.open("xb")
    except FileNotFoundError:
        path.parent.mkdir(parents=True)
        file = path.open("xb")
    with file:
        shutil.copyfileobj(source, file, _BLOCK)
