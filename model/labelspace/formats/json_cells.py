"""Values as strict JSON, for any output that holds a list or a map."""

import json
import math
from typing import Any

import pyarrow as pa

from labelspace.formats.columns import as_text, is_list, python_values

_ENCODE = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=as_text).encode


def json_values(column: pa.ChunkedArray) -> list[Any]:
    """With float32 as its shortest decimal: 0.1, not 0.10000000149."""
    if column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())
    elif is_list(column.type) and column.type.value_type == pa.float32():
        column = column.cast(pa.list_(pa.string())).cast(pa.list_(pa.float64()))
    return python_values(column)


def as_json(value: object) -> str:
    try:
        return _ENCODE(value)
    except ValueError:
        return _ENCODE(_finite(value))


def _finite(value: object) -> object:
    """JSON has no NaN or infinity: they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
