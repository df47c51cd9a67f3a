"""What an operator relies on: the key, limits, metrics, logs and a clean shutdown."""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from labelspace_service.operations.catalogue.spaces import open_space
from labelspace_service.settings import Settings
from labelspace_service.store.store import Store
from tests.service.harness import COMMAND, eventually

PROJECT = "/v1/spaces/sprites/project"


@pytest.fixture
def image(sprites):
    return sprites.images(1)[0].read_bytes()


@pytest.fixture
def started(fitted):
    """Its servers start as an operator starts them, and so supervise their own workers."""
    fitted.command = COMMAND
    return fitted


@contextmanager
def half_sent(server, body):
    """A request that stays under way until the function that this gives is called."""
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as connection:
        head = f"POST {PROJECT} HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        assert connection.recv(1000).startswith(b"HTTP/1.1 100")
        yield lambda: connection.sendall(body) or connection.recv(1000)


def test_the_key_guards_the_api_and_the_metrics(fitted):
    server = fitted.serve("--no-worker", api_key="secret")
    for route in ("/v1/spaces", "/metrics"):
        for wrong in ({}, {"Authorization": "Bearer secre"}, {"Authorization": "secret"}):
            reply = server.get(route, headers=wrong)
            assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert server.get(route, headers={"Authorization": "Bearer secret"}).status_code == 200
    for route in ("/healthz", "/readyz", "/docs", "/openapi.json", "/"):
        assert server.get(route).status_code == 200
    assert "secret" not in server.log


def test_binding_beyond_loopback_without_a_key_is_refused(fitted):
    # The database is unusable too, so that nothing could listen even if the guard failed.
    message = fitted.refusal("serve", "--host", "0.0.0.0", database_url="none")
    assert "LABELSPACE_API_KEY" in message and "--allow-unauthenticated" in message


def test_a_port_in_use_is_named(served):
    assert "--port" in served.refusal("serve", "--port", httpx.URL(served.server.url).port)


def test_another_sites_page_cannot_change_an_open_server(served):
    reply = served.server.delete("/v1/spaces/sprites", headers={"Sec-Fetch-Site": "cross-site"})
    assert reply.status_code == 403


def test_limits_give_413_and_429(fitted, image):
    limits = {"body_bytes": 5000, "upload_bytes": 9000, "batch_length": 2, "queued_jobs": 1}
    server = fitted.serve(
        "--no-worker", max_requests=1, **{f"max_{k}": v for k, v in limits.items()}
    )
    for reply, variable in (
        (server.post(PROJECT, content=bytes(5001)), "BODY_BYTES"),
        (server.post(PROJECT, content=iter([bytes(3000)] * 2)), "BODY_BYTES"),  # no length given
        (server.post("/v1/datasets", content=iter([bytes(5000)] * 2)), "UPLOAD_BYTES"),
        (server.post(PROJECT, files=[("files", image)] * 3), "BATCH_LENGTH"),
        (server.post(PROJECT, files=[("files", image)] * 6), "BATCH_LENGTH"),
    ):
        assert reply.status_code == 413, reply.text
        assert f"LABELSPACE_MAX_{variable}" in reply.json()["detail"]
    assert not list(fitted.home.glob("scratch/*"))
    with half_sent(server, image) as finish:
        busy = server.post(PROJECT, content=image)
        assert (busy.status_code, busy.headers["Retry-After"]) == (429, "1")
        assert server.get("/readyz").status_code == 200
        assert finish().startswith(b"HTTP/1.1 200")
    merges = [server.post("/v1/spaces/sprites/merges").status_code for _ in range(2)]
    assert merges == [202, 429]


def test_a_request_under_way_is_finished_at_shutdown(started, image):
    server = started.serve()
    eventually(lambda: server.get("/readyz").json()["workers"], "the server's own worker")
    children = psutil.Process(server.popen.pid).children(recursive=True)
    with half_sent(server, image) as finish:
        server.popen.terminate()
        with pytest.raises(httpx.TransportError):
            eventually(lambda: not server.get("/healthz"), "the port to close")
        assert finish().startswith(b"HTTP/1.1 200")
    assert server.popen.wait(60) == 0
    assert children and not any(child.is_running() for child in children)


