"""How soon a server is ready, how much memory it holds, and how it answers beside jobs."""

import time
from statistics import median

import psutil

from benchmarks.service.load import run_load
from benchmarks.service.target import Target
from tests.service.harness import eventually

PROJECT = "/v1/spaces/sprites/project"


def measure(site, inputs, rounds):
    site.cli("space", "import", inputs.image_space())
    image, starts = inputs.image(), []
    for _ in range(rounds):
        start = time.perf_counter()
        server = site.serve()
        server.get("/readyz").raise_for_status()
        server.post(PROJECT, content=image.read_bytes()).raise_for_status()
        starts.append(time.perf_counter() - start)
        server.stop()

    server = site.serve()
    dataset = server.upload(inputs.archive())
    relabelling = "/v1/spaces/sprites/relabellings", {"dataset": dataset}
    server.result(server.submit(*relabelling))
    alone = run_load(server.url + PROJECT, image, 5, site.folder)
    process = psutil.Process(server.popen.pid)
    sizes = [each.memory_info().rss / 1e6 for each in (process, *process.children())]
    print(f"  server {sizes[0]:.0f} MB, its worker {sizes[1]:.0f} MB; p99 {alone.p99_ms:.1f} ms")

    member = {"name": "d", "dataset": dataset, "sample": "file", "labels": {"x": "column"}}
    fit = server.submit("/v1/spaces", {"name": "new", "modality": "image", "datasets": [member]})
    eventually(lambda: server.job(fit)["progress"] > 0.3, "the fit to train")
    last = [server.submit(*relabelling) for _ in range(40)][-1]
    busy = run_load(server.url + PROJECT, image, 10, site.folder)
    if server.job(fit)["finished_at"] or server.job(last)["finished_at"]:
        raise RuntimeError("The jobs ended before the load did, so it did not measure them.")
    print(f"  beside jobs: {busy.per_second:,.0f} a second, against {alone.per_second:,.0f} alone")
    return [
        Target("seconds from start to the first projection", median(starts), below=3),
        Target("MB in the largest process", max(sizes), below=300),
        Target("p99 in ms during a fit and relabellings", busy.p99_ms, below=100),
    ]
