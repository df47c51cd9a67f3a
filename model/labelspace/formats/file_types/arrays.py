"""npy and npz files, read a slice at a time. A pickled array is never loaded."""

import math
import shutil
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from tokenize import TokenError
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from labelspace.errors import InputError
from labelspace.formats.archives import open_zip, zip_members
from labelspace.formats.base import File, Format
from labelspace.formats.columns import split_in
from labelspace.formats.table import CHUNK_BYTES, Chunk, Table, in_slices
from labelspace.limits import current_limits

_DAMAGE = ValueError, EOFError, OSError, TokenError, zipfile.BadZipFile, zlib.error


def holds_images(shape: tuple[int, ...]) -> bool:
    return len(shape) > 2


def image_names(column: str, start: int, stop: int) -> pa.Array:
    return pa.array([f"{column}[{row}]" for row in range(start, stop)], pa.string())


def array_column(rows: NDArray[Any]) -> pa.Array:
    """(n,) as values and (n, width) as lists."""
    if rows.dtype.kind not in "fiubUSM" or rows.ndim not in (1, 2) or 0 in rows.shape[1:]:
        raise InputError(
            f"An array of shape {rows.shape} and type {rows.dtype} is no column. "
            "Give numbers or texts, one row for each sample."
        )
    flat = rows.reshape(-1)
    if flat.dtype.kind == "S":
        flat = np.char.decode(flat, errors="replace")
    elif flat.dtype.kind == "f" and flat.itemsize not in (4, 8):
        flat = flat.astype(np.float32 if flat.itemsize < 4 else np.float64)
    cells = pa.array(flat.astype(flat.dtype.newbyteorder("="), copy=False))
    if rows.ndim == 1 or rows.shape[1] == 1:
        return cells
    return pa.FixedSizeListArray.from_arrays(cells, rows.shape[1])


@dataclass(frozen=True)
class _Array:
    member: str | None  # of an npz
    shape: tuple[int, ...]
    by_columns: bool  # in Fortran's order, in which a row is spread over the whole file
    dtype: np.dtype[Any]
    offset: int

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize


class _Slices:
    """Reads slices of an array. In order, a compressed one is unpacked only once."""

    def __init__(self, file: File, array: _Array) -> None:
        self._file, self._array, self._stack = file, array, ExitStack()

    def __del__(self) -> None:
        self._stack.close()

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        array, count = self._array, rows.stop - rows.start
        with self._file.damaged_if(*_DAMAGE):
            if array.by_columns:
                mapped = np.memmap(self._opened, array.dtype, "r", array.offset, array.shape, "F")
                return np.ascontiguousarray(mapped[rows])
            self._opened.seek(array.offset + rows.start * array.row_bytes)
            data = self._opened.read(count * array.row_bytes)
            return np.frombuffer(data, array.dtype).reshape(count, *array.shape[1:])

    @cached_property
    def _opened(self) -> Any:
        path, array, held = self._file.path, self._array, self._stack.enter_context
        if array.member is None:
            return held(path.open("rb"))
        member = held(held(zipfile.ZipFile(path)).open(array.member))
        if not array.by_columns:
            return member
        unpacked = held(tempfile.TemporaryFile())  # noqa: SIM115 (only a real file can be mapped)
        shutil.copyfileobj(member, unpacked)
        unpacked.flush()
        return unpacked


def _header(opened: IO[bytes], member: str | None, size: int) -> _Array:
    major, _ = npy.read_magic(opened)
    read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, fortran, dtype = read(opened)
    if not dtype.hasobject and opened.tell() + math.prod(shape) * dtype.itemsize > size:
        raise EOFError(f"it is too short for an array of shape {shape}")
    return _Array(member, shape, fortran and len(shape) > 1, dtype, opened.tell())


