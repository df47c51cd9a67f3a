"""Real parts for tests and benchmarks: a store with its servers and workers, and PostgreSQL."""

import io
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest import mock

import httpx
import psycopg
import pytest
from typer.testing import CliRunner

from labelspace_service.cli.commands import Reply
from labelspace_service.cli.main import build
from tests.service.forking import Forked

COMMAND = [sys.executable, "-m", "labelspace_service"]
FORKED = ["forked"]  # in place of that: see forking.py


def eventually(condition, what, patience=240):
    """The first true value of `condition()`."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < patience, f"Waited {patience} s in vain for {what}."
        time.sleep(0.03 if waited < 6 else 0.2)  # asking takes the cores from a long job
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Process:
    """A command in a process group of its own, so that it can be killed with its children."""

    def __init__(self, command, environment, log, folder=None):
        self.log_file = log
        with log.open("ab") as errors:
            if command[:1] == FORKED:
                self.popen = Forked(command[1:], environment, log, folder)
                return
            self.popen = subprocess.Popen(
                command,
                env=environment,
                cwd=folder,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )

    @property
    def log(self):
        return self.log_file.read_text()

    def kill(self):
        if self.popen.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
        self.popen.stdout.close()

    def stop(self):
        self.popen.terminate()
        return self.popen.wait(60)


class Server(Process):
    def __init__(self, command, environment, log, folder=None):
        super().__init__(command, environment, log, folder)
        announced = self.popen.stdout.readline()
        assert announced, self.log
        self.url = f"http://127.0.0.1:{httpx.URL(json.loads(announced)['url']).port}"
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.get, self.post, self.delete = self.client.get, self.client.post, self.client.delete
        assert self.get("/healthz").status_code == 200

    def kill(self):
        super().kill()
        self.client.close()

    def upload(self, path, **query):
        query = {"name": path.stem, "filename": path.name, **query}
        reply = self.post("/v1/datasets", params=query, content=path.read_bytes())
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def submit(self, route, body, **options):
        reply = self.post(route, json=body, **options)
        assert reply.status_code == 202, reply.text
        return reply.json()["id"]

    def job(self, key):
        return self.get(f"/v1/jobs/{key}").raise_for_status().json()

    def ended(self, key):
        return eventually(lambda: (job := self.job(key))["finished_at"] and job, f"job {key}")

    def result(self, key):
        job = self.ended(key)
        assert job["state"] == "succeeded", (job, self.log[-3000:])
        return self.get(f"/v1/jobs/{key}/result").raise_for_status()


class Site(ExitStack):
    """One store, and whatever runs on it. Leaving kills what it started."""

    def __init__(self, folder, database_url=None, command=FORKED):
        super().__init__()
        self.folder, self.home, self.command = folder, folder / "home", command
        self.settings = {"home": self.home, "database_url": database_url or ""}
        self._started = 0

    def variables(self, **settings):
        given = self.settings | settings
        return {f"LABELSPACE_{name.upper()}": str(value) for name, value in given.items()}

    def run(self, *arguments, **settings):
        """A command in this process, which spares each one the seconds of its imports."""
        words = list(map(str, arguments))
        variables = self.variables(**settings)
        return CliRunner().invoke(build(), words, env=variables, catch_exceptions=False)

    def cli(self, *arguments, **settings):
        """Its JSON. What it would have shown a person is made too, and must not fail."""
        with mock.patch.object(
            Reply, "__init__", autospec=True, side_effect=Reply.__init__
        ) as made:
            result = self.run(*arguments, "--json", **settings)
        assert result.exit_code == 0, result.stderr
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            for call in made.call_args_list:
                call.args[0].show()
        return json.loads(result.stdout)

    def refusal(self, *arguments, **settings):
        result = self.run(*arguments, **settings)
        assert result.exit_code != 0, result.stdout
        assert "Traceback" not in result.stderr and "bug in" not in result.stderr, result.stderr
        return result.stderr

    def serve(self, *arguments, **settings):
        return self.start(Server, ["serve", "--port", "0", "--json", *arguments], **settings)

    def worker(self, **settings):
        worker = self.start(Process, ["worker"], **settings)
        eventually(lambda: "is ready" in worker.log, "a worker")
        return worker

    def start(self, kind, arguments, **settings):
        self._started += 1
        log = self.folder / f"{arguments[0]}-{self._started}.log"
        environment = os.environ | self.variables(**settings)
        process = kind([*self.command, *arguments], environment, log, self.folder)
        self.callback(process.kill)
        return process

    def artefacts(self):
        """Every folder of the store's that holds a space, a dataset or rows, or is half-made."""
        return sorted(str(path.relative_to(self.home)) for path in self.home.glob("*/*"))


class PostgreSQL:
    """A server of our own, on loopback."""

    def __init__(self):
        found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
        if not any(found):
            pytest.skip("PostgreSQL is not installed.")
        self.programs = Path([path for path in found if path][-1]).resolve().parent
        self._folder = Path(tempfile.mkdtemp(prefix="labelspace-postgresql-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._port, self._databases = free_port(), 0
        self._run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8")
        self.start()

    def _run(self, program, *arguments):
        subprocess.run(
            [self.programs / program, "-D", self._folder / "data", *arguments],
            user=self._user,
            cwd=self._folder,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def start(self):
        options = (
            f"-F -h 127.0.0.1 -p {self._port} -k {self._folder}"  # -F: no fsync, no power cut here
        )
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self._folder / "log")

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def close(self):
        self.crash()
        shutil.rmtree(self._folder)

    def new_database(self):
        self._databases += 1
        server = f"postgresql://test@127.0.0.1:{self._port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE store{self._databases}")
        return f"{server}/store{self._databases}"
