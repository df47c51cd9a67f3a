"""Time and peak memory of `labelspace relabel`, beside those for a tenth as many rows."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.service.target import Target
from benchmarks.streaming.runs import run

LABELLED = "--taxonomy", "seen", "--label", "x=label", "--to", "seen"


def _relabel(inputs, modality, path, rows, ending, *flags):
    space = inputs.space(modality)
    with tempfile.TemporaryDirectory(dir=inputs.folder) as folder:
        home = shutil.copytree(inputs.home, Path(folder) / "home")  # it gains the mapping
        done = run(home, "relabel", space, path, *flags, "-o", Path(folder) / f"out.{ending}")
    if (written := done.reply()["written"]) != rows:
        raise RuntimeError(f"{written:,} of {rows:,} rows of {path} were written.")
    print(f"       {rows:>9,} rows of {path.name}: {done}", flush=True)
    return done


def _ratios(name, tenth, whole):
    yield Target(f"{name}, time over a tenth's", whole.seconds / tenth.seconds, below=11)
    yield Target(f"{name}, memory over a tenth's", whole.megabytes / tenth.megabytes, below=1.3)


def measure_vectors(inputs):
    for kind in ("csv", "parquet"):
        runs = [
            _relabel(inputs, "vector", inputs.vectors(n) / f"rows.{kind}", n, kind, *LABELLED)
            for n in (100_000, 1_000_000)
        ]
        yield from _ratios(f"1,000,000 vectors in {kind}", *runs)


def measure_images(inputs):
    for layout, name in (("a table", "labels.csv"), ("class folders", "classes")):
        runs = [
            _relabel(inputs, "image", inputs.images(n) / name, n, "csv", *LABELLED)
            for n in (20_000, 200_000)
        ]
        yield from _ratios(f"200,000 images in {layout}", *runs)


def measure_dsprites(inputs):
    done = _relabel(inputs, "image", inputs.dsprites(), 737_280, "parquet")
    yield Target("737,280 images in an npz, MB", done.megabytes, below=1000)
