"""Whole commands, each timed beside its peer. Every measure gives rows of one table."""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.bench.timing import Row, fresh_cache, in_turns, row, seconds
from benchmarks.places import ROOT
from benchmarks.service.inputs import Inputs as Texts
from benchmarks.service.relabelling import RIVALS, timed
from benchmarks.streaming.inputs import Inputs as Vectors
from benchmarks.streaming.scaling import LABELLED
from labelspace import load
from labelspace.config.project import load_project
from labelspace.data.dataset import open_spec
from labelspace.space.runtime.preparation import Preparer


def texts(out: Path) -> list[Row]:
    inputs, backbone = Texts(out / "texts"), "sentence-transformers/all-MiniLM-L6-v2"
    table, home = inputs.texts(), inputs.folder / "home"
    if not home.exists():
        seconds(home, "fit", inputs.text_project())

    def relabel() -> float:
        with tempfile.TemporaryDirectory(dir=out) as scratch:
            asked = "relabel", "texts", table, "--sample", "text", "-o", f"{scratch}/out.parquet"
            return seconds(home, *asked, **fresh_cache(Path(scratch, "cache")))

    def encode() -> float:
        return json.loads(timed([*RIVALS, "encode", backbone, table, "32"])[1])["32"]

    ours, rival = in_turns(relabel, encode)
    return [row("Relabel 5,427 texts", ours, "sentence-transformers' `encode`", rival, 1 / 2.5)]


def csv(out: Path) -> list[Row]:
    inputs = Vectors(out / "vectors")
    space, folder = inputs.space("vector"), inputs.vectors(1_000_000)

    def relabel(kind: str) -> float:
        with tempfile.TemporaryDirectory(dir=out) as scratch:
            home, output = shutil.copytree(inputs.home, f"{scratch}/home"), f"{scratch}/o.{kind}"
            return seconds(home, "relabel", space, folder / f"rows.{kind}", *LABELLED, "-o", output)

    text, binary = in_turns(lambda: relabel("csv"), lambda: relabel("parquet"))
    return [row("relabel a million vectors, CSV to CSV", text, "Parquet", binary, 1.5)]


def emotions(out: Path) -> list[Row]:
    """The backbone has been exported, and no embedding is cached."""
    path = ROOT / "examples/emotions.yaml"
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        home, variables = Path(scratch, "home"), fresh_cache(Path(scratch, "cache"))
        seconds(home, "fit", Texts(out / "texts").text_project())
        whole = seconds(home, "fit", path, **variables)
        seconds(home, "space", "export", "emotions", f"{scratch}/space")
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
    return [row("fit GoEmotions and XED", whole, "one pass through the backbone", one_pass, 1.3)]


def start(out: Path) -> list[Row]:
    inputs = Vectors(out / "vectors")
    space, small = inputs.space("vector"), inputs.vectors(600) / "rows.csv"
    environment = os.environ | {"LABELSPACE_HOME": str(inputs.home), "ORT_DISABLE_TELEMETRY": "1"}
    commands = {
        "`inspect`, 600 rows": ["inspect", small],
        "`project`, 600 rows": ["project", space, small, "--json"],
    }
    every = [["-c", "import numpy, onnxruntime"]]
    every += [["-m", "labelspace_service", *each] for each in commands.values()]
    works = (lambda each=each: timed([sys.executable, *each], environment)[0] for each in every)
    bare, *ours = in_turns(*works, rounds=9)
    peer = "importing NumPy and onnxruntime"
    return [row(work, each, peer, bare, 3) for work, each in zip(commands, ours, strict=True)]


MEASURES = {each.__name__: each for each in (texts, start, csv, emotions)}
