"""Batches as files, for one worker to hand to another. Arrow streams, so nothing is pickled."""

import json
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from labelspace.data.batch import Batch
from labelspace.formats.table import Rejected
from labelspace.space.rows.relabelling import Relabelled

_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


def write_batch(batch: Batch, path: Path) -> None:
    _write(path, batch, {})


def read_batch(path: Path) -> Batch:
    return _read(path)[0]


def write_chunk(chunk: Relabelled, path: Path) -> None:
    counts = {"truncated": chunk.truncated, "dropped": chunk.dropped, "overruled": chunk.overruled}
    _write(path, replace(chunk.batch, samples=None), counts, chunk.added)


def read_chunk(path: Path) -> Relabelled:
    batch, counts, (added,) = _read(path)
    return Relabelled(batch, added, **counts)


def _write(path: Path, batch: Batch, notes: dict[str, int], *more: pa.Table) -> None:
    """A line of JSON, then the user's table, the samples and any more tables."""
    samples = batch.samples
    is_array = isinstance(samples, np.ndarray)
    header = {
        "notes": notes,
        "plain": {name: getattr(batch, name) for name in ("ids", "splits", "names", "file")},
        "lines": list(map(int, batch.lines)),
        "labels": batch.labels,
        "weights": None if batch.weights is None else batch.weights.tolist(),
        "rejected": list(map(astuple, batch.rejected)),
        "shape": samples.shape if is_array else None,
    }
    cells = pa.table({} if samples is None else {"": samples.ravel() if is_array else samples})
    with path.open("wb") as file:
        file.write(json.dumps(header, default=int).encode() + b"\n")
        for table in (batch.table, cells, *more):
            with pa.ipc.new_stream(file, table.schema, options=_COMPRESSED) as stream:
                stream.write_table(table)


def _read(path: Path) -> tuple[Batch, dict[str, int], list[pa.Table]]:
    with path.open("rb") as file:
        header, rest = json.loads(file.readline()), pa.BufferReader(file.read())
    tables = []
    while rest.tell() < rest.size():
        tables.append(pa.ipc.open_stream(rest).read_all())
    table, cells, *more = tables
    samples: Any = None
    if header["shape"]:
        samples = np.array(cells[0].to_numpy()).reshape(header["shape"])
    elif cells.num_columns:
        samples = cells[0].to_pylist()
    batch = Batch(
        table=table,
        samples=samples,
        labels={name: list(map(tuple, rows)) for name, rows in header["labels"].items()},
        rejected=[Rejected(*row) for row in header["rejected"]],
        lines=header["lines"],
        weights=None if header.get("weights") is None else np.array(header["weights"]),
        **header["plain"],
    )
    return batch, header["notes"], more
