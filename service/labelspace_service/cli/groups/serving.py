"""Commands that run until they are stopped."""

import json
import os
import sys
import threading
from contextlib import nullcontext
from typing import Annotated

import typer

from labelspace_service.cli.commands import open_store


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    processes: Annotated[
        int, typer.Option(min=1, help="How many answer requests. Try one for each core.")
    ] = 1,
    worker: Annotated[
        bool, typer.Option(help="Run jobs too. Without, they wait for a `labelspace worker`.")
    ] = True,
    allow_unauthenticated: Annotated[
        bool,
        typer.Option("--allow-unauthenticated", help="Listen beyond loopback with no API key."),
    ] = False,
    as_json: bool = False,
) -> None:
    """Serve the HTTP API and the web explorer."""
    from labelspace_service.api.server import check_exposure, listening, run_server
    from labelspace_service.jobs.processes import supervised_worker
    from labelspace_service.logs import configure_logs, logger
    from labelspace_service.settings import load_settings

    settings = load_settings()
    if not allow_unauthenticated:
        check_exposure(host, settings)
    elif host:  # a name to listen on is one of the server's own; each process reads it from here
        os.environ["LABELSPACE_ALLOWED_HOSTS"] = f"{settings.allowed_hosts},{host}"
    open_store().close()  # migrated, or refused in plain words, before any process starts
    configure_logs(settings.log_level)
    with listening(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        logger.info("Serving on %s", url)
        words = f"The explorer is at {url}/ and the API's documentation at {url}/docs"
        print(json.dumps({"url": url}) if as_json else words, file=sys.__stdout__, flush=True)
        with supervised_worker(delay=1.0) if worker else nullcontext():
            run_server(listener, processes)


def worker() -> None:
    """Run the jobs that servers on the same store accept. Start as many as you like."""
    from labelspace_service.jobs.processes import yield_to_requests

    yield_to_requests()
    from labelspace_service.jobs.worker import run_worker

    run_worker(open_store(), threading.Event())
