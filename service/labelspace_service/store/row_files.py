"""A mapping's rows on disk: one Parquet file, with a row group for each chunk.

Its columns are `id`, `split`, `sample` and `outlier`, then `FIELD:ATTRIBUTE`. This is a stored
format: add to it, never change it.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from labelspace.errors import NotFoundError
from labelspace.space.rows.relabelling import Relabelled

_FILE = "rows.parquet"


class RowFileWriter(ExitStack):
    def __init__(self, folder: Path, axes: Mapping[str, int], prefix: str = "") -> None:
        super().__init__()
        self.rows = 0
        self._path, self._axes, self._prefix = folder / _FILE, axes, prefix
        self._writer: Any = None

    def add(self, chunk: Relabelled) -> None:
        batch = chunk.batch
        added = {
            name.removeprefix(self._prefix): chunk.added[name] for name in chunk.added.column_names
        }
        columns = {
            "id": pa.array(batch.ids, pa.string()),
            "split": pa.array(batch.splits, pa.string()),
            "sample": pa.array(batch.names, pa.string()),
            "outlier": added["outlier"],
        }
        for attribute, axes in self._axes.items():
            if f"{attribute}_source" not in added:
                continue
            for field, suffix in (("coordinates", ""), ("sd", "_sd")):
                parts = [added[f"{attribute}_{axis}{suffix}"].to_numpy() for axis in range(axes)]
                flat = pa.array(np.column_stack(parts).ravel())  # NaN where a row has no place
                columns[f"{field}:{attribute}"] = pa.FixedSizeListArray.from_arrays(flat, axes)
            columns[f"source:{attribute}"] = added[f"{attribute}_source"]
            if attribute in batch.labels:
                columns[f"labels:{attribute}"] = _lists(batch.labels[attribute])
        table = pa.table(columns)
        if self._writer is None:
            repeating = [name for name in columns if name.startswith(("split", "source:"))]
            self._writer = self.enter_context(
                pq.ParquetWriter(
                    self._path, table.schema, use_dictionary=repeating, write_statistics=False
                )
            )
        if table.num_rows:
            self._writer.write_table(table)
        self.rows += table.num_rows


def _lists(rows: list[tuple[str, ...]]) -> pa.Array:
    """Few rows differ, and converting each of them costs more than the rest of the file."""
    distinct = {row: index for index, row in enumerate(dict.fromkeys(rows))}
    positions = np.fromiter(map(distinct.__getitem__, rows), np.intp, len(rows))
    return pa.array(list(distinct), pa.list_(pa.string())).take(positions)


def read_rows(folder: Path, wanted: NDArray[np.intp], fields: tuple[str, ...] = ()) -> pa.Table:
    """The rows at the ascending positions `wanted`, reading only the groups that hold them."""

    def parts(file: Any, columns: list[str]) -> Iterator[pa.Table]:
        yield file.schema_arrow.empty_table().select(columns)
        start = 0
        for group in range(file.num_row_groups):
            end = start + file.metadata.row_group(group).num_rows
            if len(inside := wanted[slice(*np.searchsorted(wanted, [start, end]))]):
                yield file.read_row_group(group, columns, use_threads=False).take(inside - start)
            start = end

    try:
        with pq.ParquetFile(folder / _FILE) as file:
            names = file.schema_arrow.names
            columns = [name for name in names if not fields or name.partition(":")[0] in fields]
            return pa.concat_tables(parts(file, columns))
    except FileNotFoundError:
        raise NotFoundError("The mapping's rows are gone. Relabel the dataset again.") from None
