"""Single-image requests: labelspace, LitServe and a bare FastAPI route, each at its best."""

import base64
import json
import os
import sys
from contextlib import contextmanager, suppress
from statistics import median

import httpx
import numpy as np

from benchmarks.service.load import run_load
from benchmarks.service.target import Target
from tests.service.harness import Process, eventually, free_port

# Batch size, inference workers, API servers, fast queue.
LITSERVE = [
    (1, 2, 2, True),
    (16, 1, 1, False),
    (8, 1, 1, True),
    (16, 1, 1, True),
    (32, 1, 1, True),
    (16, 1, 2, True),
    (16, 2, 2, True),
]
TRIAL, ROUND = 3, 6  # seconds


def measure(site, inputs, rounds):
    space, image = inputs.image_space(), inputs.image()
    site.cli("space", "import", space)
    point = site.cli("project", "sprites", image)["results"][0]["coordinates"]
    encoded = site.folder / "image.json"
    encoded.write_text(json.dumps({"image": base64.b64encode(image.read_bytes()).decode()}))

    @contextmanager
    def ours(processes):
        server = site.serve("--processes", str(processes))
        eventually(lambda: server.get("/readyz").json()["workers"], "its worker")
        yield f"{server.url}/v1/spaces/sprites/project", image
        server.kill()

    @contextmanager
    def rival(name, setting, body):
        port = free_port()
        command = [sys.executable, "-m", "benchmarks.service.rivals", name]
        command += [space / "encoder.onnx", str(port), json.dumps(setting)]
        process = Process(command, os.environ, site.folder / f"{name}.log")
        site.callback(process.kill)
        url, headers = f"http://127.0.0.1:{port}/predict", {"content-type": "application/json"}

        def answer():
            with suppress(httpx.HTTPError):
                reply = httpx.post(url, content=body.read_bytes(), headers=headers, trust_env=False)
                return reply.raise_for_status().json()["coordinates"]

        np.testing.assert_allclose(eventually(answer, name), point["x"] + point["y"], atol=1e-4)
        yield url, body
        process.kill()

    cores = sorted({1, len(os.sched_getaffinity(0))})
    contenders = {
        "labelspace": (ours, cores),
        "FastAPI": (lambda processes: rival("fastapi", processes, image), cores),
        "LitServe": (lambda setting: rival("litserve", setting, encoded), LITSERVE),
    }

    def load(target, seconds):
        run_load(*target, 1, site.folder)
        return run_load(*target, seconds, site.folder)

    best, loads = {}, {name: [] for name in contenders}
    for name, (start, settings) in contenders.items():
        trials = {}
        for setting in settings:
            with start(setting) as target:
                trials[setting] = load(target, TRIAL).per_second
            print(f"  trial of {name} at {setting}: {trials[setting]:,.0f} a second", flush=True)
        best[name] = max(trials, key=trials.get)
    for _ in range(rounds):  # started afresh: an idle LitServe polls, which would slow the others
        for name, (start, _) in contenders.items():
            with start(best[name]) as target:
                loads[name].append(load(target, ROUND))
    rate = {name: median(each.per_second for each in loads[name]) for name in loads}
    p99 = {name: median(each.p99_ms for each in loads[name]) for name in loads}
    for name in loads:
        print(f"  {name} at {best[name]}: {rate[name]:,.0f} a second, p99 {p99[name]:.1f} ms")
    return [
        Target("throughput over LitServe's", rate["labelspace"] / rate["LitServe"], 2.5),
        Target("p99 over LitServe's", p99["labelspace"] / p99["LitServe"], below=1),
        Target("throughput over the bare route's", rate["labelspace"] / rate["FastAPI"], 0.75),
    ]
