"""The steps of a job. Each may run again after a crash, and then takes effect once."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from labelspace.errors import FitError, LabelspaceError
from labelspace_service.errors import JobEndedError, UnavailableError, explain
from labelspace_service.jobs.processes import start_child
from labelspace_service.logs import logger
from labelspace_service.operations import jobs
from labelspace_service.operations.edits import additions
from labelspace_service.operations.rows import chunks, merging
from labelspace_service.operations.versions import comparison, fitting, refitting
from labelspace_service.store.store import Store

Result = TypeVar("Result")

_RUN = {
    "merge": merging.run_merge,
    "registration": additions.run_registration,
    "comparison": comparison.run_comparison,
}
_FIT_ATTEMPTS = 3
_CHECK_EVERY = 0.25  # seconds between two looks at whether a job was cancelled


class Steps:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._chunks = chunks.Chunks(store)

    def plan(self, job: str) -> int:
        """Start the job, and say how many chunks any worker may take."""

        def work() -> int:
            order = jobs.start_job(self._store, job)
            logger.info("Job %s, a %s, has started.", job, order.kind)
            return self._chunks.split(job) if order.kind == "relabelling" else 0

        return self._attempt(job, work) or 0

    def relabel_chunk(self, job: str, index: int) -> None:
        def work() -> bool:
            self._chunks.relabel(job, index)
            return True

        if self._attempt(job, work):
            logger.debug("Job %s: chunk %d is done.", job, index)
        else:  # the job has ended, and this chunk may have come after the others went
            self._store.artefacts.remove("chunks", job)

    def wait(self, job: str, index: int) -> bool:
        """Until some worker has done a chunk. False if the job ended first."""

        def work() -> bool:
            checked = time.monotonic()
            while not self._chunks.is_done(job, index):
                time.sleep(0.02)
                if time.monotonic() - checked > _CHECK_EVERY:
                    jobs.running_order(self._store, job)
                    checked = time.monotonic()
            return True

        return bool(self._attempt(job, work))

    def finish(self, job: str) -> None:
        def work() -> None:
            order = jobs.running_order(self._store, job)
            if order.kind == "fit":
                self._fit_in_child(job)
            elif order.kind == "relabelling":
                self._chunks.join(job, order)
            else:
                _RUN[order.kind](self._store, order, jobs.watch_job(self._store, job))

        self._attempt(job, work)
        self._store.artefacts.remove("chunks", job)
        self._store.artefacts.sweep()  # after a fit that was stopped
        logger.info("Job %s has ended.", job)

    def fit_here(self, job: str) -> None:
        def work() -> None:
            order = jobs.running_order(self._store, job)
            run = refitting.run_refit if order.space_id else fitting.run_fit
            run(self._store, order, jobs.watch_job(self._store, job))

        self._attempt(job, work)

    def fail(self, job: str, error: Exception) -> None:
        """Record why, waiting if need be for a database that can take it."""
        known = explain(error)
        bug = LabelspaceError("This is a bug in labelspace. The worker's log has the details.")
        while True:
            with suppress(LabelspaceError):
                if jobs.fail_job(self._store, job, known or bug):
                    trace = None if known else error
                    logger.error("Job %s failed: %s", job, known or bug, exc_info=trace)
                return self._store.artefacts.remove("chunks", job)
            time.sleep(1)

    def _attempt(self, job: str, work: Callable[[], Result]) -> Result | None:
        """Do `work`, waiting out the database's absence. Any other error fails the job."""
        while True:
            try:
                return work()
            except JobEndedError:
                return None
            except UnavailableError as error:
                logger.warning("Job %s is waiting: %s", job, error)
                time.sleep(1)
            except Exception as error:
                self.fail(job, error)
                return None

    def _fit_in_child(self, job: str) -> None:
        """A process of its own gives torch's memory back, and can be stopped at any moment."""
        for _ in range(_FIT_ATTEMPTS):
            with start_child("fit", job) as child:  # leaving closes its stdin, which ends it
                while True:
                    exited = child.poll() is not None
                    with suppress(UnavailableError):
                        jobs.running_order(self._store, job)  # raises once the job has ended
                        if exited:
                            break
                    time.sleep(_CHECK_EVERY)
        raise FitError(
            f"The fit's process died {_FIT_ATTEMPTS} times, last with status {child.returncode}. "
            "Usually memory ran out: use less data or a larger machine."
        )
