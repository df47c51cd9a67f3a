"""Each command's time as the rows, the labels or the datasets grow, on generated vectors."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.streaming.runs import run

WIDTH = 384
_AT_ONCE = 20_000
SERIES = {
    "rows": [{"rows": rows} for rows in (10_000, 100_000, 1_000_000)],
    "labels": [{"rows": 30_000, "labels": labels} for labels in (10, 100, 1000)],
    "datasets": [{"rows": 1500 * count, "datasets": count} for count in (2, 6, 20)],
}
HEADER = ["rows", "labels", "datasets", "fit", "its MB", "merge", "crosswalk", "union", "report"]


def write_project(folder: Path, rows: int, labels: int, datasets: int) -> Path:
    """Samples lie around 1.5 centres a label. Each dataset lumps pairs of its own choice."""
    rng, specs = np.random.default_rng(0), []
    centres = rng.normal(size=(labels * 3 // 2, 32)) @ rng.normal(size=(32, WIDTH)) / 32**0.5
    schema = pa.schema({"vector": pa.list_(pa.float32(), WIDTH), "label": pa.string()})
    for number in range(datasets):
        name, own = f"d{number}", rows // datasets
        names = pa.array([f"{name}-{at % labels:x}x" for at in rng.permutation(len(centres))])
        with pq.ParquetWriter(folder / f"{name}.parquet", schema) as writer:
            for start in range(0, own, _AT_ONCE):
                which = rng.integers(len(centres), size=min(_AT_ONCE, own - start))
                vectors = centres[which] + 2 * rng.standard_normal((len(which), WIDTH))
                column = pa.FixedSizeListArray.from_arrays(vectors.astype("f4").ravel(), WIDTH)
                writer.write_table(pa.table([column, names.take(which)], schema))
        reader = {"sample": "vector", "labels": {"y": "label"}}
        specs.append({"name": name, "path": f"{name}.parquet", **reader})
    project = {"name": "grown", "modality": "vector", "datasets": specs}
    (path := folder / "project.yaml").write_text(json.dumps(project))
    return path


def measure(out: Path, rows: int, labels: int = 10, datasets: int = 2) -> list[str]:
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        folder = Path(scratch)
        commands = [
            ["fit", write_project(folder, rows, labels, datasets)],
            ["merge", "grown", "--to", "d0", "-o", folder / "merged.parquet"],
            ["crosswalk", "grown", "d1", "d0"],
            ["merge", "grown", "--union", "-o", folder / "merged.parquet"],
            ["report", "grown", "-o", folder / "report.html"],
        ]
        fit, *others = runs = [run(folder / "home", *command) for command in commands]
    for each in runs:
        each.reply()
    sizes = f"{rows:,}", f"{labels:,}", str(datasets)
    seconds = (f"{each.seconds:.1f}" for each in others)
    return [*sizes, f"{fit.seconds:.1f}", f"{fit.megabytes:,.0f}", *seconds]
