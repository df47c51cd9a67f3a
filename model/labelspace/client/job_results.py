"""The rows that a job wrote, brought into memory or into a file."""

import csv
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow.parquet as pq

from labelspace.client.connection import Connection
from labelspace.folders import new_folder, scratch_beside
from labelspace.formats.table import Rejected
from labelspace.formats.writing import rejected_path
from labelspace.outputs.records import MergeManifest
from labelspace.outputs.relabelling import Written
from labelspace.outputs.writing import REJECTED_FILE, at, is_zip, write_manifest_beside
from labelspace.results import Rows, warn

Summary = TypeVar("Summary", bound=Written)


def collect(
    connection: Connection,
    job: dict[str, Any],
    output: str | Path | None,
    kind: type[Summary],
    unsent: Sequence[Rejected] = (),
    index: Any = None,
) -> Rows | Summary:
    """The job is deleted once its files are here. `unsent` were rejected before the upload."""
    summary, route = kind.model_validate(job["result"]), f"jobs/{job['id']}"
    with tempfile.TemporaryDirectory(prefix="labelspace-") as scratch:
        path = Path(scratch, "rows.parquet") if output is None else Path(output)
        connection.download(f"{route}/result", path)
        rejects = rejected_path(path)
        rejects.unlink(missing_ok=True)  # an earlier run's would mislead
        if summary.rejected:
            connection.download(f"{route}/rejected", rejects)
        connection.request("DELETE", route)
        if output is None:
            rejected = _read_rejected(rejects) if summary.rejected else []
            rows = Rows(pq.read_table(path), _with_unsent(rejected, unsent), index)
            if faulty := len(rows.rejected) - summary.dropped:
                message = f"{faulty:,} rows were rejected; see `.rejected`. {rows.rejected[0]}"
                warn([message], depth=1)
            return rows
    if unsent:
        warn([f"{len(unsent):,} rows could not be sent. {unsent[0]}"], depth=1)
    paths = {"output": str(path), "rejected_file": str(rejects) if summary.rejected else None}
    summary = summary.model_copy(update=paths)
    if isinstance(summary, MergeManifest):
        write_manifest_beside(summary)
    return summary


def collect_dataset(connection: Connection, job: dict[str, Any], output: Path) -> MergeManifest:
    """A merge with its samples, which the service has as a zip."""
    if is_zip(output):
        done = collect(connection, job, output, MergeManifest)
        Path(f"{output}.manifest.json").unlink()  # it is inside
        return cast(MergeManifest, done)
    with new_folder(output) as folder, scratch_beside(folder / "zip") as scratch:
        done = collect_dataset(connection, job, scratch / "merged.zip")
        shutil.unpack_archive(done.output, folder)
    return at(done, output, output / REJECTED_FILE)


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
