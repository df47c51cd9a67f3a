"""A relabelling job as chunks in the store's files, so that any worker can do any of them.

`split` writes each batch to a file, `relabel` turns one into a finished chunk, and `join` writes
the result from those in order. Each appears whole or not at all, and is never made twice.
"""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from labelspace.space.rows.relabelling import Relabelled
from labelspace_service.operations import jobs
from labelspace_service.operations.rows.relabelling import Plan, Reading, store_relabelled
from labelspace_service.store.batch_files import read_batch, read_chunk, write_batch, write_chunk
from labelspace_service.store.store import Store

_SUMMARY, _CHUNK = "summary.json", "chunk"
_SPLIT, _RELABELLED = 0.1, 0.9  # a job's progress once each stage is over


class Chunks:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._plan = lru_cache(4)(lambda job: Plan.of_order(store, jobs.running_order(store, job)))

    def split(self, job: str) -> int:
        """How many chunks there are to share. A lone one is left to `join`, which is quicker."""
        if not (self._folder(job) / _SUMMARY).exists():
            plan = self._plan(job)
            total, count, rows = plan.dataset.count(), 0, 0
            with self._store.artefacts.scratch() as folder:
                for count, batch in enumerate(plan.batches(self._store.settings.chunk_rows), 1):
                    write_batch(batch, folder / f"{count - 1}.batch")
                    rows += len(batch) + len(batch.rejected)
                    jobs.report(self._store, job, "Reading", _SPLIT * min(1, rows / max(1, total)))
                summary = {"chunks": count, "rows": rows, "warnings": plan.dataset.warnings}
                (folder / _SUMMARY).write_text(json.dumps(summary))
                self._store.artefacts.keep(folder, "chunks", job)
        count = self._summary(job)["chunks"]
        return count if count > 1 else 0

    def is_done(self, job: str, index: int) -> bool:
        return (self._folder(job) / str(index)).is_dir()

    def relabel(self, job: str, index: int) -> None:
        jobs.running_order(self._store, job)
        if self.is_done(job, index):
            return
        chunk = self._relabelled(job, index)
        with self._store.artefacts.scratch() as folder:
            write_chunk(chunk, folder / _CHUNK)
            self._store.artefacts.keep(folder, "chunks", f"{job}/{index}")
        share = (index + 1) / self._summary(job)["chunks"]
        jobs.report(self._store, job, "Relabelling", _SPLIT + (_RELABELLED - _SPLIT) * share)

    def join(self, job: str, order: jobs.Order) -> None:
        summary, plan = self._summary(job), self._plan(job)

        def in_order() -> Iterator[Relabelled]:
            for index in range(summary["chunks"]):
                yield (self._finished if self.is_done(job, index) else self._relabelled)(job, index)

        watcher = jobs.watch_job(self._store, job, _RELABELLED)
        output = order.request.get("format", "csv")
        reading = Reading(summary["rows"], lambda: summary["warnings"])
        store_relabelled(self._store, plan, in_order(), output, reading, watcher)

    def _folder(self, job: str) -> Path:
        return self._store.artefacts.path("chunks", job)

    def _summary(self, job: str) -> dict[str, Any]:
        return dict(json.loads((self._folder(job) / _SUMMARY).read_bytes()))

    def _relabelled(self, job: str, index: int) -> Relabelled:
        return self._plan(job).relabeller(read_batch(self._folder(job) / f"{index}.batch"))

    def _finished(self, job: str, index: int) -> Relabelled:
        return read_chunk(self._folder(job) / str(index) / _CHUNK)
