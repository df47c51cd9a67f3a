"""Embeddings kept on disk, so that no sample passes through one backbone twice."""

import hashlib
import os
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.folders import whole_file


def cache_folder() -> Path:
    """Where exported backbones and embeddings are kept. Anything in it may be deleted."""
    if named := os.environ.get("LABELSPACE_CACHE"):
        return Path(named)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "labelspace"


class EmbeddingCache:
    """One backbone's embeddings by sample hash, in files that never change once written."""

    def __init__(self, digest: str, width: int) -> None:
        self._folder = cache_folder() / "embeddings" / digest[:32]
        self._record = np.dtype([("key", "V16"), ("embedding", "<f4", (width,))])
        self._width = width
        self._index: dict[bytes, tuple[Path, int]] = {}
        self._read: set[Path] = set()

    def fetch(
        self,
        contents: Sequence[bytes],
        compute: Callable[[list[int]], NDArray[np.float32]],
        *,
        keep: bool,
    ) -> NDArray[np.float32]:
        """An embedding for each content; `compute` gets the indices of those not yet known. It
        gives NaN for one that it cannot read, which is not kept: a limit may be raised."""
        keys = [hashlib.blake2b(content, digest_size=16).digest() for content in contents]
        embeddings = np.empty((len(keys), self._width), dtype=np.float32)
        missing = self._fill(keys, embeddings)
        first = list({keys[index]: index for index in reversed(missing)}.values())
        if first:
            embeddings[first] = compute(first)
            source = {keys[index]: index for index in first}
            embeddings[missing] = embeddings[[source[keys[index]] for index in missing]]
            if keep and (sound := [at for at in first if not np.isnan(embeddings[at, 0])]):
                self._write([keys[index] for index in sound], embeddings[sound])
        return embeddings

    def _open(self, path: Path) -> NDArray[Any]:
        records: NDArray[Any] = np.load(path, mmap_mode="r", allow_pickle=False)
        if records.dtype != self._record:
            raise ValueError(path)
        return records

    def _fill(self, keys: list[bytes], embeddings: NDArray[np.float32]) -> list[int]:
        """Copy in what is known; return the rest. A damaged or deleted file is only a miss."""
        for path in sorted(set(self._folder.glob("*.npy")) - self._read):
            self._read.add(path)
            with suppress(OSError, ValueError, EOFError):
                for row, key in enumerate(self._open(path)["key"].tolist()):
                    self._index.setdefault(key, (path, row))
        wanted: dict[Path, list[tuple[int, int]]] = {}
        for index, key in enumerate(keys):
            if place := self._index.get(key):
                wanted.setdefault(place[0], []).append((index, place[1]))
        found = np.zeros(len(keys), dtype=bool)
        for path, pairs in wanted.items():
            indices, rows = np.transpose(pairs)
            with suppress(OSError, ValueError, EOFError):
                embeddings[indices] = self._open(path)["embedding"][rows]
                found[indices] = True
        return [int(index) for index in np.flatnonzero(~found)]

    def _write(self, keys: list[bytes], embeddings: NDArray[np.float32]) -> None:
        records = np.empty(len(keys), dtype=self._record)
        records["key"], records["embedding"] = keys, embeddings
        # A cache that cannot be written costs time, not results.
        with suppress(OSError), whole_file(self._folder / f"{uuid.uuid4().hex}.npy") as partial:
            np.save(partial, records)
