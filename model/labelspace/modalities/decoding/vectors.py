"""The one way a vector is read, for fitting and for serving."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from labelspace.formats.columns import as_text, is_list, is_number, python_values, values
from labelspace.formats.numbers import looks_numeric, read_number, read_numbers

Vectors = NDArray[np.float32]


def read_vectors(
    table: pa.Table, columns: Sequence[str], width: int | None, decimal: str
) -> tuple[Vectors, dict[int, str]]:
    """(n, width) from one array column, or from a column per number if `width` is None."""
    if width is not None:
        column = table.column(columns[0]).combine_chunks()
        if is_list(column.type) and is_number(column.type.value_type) and not column.null_count:
            lengths = np.asarray(column.value_lengths())
            if (lengths == width).all():
                flat = column.flatten().to_numpy(zero_copy_only=False)
                return prepare_vectors(flat.reshape(len(column), width), width)
        return prepare_vectors(python_values(column), width)
    matrix = np.stack([read_numbers(table, name, decimal) for name in columns], axis=1)
    vectors, problems = prepare_vectors(matrix, len(columns))
    for row in problems:
        name = columns[int(np.argmin(np.abs(matrix[row]) <= np.finfo(np.float32).max))]
        cell = as_text(values(table.slice(row, 1), name)[0])
        problems[row] = f"column {name!r} holds {cell!r:.40}, which is not a finite number"
        if looks_numeric(cell, units=True) and np.isnan(read_number(cell, decimal)):
            problems[row] += f" with {decimal!r} as the `decimal` mark. Use one mark in the file"
    return vectors, problems


def as_vector(sample: object) -> NDArray[np.float64] | None:
    """A list, an array, or either as text (`[1, 2]`, `1 2`); None if it is no vector."""
    if isinstance(sample, str):
        sample = re.sub(r"[,;\"']", " ", sample.strip("[]() \r\n")).split()
    try:
        vector = np.asarray(sample, np.float64)
    except (ValueError, TypeError, OverflowError):
        return None
    return vector if vector.ndim == 1 and vector.size else None


def prepare_vectors(samples: Any, width: int) -> tuple[Vectors, dict[int, str]]:
    """Finite float32 (n, width), zeros where a sample is unusable, and why by index."""
    problems: dict[int, str] = {}
    numeric = isinstance(samples, np.ndarray) and samples.dtype.kind in "fiub"
    with np.errstate(over="ignore"):
        if numeric and samples.shape[1:] == (width,):
            vectors = np.array(samples, np.float32, order="C")
        else:
            vectors = np.zeros((len(samples), width), np.float32)
            for index, sample in enumerate(samples):
                if (vector := as_vector(sample)) is None:
                    problems[index] = f"expected a list of {width} numbers, not {sample!r:.40}"
                elif len(vector) != width:
                    problems[index] = f"the vector has {len(vector)} numbers, not {width}"
                else:
                    vectors[index] = vector
    for index in np.flatnonzero(~np.isfinite(vectors).all(axis=1)).tolist():
        problems[index] = "the vector holds a missing, infinite or too large number"
        vectors[index] = 0
    return vectors, dict(sorted(problems.items()))
