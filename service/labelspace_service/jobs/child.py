"""What a child process runs: a server's own worker, or one fit."""

import os
import sys
import threading

from labelspace_service.jobs.processes import when_parent_ends, yield_to_requests
from labelspace_service.starting import start_quickly


def main(role: str, job: str = "") -> None:
    start_quickly(needs_pandas=role != "worker")
    stop = threading.Event()
    if role == "worker":
        yield_to_requests()
        when_parent_ends(stop.set)
    else:
        when_parent_ends(lambda: os._exit(1))

    from labelspace_service.jobs.steps import Steps
    from labelspace_service.logs import configure_logs
    from labelspace_service.store.store import Store

    store = Store()
    configure_logs(store.settings.log_level)
    if role == "worker":
        from labelspace_service.jobs.worker import run_worker

        run_worker(store, stop)
    else:
        Steps(store).fit_here(job)


if __name__ == "__main__":
    main(*sys.argv[1:])
