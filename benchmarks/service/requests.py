"""Single requests: labelspace, LitServe and a bare FastAPI route, each at its best."""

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
    image, encoded = inputs.image(), site.folder / "image.json"
    encoded.write_text(json.dumps({"image": base64.b64encode(image.read_bytes()).decode()}))
    rivals = {"FastAPI": image, "LitServe": encoded}
    return _compare(site, inputs.image_space(), [image], image, rivals, rounds)


def measure_texts(site, inputs, rounds):
    text = "Thank you so much, that really made my day after 100 days of rain!"
    (ours := site.folder / "texts.json").write_text(json.dumps({"texts": [text]}))
    (theirs := site.folder / "text.json").write_text(json.dumps({"text": text}))
    return _compare(site, inputs.text_space(), ["--text", text], ours, {"LitServe": theirs}, rounds)


def _compare(site, space, sample, body, rivals, rounds):
    """`rivals` has the body that each of them takes."""
    imported = site.cli("space", "import", space)["name"]
    point = site.cli("project", imported, *sample)["results"][0]["coordinates"]

    @contextmanager
    def ours(processes):
        server = site.serve("--processes", str(processes))
        eventually(lambda: server.get("/readyz").json()["workers"], "its worker")
        yield f"{server.url}/v1/spaces/{imported}/project", body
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

        np.testing.assert_allclose(
            eventually(answer, name), np.hstack(list(point.values())), atol=1e-3
        )
        yield url, body
        process.kill()

    cores = sorted({1, len(os.sched_getaffinity(0))})
    contenders = {
        "labelspace": (ours, cores),
        "FastAPI": (lambda processes: rival("fastapi", processes, rivals["FastAPI"]), cores),
        "LitServe": (lambda setting: rival("litserve", setting, rivals["LitServe"]), LITSERVE),
    }
    contenders = {name: contenders[name] for name in ("labelspace", *rivals)}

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
    least = {"LitServe": 6, "FastAPI": 0.75}
    return [
        *(Target(f"throughput over {n}'s", rate["labelspace"] / rate[n], least[n]) for n in rivals),
        Target("p99 over LitServe's", p99["labelspace"] / p99["LitServe"], below=1),
    ]
