"""The demo: two generated datasets, fitted, merged, and measured against the truth."""

import csv
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from labelspace.config.project import load_project
from labelspace.labels.records import Grade
from labelspace.progress import Progress
from labelspace.report import write_report
from labelspace.synthetic.sprites import generate_sprites
from labelspace_service.operations.catalogue.spaces import open_space
from labelspace_service.operations.rows.merging import merge
from labelspace_service.operations.versions.fitting import FitOptions, fit
from labelspace_service.operations.watcher import Watcher
from labelspace_service.store.store import Store


class Demo(BaseModel):
    space: str
    version: int
    verdict: Grade
    axes: dict[str, int]
    correlation: dict[str, float]
    """Pearson's |r| between each first coordinate and the true position."""
    unseen: int
    rows: int
    output: str
    report: str
    example: str


def run_demo(store: Store, folder: Path, count: int, seed: int, progress: Progress) -> Demo:
    data = folder / f"sprites-{count}-{seed}"  # so that a second run finds them, or draws others
    if not (data / "project.yaml").exists():
        generate_sprites(data, count=count, seed=seed, progress=progress)
    project = load_project(data / "project.yaml")
    fitted = fit(store, project, FitOptions(seed=seed), Watcher(progress))
    stored = open_space(store, f"{fitted.space}@{fitted.version}")
    merged = merge(
        store, stored, folder / "merged.csv", {"to": "hp", "force": True}, None, progress
    )
    progress("Writing the report", 0, None)
    write_report(stored.space, folder / "report.html")

    # From the images alone: the test rows' labels would flatter the result.
    images, truth = [], []
    for spec in project.datasets:
        with (data / spec.name / "labels.csv").open(newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
        images += [data / spec.name / row["file"] for row in rows]
        truth += rows
    correlation = {
        name: abs(np.corrcoef(points[:, 0], [float(row[f"true_{name}"]) for row in truth])[0, 1])
        for name, points in stored.space.project(images).coordinates.items()
    }
    return Demo(
        **fitted.model_dump(include=set(Demo.model_fields)),
        correlation=correlation,
        unseen=len(images),
        rows=merged.written,
        output=merged.output,
        report=str(folder / "report.html"),
        example=str(images[0]),
    )
