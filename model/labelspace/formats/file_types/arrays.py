"""npy and npz files, read a slice at a time. A pickled array is never loaded."""

import math
import shutil
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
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
from labelspace.formats.table import CHUNK_BYTES, Chunk, Table
from labelspace.limits import current_limits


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


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, EOFError, OSError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Save it again.") from None


@dataclass(frozen=True)
class _Array:
    path: Path
    member: str | None  # of an npz
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype[Any]
    offset: int

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize

    def open(self, stack: ExitStack) -> IO[bytes]:
        if self.member is None:
            return stack.enter_context(self.path.open("rb"))
        return stack.enter_context(
            stack.enter_context(zipfile.ZipFile(self.path)).open(self.member)
        )


class _Slices:
    """Reads slices of an array. In order, a compressed one is unpacked only once."""

    def __init__(self, array: _Array, name: str) -> None:
        self._array, self._name = array, name
        self._stack = ExitStack()
        self._file: IO[bytes] | None = None
        self._packed = array.member is not None

    def __del__(self) -> None:
        self._stack.close()

    def __call__(self, start: int, stop: int) -> NDArray[Any]:
        array = self._array
        with _explained(self._name):
            file = self._file = self._file or array.open(self._stack)
            if array.fortran and len(array.shape) > 1:
                return np.ascontiguousarray(self._by_columns(file)[start:stop])
            file.seek(array.offset + start * array.row_bytes)
            data = file.read((stop - start) * array.row_bytes)
            return np.frombuffer(data, array.dtype).reshape(stop - start, *array.shape[1:])

    def _by_columns(self, file: IO[bytes]) -> NDArray[Any]:
        """A row of such an array is spread over the whole file, which is mapped for that reason."""
        array = self._array
        if self._packed:
            self._file = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(file, self._file)
            self._file.flush()
            self._packed = False
        source: Any = self._file
        return np.memmap(source, array.dtype, "r", array.offset, array.shape, "F")


def _header(file: IO[bytes], path: Path, member: str | None, size: int) -> _Array:
    major, _ = npy.read_magic(file)
    read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, fortran, dtype = read(file)
    array = _Array(path, member, shape, fortran, dtype, file.tell())
    if not dtype.hasobject and array.offset + math.prod(shape) * dtype.itemsize > size:
        raise EOFError(f"it is too short for an array of shape {shape}")
    return array


def _read(source: File) -> list[Table]:
    """One table, or one for each split where arrays are named like `x_train` and `x_test`."""
    path, name = source.path, source.name
    arrays: dict[str, _Array] = {}
    with _explained(name), path.open("rb") as file:
        if file.read(2) != b"PK":
            file.seek(0)
            array = _header(file, path, None, path.stat().st_size)
            arrays["image" if holds_images(array.shape) else "vector"] = array
        else:
            with open_zip(path, name) as archive:
                for info in archive.infolist():
                    with archive.open(info) as member:
                        array = _header(member, path, info.filename, info.file_size)
                    arrays[info.filename.removesuffix(".npy")] = array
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
        tables.append(_table(name, group, rows, split))
    for key in (key for key, array in arrays.items() if array not in used):
        why = "it is pickled" if key in pickled else "it does not have one row for each sample"
        tables[0].warn(f"the array {key!r} was left out: {why}.")
    return tables


def _table(name: str, arrays: dict[str, _Array], rows: int, split: str | None) -> Table:
    limits = current_limits()
    for key, array in arrays.items():
        if holds_images(array.shape):
            if (pixels := math.prod(sorted(array.shape[1:])[-2:])) > limits.pixels:
                raise limits.exceeded("pixels", f"{name}: each of {key!r} has {pixels:,} pixels")
            if array.row_bytes > limits.image_bytes:
                raise limits.exceeded("image_bytes", f"{name}: each of {key!r} is too large")
        elif array.row_bytes > limits.row_length:
            raise limits.exceeded("row_length", f"{name}: a row of {key!r} is too long")
    most = max(1, CHUNK_BYTES // sum(array.row_bytes for array in arrays.values()))

    def chunk(read: dict[str, Callable[[int, int], Any]], start: int, stop: int) -> Chunk:
        columns: dict[str, pa.Array] = {}
        pixels: dict[str, Callable[[], Any]] = {}
        for key, array in arrays.items():
            if holds_images(array.shape):
                columns[key] = image_names(key, start, stop)
                pixels[key] = partial(read[key], start, stop)
            elif array.dtype.names:
                records = read[key](start, stop)
                columns |= {field: array_column(records[field]) for field in array.dtype.names}
            else:
                columns[key] = array_column(read[key](start, stop))
        return Chunk(pa.table(columns), range(start + 1, stop + 1), pixels=pixels)

    def chunks(size: int) -> Iterator[Chunk]:
        read: Any = {key: _Slices(array, name) for key, array in arrays.items()}
        for start in range(0, rows, step := min(size, most)):
            yield chunk(read, start, min(start + step, rows))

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
