"""Data that is already in memory: frames, Arrow tables, Hugging Face datasets, arrays and lists."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image

from labelspace.errors import InputError
from labelspace.formats.arrow_schemas import class_names, plain_schema
from labelspace.formats.columns import as_text
from labelspace.formats.file_types.arrays import array_column, holds_images, image_names
from labelspace.formats.table import Table, in_slices
from labelspace.modalities.decoding.sounds import is_decoder


def memory_table(data: Any) -> Table:
    if hasattr(data, "features") and hasattr(data, "with_format"):
        return _hugging_face(data)
    pixels: dict[str, Any] = {}
    if isinstance(data, pa.Table):
        table = data
    elif hasattr(data, "__arrow_c_stream__") and not hasattr(data, "iloc"):
        table = pa.table(data)
    else:
        arrays = {}
        for name, cells in _columns(data).items():
            if _are_media(cells):
                pixels[name], arrays[name] = cells, image_names(name, 0, len(cells))
            else:
                arrays[name] = _arrow(cells)
        lengths = {name: len(cells) for name, cells in arrays.items()}
        if len(set(lengths.values())) > 1:
            raise InputError(f"The columns differ in length: {lengths}. Give one value a row.")
        table = pa.table(arrays)
    if len(set(table.column_names)) < table.num_columns:
        raise InputError(f"Two of the columns {table.column_names} share a name. Rename one.")
    plain = table.cast(plain_schema(table.schema))
    found = _table(table.schema, lambda rows: plain[rows], len(plain), pixels)
    found.sample = "sample" if table.column_names == ["sample"] else None
    return found


def _hugging_face(data: Any) -> Table:
    """Read in slices, since such a dataset is mapped from disk and may be shuffled or filtered."""
    if not hasattr(data, "__len__"):
        raise InputError("A streaming dataset can be read only once. Save it as Parquet first.")
    arrow, original = data.with_format("arrow"), data.features.arrow_schema
    schema = plain_schema(original)
    return _table(original, lambda rows: arrow[rows].cast(schema), len(data), {})


def _table(
    original: pa.Schema, take: Callable[[slice], pa.Table], count: int, pixels: Mapping[str, Any]
) -> Table:
    chunks = partial(in_slices, take, count, pixels)
    table = Table("The data", plain_schema(original), chunks, {"format": "memory"}, rows=count)
    table.folder, table.label_names = Path.cwd(), class_names(original)
    return table


def _columns(data: Any) -> dict[str, Any]:
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        if any(data.index.names) and not set(data.index.names) & set(data.columns):
            data = data.reset_index()
        if not data.columns.is_unique:
            raise InputError(f"Two of the columns {list(data.columns)} share a name. Rename one.")
        return {str(name): _from_series(data[name]) for name in data.columns}
    if isinstance(data, Mapping):
        return {str(name): _from_series(cells) for name, cells in data.items()}
    if hasattr(data, "iloc") or hasattr(data, "__array__"):
        return {"sample": _from_series(data)}
    if not isinstance(data, Sequence) or isinstance(data, bytes):
        raise InputError(
            f"Cannot read a {type(data).__name__}. Give a path, a frame, an array or a list."
        )
    if data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return {str(name): [row.get(name) for row in data] for name in names}
    return {"sample": data}


def _from_series(cells: Any) -> Any:
    if hasattr(cells, "iloc"):
        if getattr(getattr(cells.dtype, "categories", cells).dtype, "closed", None):  # pandas.cut
            return [str(cell) if cell == cell else None for cell in cells]
        return cells.tolist() if cells.dtype == object else pa.array(cells)
    if isinstance(cells, str | bytes) or not hasattr(cells, "__len__"):
        raise InputError(f"Expected a column of values, not {cells!r:.60}. Give a list.")
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return cells
    if hasattr(cells, "__array__"):
        array = np.asarray(cells)
        return array.tolist() if array.dtype == object else array
    return list(cells)


def _are_media(cells: Any) -> bool:
    if isinstance(cells, np.ndarray):
        return holds_images(cells.shape)
    return isinstance(cells, Sequence) and any(
        isinstance(cell, Image.Image) or is_decoder(cell) or getattr(cell, "ndim", 0) > 1
        for cell in cells[:100]
    )


def _arrow(cells: Any) -> Any:
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return cells
    if isinstance(cells, np.ndarray):
        return array_column(cells)
    cells = [str(cell) if isinstance(cell, Path) else cell for cell in cells]
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):  # of several types
        texts = (None if cell is None else as_text(cell) for cell in cells)
        return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())
