"""Whole commands, each timed beside its peer. Every measure gives rows of one table."""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.places import ROOT
from benchmarks.release import versions
from benchmarks.service.inputs import Inputs as Texts
from benchmarks.service.relabelling import RIVALS, timed
from benchmarks.streaming.inputs import Inputs as Vectors
from benchmarks.streaming.runs import run
from benchmarks.streaming.scaling import LABELLED
from labelspace import load
from labelspace.config.project import load_project
from labelspace.data.dataset import open_spec
from labelspace.space.runtime.preparation import Preparer

Row = list[str]
_ROUNDS = 2


def _row(work: str, seconds: float, peer: str, theirs: float, most: float) -> Row:
    ratio = seconds / theirs
    figures = f"{seconds:.2f}", peer, f"{theirs:.2f}", f"{ratio:.2f}", f"{most:.2f}"
    return [work, *figures, "yes" if ratio <= most else "**no**"]


def _in_turns(*works: Callable[[], float], rounds: int = _ROUNDS) -> list[float]:
    return list(map(median, zip(*([work() for work in works] for _ in range(rounds)), strict=True)))


def _seconds(home: Path, *arguments: object, **variables: str) -> float:
    done = run(home, *arguments, **variables)
    done.reply()
    return done.seconds


def texts(out: Path) -> list[Row]:
    inputs, both = Texts(out / "texts"), versions(out)
    table, backbone = inputs.texts(), "sentence-transformers/all-MiniLM-L6-v2"

    def relabel(version: str) -> float:
        home, variables = inputs.folder / version, both[version]
        if not home.exists():
            _seconds(home, "fit", inputs.text_project(), **variables)
        shutil.rmtree(Path(variables["LABELSPACE_CACHE"], "embeddings"), ignore_errors=True)
        output = inputs.folder / "out.parquet"
        return _seconds(
            home, "relabel", "texts", table, "--sample", "text", "-o", output, **variables
        )

    def encode() -> float:
        return json.loads(timed([*RIVALS, "encode", backbone, table, "32"])[1])["32"]

    now, release, rival = _in_turns(lambda: relabel("now"), lambda: relabel("release"), encode)
    work = "relabel 5,427 texts, nothing cached"
    return [
        _row(work, now, "the last release", release, 1.0),
        _row(work, now, "sentence-transformers' `encode` alone", rival, 1 / 2),
    ]


def csv(out: Path) -> list[Row]:
    inputs = Vectors(out / "vectors")
    space, folder = inputs.space("vector"), inputs.vectors(1_000_000)

    def relabel(kind: str) -> float:
        with tempfile.TemporaryDirectory(dir=out) as scratch:
            home, output = shutil.copytree(inputs.home, f"{scratch}/home"), f"{scratch}/o.{kind}"
            return _seconds(
                home, "relabel", space, folder / f"rows.{kind}", *LABELLED, "-o", output
            )

    text, binary = _in_turns(lambda: relabel("csv"), lambda: relabel("parquet"))
    return [_row("relabel a million vectors, CSV to CSV", text, "Parquet", binary, 1.5)]


def emotions(out: Path) -> list[Row]:
    """The backbone has been exported, and no embedding is cached."""
    variables, path = versions(out)["now"], ROOT / "examples/emotions.yaml"
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        home = Path(scratch, "home")
        _seconds(home, "fit", Texts(out / "texts").text_project(), **variables)
        shutil.rmtree(Path(variables["LABELSPACE_CACHE"], "embeddings"))
        whole = _seconds(home, "fit", path, **variables)
        _seconds(home, "space", "export", "emotions", f"{scratch}/space")
        space = load(f"{scratch}/space")
        batches = [
            [text for text, split in zip(each.samples, each.splits, strict=True) if split != "test"]
            for spec in load_project(path).datasets
            for each in open_spec(spec, "text").batches(2048)
        ]
        prepare, began = Preparer(space.manifest.inputs, space.folder), time.perf_counter()
        for batch in filter(None, batches):
            prepare(batch)
        one_pass = time.perf_counter() - began
    return [_row("fit GoEmotions and XED", whole, "one pass through the backbone", one_pass, 1.3)]


def demo(out: Path) -> list[Row]:
    sprites, both, found = Texts(out / "texts").sprites(), versions(out), {}

    def fit(version: str) -> float:
        with tempfile.TemporaryDirectory(dir=out) as home:
            return _seconds(Path(home), "fit", sprites / "project.yaml", **both[version])

    now, release = _in_turns(lambda: fit("now"), lambda: fit("release"))
    for version, variables in both.items():
        with tempfile.TemporaryDirectory(dir=out) as home:
            reply = run(Path(home), "demo", "-o", f"{home}/demo", **variables).reply()
        found[version] = min(reply["correlation"].values())
    work, peer = (
        f"the demo's fit, r {found['now']:.4f}",
        f"the last release, r {found['release']:.4f}",
    )
    return [_row(work, now, peer, release, 0.5)]


def start(out: Path) -> list[Row]:
    inputs = Vectors(out / "vectors")
    space, small = inputs.space("vector"), inputs.vectors(600) / "rows.csv"
    environment = os.environ | {"LABELSPACE_HOME": str(inputs.home), "ORT_DISABLE_TELEMETRY": "1"}
    commands = {
        "`--help`": ["--help"],
        "`inspect`, 600 rows": ["inspect", small],
        "`project`, 600 rows": ["project", space, small, "--json"],
    }
    every = [["-c", "import numpy, onnxruntime"]]
    every += [["-m", "labelspace_service", *each] for each in commands.values()]
    works = (lambda each=each: timed([sys.executable, *each], environment)[0] for each in every)
    bare, *ours = _in_turns(*works, rounds=9)
    peer = "importing NumPy and onnxruntime"
    return [_row(work, each, peer, bare, 2) for work, each in zip(commands, ours, strict=True)]


MEASURES = {each.__name__: each for each in (texts, csv, emotions, demo, start)}
