"""A worker: hands new jobs to DBOS, runs its share of them, and takes over from dead peers."""

import os
import signal
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NoReturn

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID

from labelspace.errors import LabelspaceError
from labelspace_service.jobs.steps import Steps
from labelspace_service.jobs.workflows import QUEUES, WORKFLOW_VERSION, define_workflows
from labelspace_service.logs import configure_logs, logger
from labelspace_service.operations.jobs import fail_job, unfinished_jobs
from labelspace_service.operations.upkeep.housekeeping import sweep
from labelspace_service.operations.workers import Heartbeat
from labelspace_service.store.database import use_write_ahead_log
from labelspace_service.store.store import Store

_POLL = 0.1  # seconds between two looks for new jobs
_GIVEN_UP = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


def run_worker(store: Store, stop: threading.Event) -> NoReturn:
    """Work until `stop` is set or a signal comes, then hand over and end the process."""
    for name in (signal.SIGTERM, signal.SIGINT):
        if signal.getsignal(name) is not signal.SIG_IGN:
            signal.signal(name, lambda *_: stop.set())
    heartbeat = Heartbeat(store)
    DBOS(config=_configuration(store, heartbeat.id))
    configure_logs(store.settings.log_level)
    run_job = define_workflows(Steps(store))
    heartbeat.beat()
    DBOS.launch()
    for name_of_queue, concurrency in QUEUES.items():
        DBOS.register_queue(name_of_queue, worker_concurrency=concurrency)
    logger.info("Worker %s is ready.", heartbeat.id)

    def dispatch() -> None:
        dispatched: set[str] = set()
        while True:
            try:
                with store.database.read() as connection:
                    jobs = unfinished_jobs(connection)
                for job in (job for job in jobs if job["id"] not in dispatched):
                    with SetWorkflowID(job["id"]):  # all workers do: the id makes it one workflow
                        DBOS.enqueue_workflow(_queue_of(job["kind"]), run_job, job["id"])
                dispatched = {job["id"] for job in jobs}
                # A queue looks for work once a second. Looks are dear: wake only those with some.
                for queue in {_queue_of(job["kind"]) for job in jobs if job["state"] == "queued"}:
                    DBOS.wake_queue(queue)
                if any(job["kind"] == "relabelling" for job in jobs):
                    DBOS.wake_queue("chunks")
            except Exception as error:
                logger.warning("Cannot look for jobs: %s", error)
                time.sleep(1)
            time.sleep(_POLL)

    def watch() -> None:
        tidied = 0.0
        while True:
            try:
                _take_over(store, heartbeat)
                if time.time() - tidied > 3600:
                    tidied = time.time()
                    _tidy(store)
            except Exception as error:
                logger.warning("Cannot reach the other workers: %s", error)
            time.sleep(store.settings.worker_timeout / 8)

    # In threads, because DBOS waits out a database's absence and a signal should not have to.
    for loop in (dispatch, watch):
        threading.Thread(target=loop, daemon=True).start()
    while not stop.wait(_POLL):
        pass
    # Every step can be repeated, so running ones are dropped rather than waited for.
    with suppress(LabelspaceError):
        heartbeat.retire()
    logger.info("Worker %s has handed over its jobs.", heartbeat.id)
    os._exit(0)


def _queue_of(kind: str) -> str:
    return "fits" if kind == "fit" else "jobs"


def _configuration(store: Store, executor: str) -> DBOSConfig:
    url = store.database.url
    if store.database.is_sqlite:  # a file of its own, to keep its many writes off the store's lock
        file = store.artefacts.home / "workflows.db"
        use_write_ahead_log(file)
        url = url.set(database=str(file))
    return {
        "name": "labelspace",
        "system_database_url": url.render_as_string(hide_password=False),
        "application_version": WORKFLOW_VERSION,
        "executor_id": executor,
        "serializer": DBOSPortableJSONSerializer(),  # the default is pickle
        "sys_db_pool_size": 8,
        "log_level": "WARNING",
    }


def _take_over(store: Store, heartbeat: Heartbeat) -> None:
    # Listed before the heartbeats are read: whoever owns one of these had beaten by then.
    listed = DBOS.list_workflows(
        status=["PENDING", *_GIVEN_UP], load_input=False, load_output=False
    )
    alive = heartbeat.beat()
    owners = {flow.executor_id for flow in listed if flow.status == "PENDING" and flow.executor_id}
    if dead := sorted(owners - alive):
        logger.warning("Taking over the jobs of worker %s.", ", ".join(dead))
        DBOS.recover_workflows(dead)
    for flow in listed:
        if flow.status in _GIVEN_UP:
            fail_job(
                store,
                flow.workflow_id.partition("-")[0],
                LabelspaceError(
                    "The job's workers kept failing. Check their logs, memory and disk, "
                    "and submit it again."
                ),
            )
            DBOS.delete_workflow(flow.workflow_id)


def _tidy(store: Store) -> None:
    sweep(store)
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    done = DBOS.list_workflows(
        status="SUCCESS", completed_before=yesterday, limit=10_000, load_input=False
    )
    if done:
        DBOS.delete_workflows([flow.workflow_id for flow in done])
