"""`labelspace relabel` as a whole command, start-up and stored mapping included, beside rivals."""

import json
import os
import subprocess
import sys
import time
from statistics import median

from benchmarks.service.inputs import IMAGES
from benchmarks.service.target import Target

RIVALS = [sys.executable, "-m", "benchmarks.service.rivals"]


def timed(command, environment=None):
    start = time.perf_counter()
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(run.stderr)
    return time.perf_counter() - start, run.stdout


def relabel(site, space, table, sample):
    """With an empty cache, so that every text is embedded."""
    command = [*site.command, "relabel", space, table, "--sample", sample, "--json"]
    environment = os.environ | site.variables(cache=site.folder / "empty")
    seconds, printed = timed([*command, "-o", site.folder / "out.parquet"], environment)
    return json.loads(printed)["written"] / seconds


def measure_images(site, inputs, rounds):
    space, table, cores = inputs.image_space(), inputs.many_images(), len(os.sched_getaffinity(0))
    site.cli("space", "import", space)
    loop = [*RIVALS, "loop", space / "encoder.onnx", table, str(cores)]
    timed(loop)  # brings the files into the page cache
    pairs = [
        (relabel(site, "sprites", table, "file"), IMAGES / timed(loop)[0]) for _ in range(rounds)
    ]
    ours, bare = map(median, zip(*pairs, strict=True))
    print(f"  labelspace {ours:,.0f} images a second; a bare loop on each core {bare:,.0f}")
    return [Target("images a second over the bare loop's", ours / bare, 0.7)]
