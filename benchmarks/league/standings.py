"""The first league through the `labelspace` command, and a fit's time beside the last release."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.league import cases
from benchmarks.places import data_folder, listed, markdown
from benchmarks.release import versions

_BIN = Path(sys.executable).parent


def play(name: str, seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        (one := Path(scratch) / "cases.json").write_text(json.dumps({name: cases.specs()[name]}))
        return run_script("league.py", "--cases", one, "--data", data_folder() / "truth", seed=seed)


def run_script(name: str, *options: str | Path, seed: int) -> dict[str, Any]:
    done = subprocess.run(
        [sys.executable, cases.folder() / name, *options, "--seed", str(seed)],
        env=os.environ | {"PATH": f"{_BIN}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        check=True,
    )
    if "error" in (result := json.loads(done.stdout)):
        raise SystemExit(f"{result['case']}, seed {seed}: {result['error']}")
    return result


def table(results: dict[str, list[dict[str, Any]]]) -> str:
    def column(runs: list[dict[str, Any]], key: str) -> np.ndarray:
        return np.array([run[key] for run in runs])

    rows, groups = [], dict[str, list[np.ndarray]]()
    for name, runs in results.items():
        rival = np.maximum(column(runs, "dictionary"), column(runs, "careful"))
        lead, error = column(runs, "accuracy") - rival, column(runs, "miscalibration")
        ordered = "rho" in runs[0]
        gain = column(runs, "rho") - column(runs, "rho_steps") if ordered else lead * np.nan
        kind = "ordered" if ordered else "unordered"
        plain = runs[0]["modality"] in ("text", "vector")
        group = f"{kind} {'texts and vectors' if plain else 'tables, photographs and sounds'}"
        accuracies = (column(runs, key) for key in ("dictionary", "careful", "accuracy"))
        groups.setdefault(group, []).append(np.stack([lead, error, gain, *accuracies]))
        rows.append(
            [
                *(name, f"{column(runs, 'dictionary').mean():.3f}"),
                *(f"{column(runs, 'careful').mean():.3f}", listed(column(runs, "accuracy"))),
                *(_signed(lead), listed(error), _signed(gain) if ordered else ""),
                ", ".join(dict.fromkeys(run["verdict"] for run in runs)),
            ]
        )
    header = ["case", "dictionary", "careful", "labelspace", "lead", "miscalibration"]
    means = [
        [
            *(group, *(f"{scores.mean():.3f}" for scores in accuracies)),
            *(f"{lead.mean():+.3f}", f"{lead.min():+.3f}", f"{error.mean():.3f}"),
            *(("", "") if np.isnan(gain[0]) else (f"{gain.mean():+.3f}", f"{gain.min():+.3f}")),
        ]
        for group, each in groups.items()
        for lead, error, gain, *accuracies in [np.concatenate(each, axis=1)]
    ]
    summary = ["cases", *header[1:4], "mean lead", "worst lead", "miscalibration"]
    summary += ["mean rho gain", "worst"]
    return markdown(summary, means) + "\n" + markdown([*header, "rho gain", "verdict"], rows)


def _signed(values: np.ndarray) -> str:
    return ", ".join(f"{value:+.3f}" for value in values)


def seconds(name: str, out: Path) -> dict[str, float]:
    """Of `labelspace fit`, with the backbone exported already and no embedding cached."""
    case, found = cases.build(name, 0), {}
    for version, variables in versions(out).items():
        environment, cache = os.environ | variables, Path(variables["LABELSPACE_CACHE"])
        if case.modality == "text" and not (cache / "backbones").exists():
            _fit(cases.build("sst-named", 0), environment)
        shutil.rmtree(cache / "embeddings", ignore_errors=True)
        found[version] = _fit(case, environment)
    return found


def _fit(case: Any, environment: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        datasets = []
        for side, rows in case.sides.items():
            rows[case.features].assign(label=rows[side]).to_csv(
                f"{scratch}/{side}.csv", index=False
            )
            reader = {"sample": cases.sample(case), "labels": {"y": "label"}}
            datasets.append({"name": side, "path": f"{side}.csv", **reader})
        project = {"name": "case", "modality": case.modality, "datasets": datasets}
        Path(scratch, "case.yaml").write_text(json.dumps(project))
        environment, began = environment | {"LABELSPACE_HOME": f"{scratch}/home"}, time.monotonic()
        command = [_BIN / "labelspace", "fit", "case.yaml"]
        subprocess.run(command, cwd=scratch, env=environment, capture_output=True, check=True)
        return time.monotonic() - began


def times(results: dict[str, dict[str, float]]) -> str:
    rows = [
        [
            name,
            f"{each['release']:.1f}",
            f"{each['now']:.1f}",
            f"{each['now'] / each['release']:.2f}",
        ]
        for name, each in results.items()
    ]
    return markdown(["case", "last release, seconds", "now", "ratio"], rows)
