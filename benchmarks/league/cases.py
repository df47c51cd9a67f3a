"""The league's own scripts, which lie beside the public data, and its cases as projects."""

import importlib
import json
import sys
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import labelspace
from benchmarks.places import data_folder

WAYS = ("ab", "ba")


def folder() -> Path:
    if not (found := data_folder().parent / "league").is_dir():
        raise SystemExit(f"{found} does not exist. Put the league beside the public data.")
    return found


def script(name: str) -> Any:
    if str(folder()) not in sys.path:
        sys.path.append(str(folder()))
    return importlib.import_module(name)


@cache
def specs() -> dict[str, dict[str, Any]]:
    return json.loads((folder() / "cases.json").read_text())


def build(name: str, seed: int, **changes: Any) -> Any:
    return script("cases").build(specs()[name] | changes, data_folder() / "truth", seed)


def sample(case: Any) -> Any:
    return case.features if case.modality in ("vector", "table") else case.features[0]


def fit(case: Any, seed: int, **keys: Any) -> labelspace.Space:
    reader = {"sample": sample(case), "labels": {"y": "label"}}
    datasets = [
        {"name": side, "data": rows[case.features].assign(label=rows[side]), **reader}
        for side, rows in case.sides.items()
    ]
    with warnings.catch_warnings(action="ignore"):
        project = {"modality": case.modality, "datasets": datasets, **keys}
        return labelspace.fit(project, seed=seed, progress=False)


def translated(space: labelspace.Space, case: Any, source: str, target: str) -> pd.DataFrame:
    """As the league merges: every row gets a label, unless some have none to get."""
    truth = case.sides[source][target].to_numpy()
    rows = space.merge(to=target, **({} if "" in truth else {"abstain_below": 0})).to_pandas()
    rows = rows[rows.dataset == source].reset_index(drop=True)
    return rows.assign(right=rows.y_label.fillna("") == truth)


def miscalibration(rows: pd.DataFrame) -> float:
    labelled = rows[rows.y_label.notna()].sort_values("y_probability")
    gaps = np.array_split((labelled.y_probability - labelled.right).to_numpy(float), 10)
    return float(np.mean([abs(each.mean()) for each in gaps]))
