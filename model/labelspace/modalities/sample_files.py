"""Find the files that a table lists, and those beside them that it does not."""

import hashlib
import os
import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from labelspace.errors import InputError
from labelspace.formats.walking import Walk, is_clutter
from labelspace.limits import Limits
from labelspace.modalities.decoding.files import read_file

_DRIVE = re.compile(r"[A-Za-z]:/")


def has_suffix(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.rstrip().lower().endswith(suffixes)


def linked_name(cell: str) -> str:
    """Under which name a saved dataset keeps an image from outside its own folder."""
    return hashlib.blake2b(cell.encode(errors="replace"), digest_size=16).hexdigest()


@dataclass
class SampleFiles:
    """Turns a table's cells into files. Nothing outside `root`, if there is one, is touched."""

    noun: str
    suffixes: tuple[str, ...]
    base: Path
    root: Path | None = None
    linked: Path | None = None
    suffix: str = ""  # for tables that list names without one

    def __post_init__(self) -> None:
        self._prefix = f"{self.base}/"
        self._inside = f"{self.root.resolve()}/" if self.root else ""
        self._real = lru_cache(256)(os.path.realpath)
        self._listing = lru_cache(8)(_loose_names)

    def path(self, cell: str) -> str:
        """Where the file is. Raises InputError if it is missing or out of bounds."""
        if self.linked and (copy := self.linked / linked_name(cell)).is_file():
            return str(copy)
        name = cell.replace("\\", "/")
        if not name.strip() or "\0" in name:
            raise InputError(f"the row names no {self.noun} file")
        if "://" in name:
            raise InputError(
                f"{cell!r:.200} is an address. Download the {self.noun}, and name its file"
            )
        path = (name if name[0] == "/" else self._prefix + name) + self.suffix
        if os.path.isfile(found := self._checked(path, cell)):  # noqa: PTH113 (pathlib is slow)
            return found
        if cell != cell.strip():
            return self.path(cell.strip())
        if (loose := self._spelled_otherwise(name + self.suffix, cell)) is not None:
            return loose
        advice = ". Give paths relative to the table" if _DRIVE.match(name) else ""
        raise InputError(f"the {self.noun} file {cell!r:.200} is missing{advice}")

    def read(self, cell: str, limits: Limits) -> tuple[str, bytes]:
        path = self.path(cell)
        return path, read_file(path, limits, cell)

    def count_found(self, cells: Iterable[str]) -> int:
        count = 0
        for cell in cells:
            with suppress(InputError):
                count += bool(self.path(cell))
        return count

    def _checked(self, path: str, cell: str) -> str:
        if not self._inside:
            return path
        folder, _, name = path.rpartition("/")
        path = f"{self._real(folder or '/')}/{name}"
        if not path.startswith(self._inside) or os.path.islink(path):  # noqa: PTH114
            raise InputError(f"{cell!r:.200} lies outside the dataset. Use a path inside it")
        return path

    def _spelled_otherwise(self, name: str, cell: str) -> str | None:
        """Windows and macOS ignore case and Unicode form, so their tables may differ in both."""
        path = self._prefix.rstrip("/")
        for part in name.split("/") if name[0] != "/" and ".." not in name.split("/") else ():
            if part not in ("", "."):
                if (actual := self._listing(path).get(_loose(part))) is None:
                    return None
                path = self._checked(f"{path}/{actual}", cell)
        return path if Path(path).is_file() else None


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _loose_names(folder: str) -> dict[str, str | None]:
    names: dict[str, str | None] = {}
    try:
        for name in os.listdir(folder):  # noqa: PTH208
            names[_loose(name)] = None if _loose(name) in names else name
    except OSError:
        return {}
    return names


def locate_files(cells: Sequence[str], beside: SampleFiles, stem: str) -> SampleFiles:
    """The table's own folder, or else the one beside it that holds what `cells` list."""
    cells = [cell for cell in cells if cell.strip()][:20]
    folder, root = beside.base, beside.root
    if not cells or beside.count_found(cells) or not folder.is_dir():
        return beside
    inner = sorted(path for path in islice(folder.iterdir(), 2000) if path.is_dir())[:50]
    bases = [folder / stem, folder / "images" / stem, folder, *inner, folder.parent]
    suffixed = any(has_suffix(cell, beside.suffixes) for cell in cells)
    suffixes = [""] if suffixed else ["", *beside.suffixes]
    trials, counts = list[SampleFiles](), list[int]()
    # COCO keeps `annotations/instances_val2017.json` beside `val2017/` or `images/val2017/`.
    above, split = folder.parent, stem.rpartition("_")[2]
    for among in (bases, [above / split, above / "images" / split], [above / "images"]):
        if not any(counts):
            trials = [
                replace(beside, base=base, suffix=suffix)
                for base in dict.fromkeys(among)
                if base.is_dir() and (not root or base.resolve().is_relative_to(root.resolve()))
                for suffix in suffixes
            ]
            counts = [trial.count_found(cells) for trial in trials]
    best = [trial for trial, count in zip(trials, counts, strict=True) if 0 < count == max(counts)]
    if len(best) > 1 and best[0].base.name != stem and best[0].base != best[1].base:
        raise InputError(
            f"{cells[0]!r} is both in {best[0].base.name}/ and in {best[1].base.name}/. "
            "Name the folder that is meant with `images`."
        )
    return best[0] if best else beside


class Listed:
    """Remembers the files that were read, at eight bytes each, to name those that were not."""

    def __init__(self, suffixes: tuple[str, ...]) -> None:
        self._suffixes = suffixes
        self._hashes = array("q")
        self._folders: dict[str, str] = {}

    def add(self, path: str) -> None:
        folder, _, name = path.rpartition("/")
        if (real := self._folders.get(folder)) is None:
            real = self._folders[folder] = os.path.realpath(folder)
        self._hashes.append(hash(f"{real}/{name}"))

    def others(self, roots: Iterable[Path]) -> Iterator[str]:
        """Samples below `roots`, or beside a listed one, that no row lists."""
        known = np.unique(np.frombuffer(self._hashes, np.int64))
        files = self._files([root.resolve() for root in roots])
        paths = (path for path in files if has_suffix(path, self._suffixes))
        while len(known) and (some := list(islice(paths, 10_000))):
            hashes = np.array([hash(path) for path in some])
            nearest = known[np.searchsorted(known, hashes).clip(max=len(known) - 1)]
            yield from (some[at] for at in np.flatnonzero(nearest != hashes))

    def _files(self, roots: list[Path]) -> Iterator[str]:
        for root in dict.fromkeys(roots):
            yield from (f"{root}/{name}" for name in Walk(root).files())
        for folder in dict.fromkeys(self._folders.values()):
            if not any(map(Path(folder).is_relative_to, roots)) and os.access(folder, os.R_OK):
                with os.scandir(folder) as entries:
                    yield from (entry.path for entry in entries if not is_clutter(entry.name))
