"""Batches as files, for one worker to hand to another. Arrow streams, so nothing is pickled."""

import json
from dataclasses import astuple, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from labelspace.data.batch import Batch
from labelspace.formats.table import Rejected
from labelspace.modalities.fingerprints import Region, Whole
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
        "ratings": {a: {n: v.tolist() for n, v in own.items()} for a, own in batch.ratings.items()},
        "rejected": list(map(astuple, batch.rejected)),
        "shape": samples.shape if is_array else None,
    }
    if samples is not None and batch.documents:
        cells = _regions_table(samples)
    else:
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
    elif "edges" in cells.column_names:
        samples = _regions(cells)
    elif cells.num_columns:
        samples = cells[0].to_pylist()
    batch = Batch(
        table=table,
        samples=samples,
        labels={name: list(map(tuple, rows)) for name, rows in header["labels"].items()},
        rejected=[Rejected(*row) for row in header["rejected"]],
        lines=header["lines"],
        weights=None if header.get("weights") is None else np.array(header["weights"]),
        ratings={
            attribute: {name: np.array(rows, float, ndmin=2) for name, rows in own.items()}
            for attribute, own in header.get("ratings", {}).items()
        },
        **header["plain"],
    )
    return batch, header["notes"], more


def _regions_table(regions: list[Region]) -> pa.Table:
    """A document stands only with its first region."""
    wholes = [None, *(each.whole for each in regions)]
    contents = [own.content if own and own is not last else None for last, own in pairwise(wholes)]
    return pa.table({"content": contents, "edges": [each.edges for each in regions]})


def _regions(table: pa.Table) -> list[Region]:
    found: list[Region] = []
    for row in table.to_pylist():
        whole = found[-1].whole if row["content"] is None else Whole(row["content"])
        found.append(Region(whole, tuple(row["edges"])))
    return found
