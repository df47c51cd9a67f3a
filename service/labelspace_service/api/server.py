"""Running the application under uvicorn, in one process or several."""

import gc
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from labelspace.errors import InputError
from labelspace.limits import current_limits
from labelspace.space.runtime.graphs import usable_cores
from labelspace_service.api.hosts import is_loopback
from labelspace_service.logs import configure_logs
from labelspace_service.orphans import follow_parent
from labelspace_service.settings import Settings
from labelspace_service.store.store import Store

_DRAIN = 30  # seconds that requests under way get to finish at shutdown


def check_exposure(host: str, settings: Settings) -> None:
    if not is_loopback(host) and settings.api_key is None:
        raise InputError(
            f"Serving on {host or 'every address'} would let anyone who can reach this machine "
            "read and delete your data. Set LABELSPACE_API_KEY, or pass --allow-unauthenticated."
        )


@contextmanager
def listening(host: str, port: int) -> Iterator[socket.socket]:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error
    with listener:
        yield listener


def run_server(listener: socket.socket, processes: int) -> None:
    """Serve until a signal comes, then finish the requests under way."""
    current_limits()  # a mistyped limit is refused now, not at the first request
    config = uvicorn.Config(
        f"{__name__}:application",
        factory=True,
        workers=processes,
        ws="none",
        log_config=None,
        access_log=False,  # the gate writes its own
        proxy_headers=False,
        timeout_keep_alive=75,  # longer than clients and proxies keep a connection for reuse
        timeout_graceful_shutdown=_DRAIN,
    )
    # Once it has drained, uvicorn raises the signal again, for the handler that it found.
    for name in (signal.SIGTERM, signal.SIGINT):
        signal.signal(name, lambda *_: sys.exit(0))
    with ExitStack() as cleanup:
        if processes == 1:
            return uvicorn.Server(config).run([listener])
        metrics = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="labelspace-metrics-"))
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        os.environ.setdefault("LABELSPACE_THREADS", str(max(1, usable_cores() // processes)))
        Multiprocess(config, [listener]).run()


def application() -> ASGIApp:
    """What uvicorn calls in each process."""
    from labelspace_service.api.app import create_app  # after the metrics' folder is chosen

    follow_parent(lambda: os.kill(os.getpid(), signal.SIGTERM))  # an orphan would hold the port
    store = Store()
    configure_logs(store.settings.log_level)
    app = create_app(store)
    gc.freeze()  # or every full collection walks all that was imported, and requests wait
    return app
