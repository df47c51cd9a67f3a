"""Relabelling files beside a bare loop that decodes them and runs the backbone, and its memory."""

import os
import time

import numpy as np
import soundfile
from PIL import Image, ImageOps

import labelspace
from benchmarks.places import markdown
from benchmarks.samples.corpora import project, unpacked
from benchmarks.streaming.runs import run
from labelspace.space.runtime.graphs import Graph

ROWS = 200  # and ten times as many
_ROUNDS, _TIMED = 5, 64  # the two take turns, so that a busy machine slows both alike


def bare_images(graph, backbone, files):
    size = backbone.side, backbone.side
    for at in range(0, len(files), 8):
        images = (Image.open(file).convert("RGB") for file in files[at : at + 8])
        graph(pixels=np.stack([ImageOps.fit(image, size) for image in images]))


def bare_sounds(graph, backbone, files):
    """These are at the backbone's rate already, and longer than the least that it is given."""
    for file in files:
        graph(sound=soundfile.read(file, dtype="float32")[0][None])[0].mean(axis=1)


def _seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def _measure(scratch, corpus, modality, bare):
    rows = unpacked(corpus, scratch)
    space = labelspace.fit(project(modality, rows[:60], rows[60:120]), progress=False)
    space.save(scratch / modality)
    graph, backbone = Graph(space.folder / "backbone.onnx"), space.manifest.inputs.backbone
    rest, ours, theirs = rows[120:][["file"]], [], []
    for some in (rest.sample(_TIMED, random_state=at) for at in range(_ROUNDS + 1)):
        theirs.append(_seconds(bare, graph, backbone, list(some.file)))
        ours.append(_seconds(space.relabel, some, scratch / "timed.parquet", to="fine"))
    speeds = [_ROUNDS * _TIMED / sum(each[1:]) for each in (ours, theirs)]  # the first loads graphs
    home, peaks = scratch / "home", []
    run(home, "space", "import", scratch / modality, "--name", modality).reply()
    for count in (ROWS, 10 * ROWS):
        rest.sample(count, replace=True, random_state=0).to_csv(scratch / "in.csv", index=False)
        done = run(home, "relabel", modality, scratch / "in.csv", "-o", scratch / "out.parquet")
        assert done.reply()["written"] == count
        peaks.append(f"{done.megabytes:.0f}")
    return [corpus, *(f"{each:.1f}" for each in speeds), f"{speeds[0] / speeds[1]:.2f}", *peaks]


def measure(scratch):
    os.environ["LABELSPACE_CACHE"] = str(scratch / "cache")  # so that no row is known already
    rows = [
        _measure(scratch, "trashnet", "image", bare_images),
        _measure(scratch, "esc10", "audio", bare_sounds),
    ]
    memory = [f"MB at {count:,} rows" for count in (ROWS, 10 * ROWS)]
    return markdown(["files", "rows a second", "bare loop", "ratio", *memory], rows)
