"""The field league: datasets that different people collected, beside an hour's script."""

import json
from typing import Any

import numpy as np

from benchmarks.league import cases, standings
from benchmarks.places import listed, markdown

_RIVALS = ("means", "names", "classifier", "nothing")
_MEASURES = ("precision", "recall", "sure_but_wrong", "inflation", "overpromise")


def specs() -> dict[str, Any]:
    return json.loads((cases.folder() / "field.json").read_text())


def play(name: str, seed: int) -> dict[str, Any]:
    return standings.run_script("field.py", name, seed=seed)


def table(results: dict[str, list[dict[str, Any]]]) -> str:
    """A case's best rival is the best on the mean of the seeds."""
    rows, means = [], []
    for name, runs in results.items():
        figures = {
            key: [np.nan if run[key] is None else run[key] for run in runs]
            for key in ("accuracy", *_RIVALS, *_MEASURES)
        }
        best = max(_RIVALS, key=lambda rival: np.mean(figures[rival]))
        shown = [figures[key] for key in ("accuracy", best, *_MEASURES)]
        verdicts = ", ".join(run["verdict"] for run in runs)
        rows.append([name, best, *map(listed, shown), verdicts])
        means.append(shown)
    mean = ["mean", "", *(f"{each:.3f}" for each in np.nanmean(means, axis=(0, 2))), ""]
    header = ["case", "best rival", "labelspace", "the rival", *_MEASURES, "verdict"]
    return markdown(header, [*rows, mean]).replace("nan", "-")