def _read(file: File) -> list[Table]:
    """One table, or one for each split where arrays are named like `x_train` and `x_test`."""
    path, name = file.path, file.name
    arrays: dict[str, _Array] = {}
    with file.damaged_if(*_DAMAGE):
        if file.start.startswith(b"PK"):
            with open_zip(path, name) as archive:
                for info in archive.infolist():
                    with archive.open(info) as member:
                        array = _header(member, info.filename, info.file_size)
                    arrays[info.filename.removesuffix(".npy")] = array
        else:
            with path.open("rb") as opened:
                array = _header(opened, None, path.stat().st_size)
            arrays["image" if holds_images(array.shape) else "vector"] = array
    pickled = [key for key, array in arrays.items() if array.dtype.hasobject]
    usable = {key: a for key, a in arrays.items() if key not in pickled and a.shape and a.row_bytes}
    if not usable:
        reason = "Python objects, which only pickle can load" if pickled else "no rows"
        raise InputError(f"{name} holds {reason}. Save arrays of numbers or of str instead.")
    groups: dict[str | None, dict[str, _Array]] = {}
    by_split = len({split_in(key) for key in usable} - {None}) > 1
    for key, array in usable.items():
        if not by_split:
            groups.setdefault(None, {})[key] = array
        elif split := split_in(key):
            column = "_".join(word for word in key.split("_") if not split_in(word)) or "data"
            groups.setdefault(split, {})[column] = array
    tables, used = [], set()
    for split, group in groups.items():
        weights: Counter[int] = Counter()
        for array in group.values():
            weights[array.shape[0]] += array.shape[0] * array.row_bytes
        rows = weights.most_common(1)[0][0]
        group = {key: array for key, array in group.items() if array.shape[0] == rows}
        used |= set(group.values())
        tables.append(_table(file, group, rows, split))
    for key in (key for key, array in arrays.items() if array not in used):
        why = "it is pickled" if key in pickled else "it does not have one row for each sample"
        tables[0].warn(f"the array {key!r} was left out: {why}.")
    return tables


def _table(file: File, arrays: dict[str, _Array], rows: int, split: str | None) -> Table:
    name, limits = file.name, current_limits()
    for key, array in arrays.items():
        if holds_images(array.shape):
            if (pixels := math.prod(sorted(array.shape[1:])[-2:])) > limits.pixels:
                raise limits.exceeded("pixels", f"{name}: each of {key!r} has {pixels:,} pixels")
            if array.row_bytes > limits.image_bytes:
                raise limits.exceeded("image_bytes", f"{name}: each of {key!r} is too large")
        elif array.row_bytes > limits.row_length:
            raise limits.exceeded("row_length", f"{name}: a row of {key!r} is too long")
    most = max(1, CHUNK_BYTES // sum(array.row_bytes for array in arrays.values()))

    def take(read: dict[str, _Slices], part: slice) -> pa.Table:
        columns: dict[str, pa.Array] = {}
        for key, array in arrays.items():
            if holds_images(array.shape):
                columns[key] = image_names(key, part.start, part.stop)
            elif array.dtype.names:
                records = read[key][part]
                columns |= {field: array_column(records[field]) for field in array.dtype.names}
            else:
                columns[key] = array_column(read[key][part])
        return pa.table(columns)

    def chunks(size: int) -> Iterator[Chunk]:
        read = {key: _Slices(file, array) for key, array in arrays.items()}
        pixels = {key: read[key] for key, array in arrays.items() if holds_images(array.shape)}
        return in_slices(partial(take, read), rows, pixels, min(size, most))

    if not rows:
        raise InputError(f"{name} has no rows. Name a file with rows.")
    kind = "npz" if any(array.member for array in arrays.values()) else "npy"
    schema = next(chunks(1)).table.schema
    return Table(name, schema, chunks, {"format": kind}, rows=rows, split=split, typed=True)


def _is_npz(file: File) -> bool:
    members = [] if file.path.suffix.lower() == ".zip" else zip_members(file)
    return bool(members) and all(member.endswith(".npy") for member in members)


FORMATS = [
    Format("npy", (".npy",), _read, lambda file: file.start.startswith(npy.MAGIC_PREFIX)),
    Format("npz", (".npz",), _read, _is_npz),
]
