"""Whether a relation that is given as so sure is right so often, over both leagues."""

import warnings
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

import labelspace
from benchmarks.league import cases, field
from benchmarks.places import data_folder, markdown

_DEALT = ("abalone", "wine-shift", "sst", "trec", "clinc-lumps", "clinc-partial")
_BINS = (0, 0.7, 0.85, 0.95, 1.01)


def names() -> list[str]:
    return [*field.specs(), *_DEALT]


def measure(name: str, seed: int) -> list[tuple[float, bool]]:
    """Each stated relation's confidence, and whether its two labels do correspond."""
    if name in _DEALT:
        case = cases.build(name, seed)
        space, every = cases.fit(case, seed), pd.concat(case.sides.values())
        true = {("a", "b"): set(zip(every.a, every.b, strict=True))}
    else:
        space, true = _field(name, seed)
    return [
        (entry.evidence[other].confidence, (label, other) in pairs)
        for way, pairs in true.items()
        for label, entry in space.crosswalk(*way).attributes["y"].items()
        for other in entry.relations
    ]


def _field(name: str, seed: int) -> tuple[labelspace.Space, dict[tuple[str, str], Any]]:
    sources, keys = [data_folder() / "sources"], cases.folder() / "keys"
    case = cases.script("field").build(field.specs()[name], sources, keys, seed)
    reader = {"sample": case.sample, "labels": {"y": "label"}}
    datasets = [
        {"name": each, "data": rows[[case.sample, "label"]], **reader}
        for each, rows in case.rows.items()
    ]
    with warnings.catch_warnings(action="ignore"):
        project = {"modality": case.modality, "datasets": datasets}
        space = labelspace.fit(project, seed=seed, progress=False)
    return space, {
        (a, b): {
            (label, other)
            for label, concept in zip(case.rows[a].label, case.rows[a].concept, strict=True)
            for other in case.fair[a, concept, b]
        }
        for a, b in combinations(case.rows, 2)
    }


def table(results: dict[str, list[list[tuple[float, bool]]]]) -> str:
    said, right = np.array([each for runs in results.values() for run in runs for each in run]).T
    which = np.digitize(said, _BINS)
    rows = [
        [(own := which == at).sum(), f"{said[own].mean():.2f}", f"{right[own].mean():.2f}"]
        for at in np.unique(which)
    ]
    return markdown(["relations", "mean confidence", "share right"], rows)
