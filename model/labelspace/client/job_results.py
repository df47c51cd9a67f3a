"""The rows that a job wrote, brought into memory or into a file."""

import csv
import json
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from labelspace.client.connection import Connection
from labelspace.folders import new_folder, scratch_beside
from labelspace.formats.table import Rejected
from labelspace.formats.writing import rejected_path
from labelspace.outputs.records import MergeManifest
from labelspace.outputs.relabelling import Written
from labelspace.outputs.writing import REJECTED_FILE, is_zip, write_manifest_beside
from labelspace.results import Rows, warn

Job = dict[str, Any]
Summary = TypeVar("Summary", bound=Written)


def collect_files(connection: Connection, job: Job, summary: Summary, output: Path) -> Summary:
    """The job is deleted once its files are here."""
    route, rejects = f"jobs/{job['id']}", rejected_path(output)
    connection.download(f"{route}/result", output)
    rejects.unlink(missing_ok=True)  # an earlier run's would mislead
    if summary.rejected:
        connection.download(f"{route}/rejected", rejects)
    connection.request("DELETE", route)
    return summary.moved(output, rejects)


def collect_rows(
    connection: Connection, job: Job, unsent: Sequence[Rejected] = (), index: Any = None
) -> Rows:
    """`unsent` were rejected before the upload."""
    summary = Written.model_validate(job["result"])
    with tempfile.TemporaryDirectory(prefix="labelspace-") as scratch:
        done = collect_files(connection, job, summary, Path(scratch, "rows.parquet"))
        rejected = _read_rejected(Path(done.rejected_file)) if done.rejected_file else []
        rows = Rows(pq.read_table(done.output), _with_unsent(rejected, unsent), index)
    if faulty := len(rows.rejected) - summary.dropped:
        warn([f"{faulty:,} rows were rejected; see `.rejected`. {rows.rejected[0]}"], depth=1)
    return rows


def collect_merge(connection: Connection, job: Job, output: Path, samples: bool) -> MergeManifest:
    """The service has a merge with its `samples` as a zip, with its manifest inside."""
    done = MergeManifest.model_validate(job["result"])
    if samples and not is_zip(output):
        with new_folder(output) as folder, scratch_beside(folder / "zip") as scratch:
            collect_files(connection, job, done, packed := scratch / "merged.zip")
            shutil.unpack_archive(packed, folder)
        return done.moved(output, output / REJECTED_FILE)
    done = collect_files(connection, job, done, output)
    if not samples:
        write_manifest_beside(done)
    return done


def with_maps(table: pa.Table, attributes: Iterable[str]) -> pa.Table:
    """A merge's top probabilities as they were before Parquet, which holds them as JSON text."""
    for name in {f"{each}_probabilities" for each in attributes} & set(table.column_names):
        cells = [list(json.loads(cell).items()) for cell in table[name].to_pylist()]
        maps = pa.array(cells, pa.map_(pa.string(), pa.float64()))
        table = table.set_column(table.column_names.index(name), name, maps)
    return table


def _read_rejected(path: Path) -> list[Rejected]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [
            Rejected(row["file"], int(row["line"]), row["reason"], row["id"], row["content"])
            for row in csv.DictReader(file)
        ]


def _with_unsent(rejected: list[Rejected], unsent: Sequence[Rejected]) -> list[Rejected]:
    """The service counts only the rows that it was sent."""
    if not unsent:
        return rejected
    last = len(unsent) + max((row.line for row in rejected), default=0)
    sent = np.setdiff1d(np.arange(1, last + 1), [row.line for row in unsent])
    moved = [replace(row, line=int(sent[row.line - 1])) for row in rejected]
    return sorted([*moved, *unsent], key=lambda row: row.line)
