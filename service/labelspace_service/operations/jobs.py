"""The life of a job. Its row is the truth: a request only writes it, and workers find it there."""

import hashlib
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, computed_field

from labelspace.errors import ConflictError, InputError, LabelspaceError, NotFoundError
from labelspace_service.errors import BusyError, JobEndedError, UnavailableError
from labelspace_service.operations.records import Page, Time, find_row, read_page
from labelspace_service.operations.watcher import Watcher
from labelspace_service.store import tables
from labelspace_service.store.artefacts import new_id
from labelspace_service.store.store import Store
from labelspace_service.store.tables import jobs

Kind = Literal["fit", "registration", "relabelling", "merge", "comparison"]
State = Literal["queued", "running", "succeeded", "failed", "cancelled"]

_UNFINISHED = jobs.c.state.in_(["queued", "running"])
_LONG_STAGES = ("Fitting", "Tuning", "Projecting", "Relabelling")
_REPORT_EVERY = 0.25  # seconds between two writes of a job's progress


class Job(BaseModel):
    id: str
    kind: Kind
    state: State
    progress: float
    """From 0 to 1. It never goes back."""
    stage: str | None
    space: str
    version: int | None
    revision: int | None
    request: dict[str, Any]
    """What was asked for."""
    result: dict[str, Any] | None
    error: str | None
    error_type: str | None
    """The name of its class in the library, such as `InputError`."""
    created_at: Time
    finished_at: Time | None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def downloads(self) -> dict[str, str]:
        """By route, its file's name, such as `moods-2-merged-to-stars-1f0c.csv`."""
        into, named = f"-to-{to}" if (to := self.request.get("to")) else "", {}
        for route, key in {"result": "output", "rejected": "rejected_file"}.items():
            if file := (self.result or {}).get(key):
                kind, _, ending = file.partition(".")
                named[route] = f"{self.space}-{self.version}-{kind}{into}-{self.id[:4]}.{ending}"
        return named


class Order(BaseModel):
    """What a worker needs to run a job. The revision is pinned when the job is accepted."""

    kind: Kind
    request: dict[str, Any]
    space: str
    space_id: str | None = None
    version: int | None = None
    revision: int | None = None
    datasets: list[str] = []


class Submission(BaseModel):
    """Tells a retry from a new request: a client's key, and a hash of what it asked for."""

    idempotency_key: str | None = None
    request_hash: str = ""

    @classmethod
    def of(cls, key: str | None, *asked: object) -> "Submission":
        digest = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()
        hashed_key = hashlib.sha256(ascii(key).encode()).hexdigest() if key else None
        return cls(idempotency_key=hashed_key, request_hash=digest)


def earlier_job(store: Store, submission: Submission) -> Job | None:
    """The job that this submission made before, if it is a retry."""
    with store.database.read() as connection:
        return _earlier(connection, submission)


def submit(store: Store, order: Order, submission: Submission) -> Job:
    with store.database.write() as connection:
        if earlier := _earlier(connection, submission):
            return earlier
        waiting = connection.scalar(sa.select(sa.func.count()).where(_UNFINISHED)) or 0
        if waiting >= store.settings.max_queued_jobs:
            raise BusyError(
                f"{waiting:,} jobs are unfinished, which is the limit. Try again later, add "
                "workers, or raise LABELSPACE_MAX_QUEUED_JOBS."
            )
        # Checked under the write lock, which deletion takes too.
        for dataset in order.datasets:
            find_row(connection, tables.datasets, dataset)
        if order.space_id:
            find_row(connection, tables.spaces, order.space_id)
        key = new_id()
        fresh = {"state": "queued", "progress": 0, "stage": None, "result": None, "error": None}
        connection.execute(
            jobs.insert().values(id=key, **fresh, **order.model_dump(), **submission.model_dump())
        )
        return Job.model_validate(find_row(connection, jobs, key))


def show_job(store: Store, key: str) -> Job:
    with store.database.read() as connection:
        return Job.model_validate(find_row(connection, jobs, key))


def list_jobs(
    store: Store, offset: int = 0, limit: int | None = None, state: State | None = None
) -> Page[Job]:
    query = jobs.select().order_by(jobs.c.created_at.desc(), jobs.c.id)
    if state:
        query = query.where(jobs.c.state == state)
    return read_page(store, query, Job, offset, limit)


def count_jobs(store: Store) -> dict[str, int]:
    with store.database.read() as connection:
        query = sa.select(jobs.c.state, sa.func.count()).group_by(jobs.c.state)
        return {row[0]: row[1] for row in connection.execute(query)}


def cancel_job(store: Store, key: str) -> Job:
    """A worker notices at its next report of progress, and stores nothing."""
    with store.database.write() as connection:
        state = find_row(connection, jobs, key)["state"]
        if state in ("succeeded", "failed"):
            raise ConflictError(f"Job {key} has already {state}, so there is nothing to cancel.")
        _end(connection, key, state="cancelled")
        return Job.model_validate(find_row(connection, jobs, key))