def test_stopping_a_servers_whole_group_logs_no_error(started, image):
    server = started.serve()
    eventually(lambda: "is ready" in server.log, "the server's own worker")
    (worker,) = psutil.Process(server.popen.pid).children()
    with half_sent(server, image) as finish:
        os.killpg(server.popen.pid, signal.SIGTERM)
        eventually(lambda: not worker.is_running(), "the worker to go first")
        assert finish().startswith(b"HTTP/1.1 200")
    assert server.popen.wait(60) == 0
    assert {json.loads(line)["level"] for line in server.log.splitlines()} == {"info"}


def test_a_child_follows_its_parent_without_reading_stdin():
    """On Windows, NumPy cannot be imported while a thread waits on stdin."""
    program = (
        "import os, time\n"
        "from labelspace_service.jobs.processes import when_parent_ends\n"
        "when_parent_ends(lambda: os._exit(7))\n"
        "print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), flush=True)\n"
        "time.sleep(60)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as child:
        assert (child.stdout.readline(), child.poll()) == (b"True\n", None)
    assert child.returncode == 7


def test_metrics_are_summed_over_processes_and_none_outlives_its_parent(started, image):
    server = started.serve("--processes", "2", "--no-worker")

    def project(_):
        return httpx.post(server.url + PROJECT, content=image, trust_env=False).status_code

    with ThreadPoolExecutor(4) as clients:
        assert set(clients.map(project, range(20))) == {200}

    def counted():
        families = text_string_to_metric_families(server.get("/metrics").text)
        found = {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}
        requests = "labelspace_request_seconds_count", "/v1/spaces/{space}/project", "200", "POST"
        return found.get(requests) == 20 and found

    found = eventually(counted, "20 requests in the metrics", 10)
    assert found["labelspace_projected_samples_total",] == 20
    assert (found["labelspace_database_up",], found["labelspace_jobs", "queued"]) == (1, 0)
    server.popen.kill()
    with pytest.raises(httpx.TransportError):
        eventually(lambda: not project(None), "the orphans to stop")


def test_logs_are_json_with_request_ids(served):
    reply = served.server.get("/v1/spaces/none", headers={"X-Request-ID": "mine-1"})
    assert reply.headers["X-Request-ID"] == reply.json()["request_id"] == "mine-1"
    made = served.server.get("/v1/spaces").headers["X-Request-ID"]
    eventually(lambda: made in served.server.log, "the line")
    lines = {
        line.get("request_id"): line for line in map(json.loads, served.server.log.splitlines())
    }
    assert (lines["mine-1"]["path"], lines["mine-1"]["status"]) == ("/v1/spaces/none", 404)
    assert lines[made]["status"] == 200


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="It reads Linux's /proc.")
def test_a_server_never_loads_torch(served, image):
    served.server.post(PROJECT, content=image).raise_for_status()
    libraries = Path(f"/proc/{served.server.popen.pid}/maps").read_text()
    assert "onnxruntime" in libraries and "libtorch" not in libraries


def test_requests_that_share_a_batch_keep_their_own_answers(served, sprites):
    bodies = [file.read_bytes() for file in sprites.images(60)]
    bodies[::7] = [b"damaged"] * len(bodies[::7])

    def answer(body):
        reply = served.server.post(PROJECT, content=body).json()
        return reply.get("status") or reply["results"][0]["coordinates"]["x"][0]

    with ThreadPoolExecutor(20) as clients:
        together = list(clients.map(answer, bodies))
    assert together == pytest.approx(list(map(answer, bodies)), abs=1e-4)
    assert together.count(422) == 9


def test_only_so_many_spaces_stay_loaded(fitted, sprites):
    store = Store(Settings(home=fitted.home, max_loaded_spaces=2))
    for name in "abc":
        fitted.cli("space", "import", sprites.exported, "--name", name)
        assert open_space(store, name).space.name == name
    assert store.load_space.cache_info().currsize == 2
    store.close()
