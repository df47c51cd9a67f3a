"""An array that is gathered in pieces, and lives on disk once it is large."""

import mmap
import tempfile
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_AT_ONCE = 1024  # rows
_LARGEST_COPY = 2**26  # bytes


class _OnDisk(np.memmap[Any, Any]):
    """Gives rows as copies, and lets go of their pages, which would count as memory in use."""

    def __getitem__(self, index: Any) -> Any:
        plain, pages = self.view(np.ndarray), self.base
        if isinstance(index, slice) and plain[index].nbytes < _LARGEST_COPY:
            index = np.arange(*index.indices(len(self)))
        if not (isinstance(index, np.ndarray) and index.ndim == 1 and isinstance(pages, mmap.mmap)):
            return plain[index]
        rows = np.flatnonzero(index) if index.dtype == bool else index
        found = np.empty((len(rows), *self.shape[1:]), self.dtype)
        for part in np.array_split(np.argsort(rows), len(rows) // _AT_ONCE + 1):
            found[part] = plain[rows[part]]
            if len(rows) >= _AT_ONCE and hasattr(mmap, "MADV_DONTNEED"):
                pages.madvise(mmap.MADV_DONTNEED)
        return found


class ArrayCache:
    """`append` pieces of one row shape and type, then `finish`. The result outlives the cache."""

    def __init__(self, memory_bytes: int = 256 * 2**20) -> None:
        self._memory_bytes = memory_bytes
        self._file = tempfile.SpooledTemporaryFile(memory_bytes, prefix="labelspace-")  # noqa: SIM115
        self._empty: NDArray[Any] | None = None
        self._rows = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return self._rows

    def append(self, rows: NDArray[Any]) -> None:
        if self._empty is None:
            self._empty = rows[:0].copy()
        if rows.shape[1:] != self._empty.shape[1:]:
            raise ValueError(f"Rows of shape {rows.shape[1:]} follow {self._empty.shape[1:]}.")
        self._file.write(np.asarray(rows, self._empty.dtype).tobytes())
        self._rows += len(rows)

    def finish(self) -> NDArray[Any]:
        """All rows: in memory when they are few, else mapped from a file that has no name."""
        if self._empty is None:
            return np.empty(0, np.float32)
        shape = self._rows, *self._empty.shape[1:]
        if self._file.tell() > self._memory_bytes:
            self._file.flush()
            return _OnDisk(self._file, self._empty.dtype, "r+", shape=shape)
        whole = np.empty(shape, self._empty.dtype)
        self._file.seek(0)
        self._file.readinto(whole.reshape(-1).view(np.uint8).data)
        return whole