def delete_job(store: Store, key: str) -> None:
    with store.database.write() as connection:
        row = find_row(connection, jobs, key)
        if row["finished_at"] is None:
            raise ConflictError(f"Job {key} has not finished. Wait for it or cancel it.")
        connection.execute(jobs.delete().where(jobs.c.id == key))
    store.artefacts.remove("chunks", key)
    if row["files"]:
        store.artefacts.remove("results", row["files"])


def succeeded_job(store: Store, key: str) -> Job:
    job = show_job(store, key)
    if job.state in ("queued", "running"):
        raise ConflictError(f"Job {key} is still {job.state}. Ask again once it has succeeded.")
    if job.state != "succeeded":
        reason = job.error or "It was cancelled. Submit it again."
        raise ConflictError(f"Job {key} has no result. {reason}")
    return job


def result_file(store: Store, job: Job, *, rejected: bool = False) -> Path:
    """The rows that a relabelling or a merge wrote, or those that it rejected."""
    name = (job.result or {}).get("rejected_file" if rejected else "output")
    if not name:
        raise NotFoundError(f"Job {job.id} {'rejected' if rejected else 'wrote'} no rows.")
    with store.database.read() as connection:
        path = store.artefacts.path("results", find_row(connection, jobs, job.id)["files"]) / name
    if not path.exists():
        raise NotFoundError(f"The result of job {job.id} is gone from the disk. Submit it again.")
    return Path(path)


def unfinished_jobs(connection: sa.Connection) -> Sequence[sa.RowMapping]:
    columns = jobs.c.id, jobs.c.kind, jobs.c.state, jobs.c.space_id, jobs.c.datasets
    query = sa.select(*columns).where(_UNFINISHED).order_by(jobs.c.created_at)
    return connection.execute(query).mappings().all()


def start_job(store: Store, key: str) -> Order:
    with store.database.write() as connection:
        _update(connection, key, state="running")
        return Order.model_validate(find_row(connection, jobs, key))


def running_order(store: Store, key: str) -> Order:
    """Raises `JobEndedError` once the job has ended."""
    with store.database.read() as connection:
        query = jobs.select().where(jobs.c.id == key, _UNFINISHED)
        if row := connection.execute(query).mappings().first():
            return Order.model_validate(row)
    raise JobEndedError(f"Job {key} has ended.")


def report(store: Store, key: str, stage: str, share: float) -> None:
    further = sa.case((jobs.c.progress > share, jobs.c.progress), else_=share)
    try:
        with store.database.write() as connection:
            _update(connection, key, stage=stage, progress=further)
    except UnavailableError:
        pass  # an hour's fit is not given up for a progress report


def watch_job(store: Store, key: str, start: float = 0.0) -> Watcher:
    """Reports an operation as the job's progress from `start` on, and ends the job with it."""
    reported = 0.0
    spans: dict[str, tuple[float, float]] = {}

    def progress(stage: str, done: int, total: int | None) -> None:
        nonlocal reported
        if stage not in spans:
            reported = 0.0
            # Stages are not announced beforehand, so each takes a part of what is left.
            begin = max((end for _, end in spans.values()), default=start)
            spans[stage] = (
                begin,
                begin + (1 - begin) * (0.8 if stage.startswith(_LONG_STAGES) else 0.1),
            )
        if time.monotonic() - reported > _REPORT_EVERY:
            begin, end = spans[stage]
            report(store, key, stage, begin + (end - begin) * min(done / total if total else 0, 1))
            reported = time.monotonic()

    def commit(connection: sa.Connection, result: BaseModel, files: str | None) -> None:
        document = result.model_dump(mode="json")
        pins = {name: document[name] for name in ("version", "revision") if name in document}
        outcome = {"state": "succeeded", "progress": 1, "result": document, "files": files}
        if not _end(connection, key, **outcome, **pins):
            raise JobEndedError(f"Job {key} has ended.")

    return Watcher(progress, commit)


def fail_job(store: Store, key: str, error: LabelspaceError) -> bool:
    """False if the job had ended already."""
    name = type(error).__name__
    with store.database.write() as connection:
        return _end(connection, key, state="failed", error=str(error), error_type=name)


def _earlier(connection: sa.Connection, submission: Submission) -> Job | None:
    if submission.idempotency_key is None:
        return None
    query = jobs.select().where(jobs.c.idempotency_key == submission.idempotency_key)
    row = connection.execute(query).mappings().first()
    if row and row["request_hash"] != submission.request_hash:
        raise InputError(
            f"This Idempotency-Key made job {row['id']}, for a different request. Use a new key."
        )
    return Job.model_validate(row) if row else None


def _update(connection: sa.Connection, key: str, **values: object) -> None:
    change = jobs.update().where(jobs.c.id == key, _UNFINISHED).values(**values)
    if not connection.execute(change).rowcount:
        raise JobEndedError(f"Job {key} has ended.")


def _end(connection: sa.Connection, key: str, **values: object) -> bool:
    change = jobs.update().where(jobs.c.id == key, _UNFINISHED)
    ended = connection.execute(change.values(stage=None, finished_at=tables.now(), **values))
    return bool(ended.rowcount)
