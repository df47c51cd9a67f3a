"""A merge's probabilities, cut to each row's likeliest labels."""

import json
from collections.abc import Iterable

import numpy as np
import pyarrow as pa


def with_top_probabilities(table: pa.Table, attributes: Iterable[str], count: int) -> pa.Table:
    for name in (f"{each}_probabilities" for each in attributes):
        table = table.set_column(table.column_names.index(name), name, _top(table[name], count))
    return table


def _top(column: pa.ChunkedArray, count: int) -> pa.Array:
    """From a struct with a field for every label, to a map of `count`, the likeliest first.

    The probabilities stay as they were, so what a row's map lacks of 1 is the other labels' share.
    """
    names = pa.array(field.name for field in column.type)
    every = np.column_stack([each.to_numpy() for each in column.flatten()])  # (rows, labels)
    top = np.argsort(-every, axis=1, kind="stable")[:, :count]
    offsets = np.arange(len(top) + 1, dtype=np.int32) * top.shape[1]
    values = np.take_along_axis(every, top, axis=1)
    return pa.MapArray.from_arrays(offsets, names.take(top.ravel()), values.ravel())


def with_maps(table: pa.Table, attributes: Iterable[str]) -> pa.Table:
    """A merge as it was before Parquet, which holds those maps as JSON text."""
    for name in {f"{each}_probabilities" for each in attributes} & set(table.column_names):
        cells = [list(json.loads(cell).items()) for cell in table[name].to_pylist()]
        maps = pa.array(cells, pa.map_(pa.string(), pa.float64()))
        table = table.set_column(table.column_names.index(name), name, maps)
    return table
