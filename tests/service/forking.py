"""Servers and workers that are forked from one process, which has done their imports.

That takes a tenth of the time of starting Python. Tests of how a process starts or stops, and
benchmarks of the service, give their `Site` a command instead.
"""

import multiprocessing
import os
import sys
from contextlib import closing

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "alembic.command",
        "labelspace_service.api.app",
        "labelspace_service.api.server",
        "labelspace_service.cli.main",
        "labelspace_service.jobs.worker",
        "psycopg",
        "pyarrow.parquet",
        "scipy.optimize",
        "sqlalchemy.dialects.postgresql",
        "sqlalchemy.dialects.sqlite",
    ]
)


class Forked:
    """A `labelspace` command, with as much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, environment, log, folder):
        reading, writing = _CONTEXT.Pipe(duplex=False)
        given = arguments, dict(environment), log, folder, writing
        self._process = _CONTEXT.Process(target=_run, args=given)
        with closing(reading), closing(writing):
            self._process.start()
            self.stdout = os.fdopen(os.dup(reading.fileno()), "rb")
        self.pid, self.terminate = self._process.pid, self._process.terminate

    @property
    def returncode(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.returncode


def _run(arguments, environment, log, folder, output):
    from labelspace_service.cli.main import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(output.fileno(), 1)
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    sys.stdout, sys.stderr = os.fdopen(1, "w"), os.fdopen(2, "w", buffering=1)
    if arguments[0] == "serve" and "--no-worker" not in arguments:
        _fork_worker()
        arguments = [*arguments, "--no-worker"]
    sys.argv = ["labelspace", *arguments]
    main()


def _fork_worker():
    """Like a server's own, it ends when the pipe from the server closes."""
    from labelspace_service.jobs import child

    reading, writing = os.pipe()
    if os.fork() == 0:
        os.close(writing)
        os.dup2(reading, 0)
        child.main("worker")
