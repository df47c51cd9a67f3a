"""A modality is one module: nothing else needs to know of it."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import labelspace
import labelspace_service
from labelspace.modalities import MODALITIES
from tests.service.harness import Site

COMMAND = [sys.executable, str(Path(__file__).with_name("colours.py"))]


def _write_project(folder):
    rng = np.random.default_rng(0)
    schemes = {"two": ([128], ["dull", "red"]), "three": ([64, 192], ["none", "some", "much"])}
    for name, (cuts, labels) in schemes.items():
        rows = [
            f"#{bytes(colour).hex()},{labels[np.digitize(colour[0], cuts)]}\n"
            for colour in rng.integers(256, size=(120, 3)).tolist()
        ]
        (folder / f"{name}.csv").write_text("".join(["paint,label\n", *rows, f"mauve,{labels[0]}"]))
    datasets = [
        {"name": name, "path": f"{name}.csv", "sample": "paint", "labels": {"redness": "label"}}
        for name in schemes
    ]
    project = {"name": "paints", "modality": "colour", "datasets": datasets}
    (folder / "project.yaml").write_text(json.dumps(project))


def test_a_new_modality_is_fitted_merged_and_served(tmp_path):
    _write_project(tmp_path)
    with Site(tmp_path, command=COMMAND) as site:
        for arguments in ("fit project.yaml", "merge paints --to two -o merged.parquet"):
            environment = os.environ | site.variables()
            subprocess.run(COMMAND + arguments.split(), cwd=tmp_path, env=environment, check=True)
        rows = pq.read_table(tmp_path / "merged.parquet").to_pylist()
        right = [(int(r["sample"][1:3], 16) >= 128) == (r["redness_label"] == "red") for r in rows]
        assert len(rows) == 240 and np.mean(right) > 0.9
        assert "#rrggbb" in next(tmp_path.glob("merged*rejected*")).read_text()

        server, route = site.serve("--no-worker"), "/v1/spaces/paints/project?taxonomy=three"
        results = server.post(route, json={"colours": ["#f01080", "#101080"]}).json()["results"]
        assert [each["labels"]["redness"] for each in results] == ["much", "none"]
        refused = server.post(route, json={"colours": ["#f01080", "mauve"]})
        assert (refused.status_code, refused.json()["index"]) == (422, 1)
        assert "takes colours, not texts" in server.post(route, json={"texts": ["a"]}).text


def test_a_project_file_knows_the_modalities_without_importing_them():
    program = "from labelspace.config.modality_names import TAKES_BACKBONE as t; print(t)"
    known = ast.literal_eval(subprocess.check_output([sys.executable, "-c", program], text=True))
    assert known == {name: bool(each.exporter) for name, each in MODALITIES.items()}


def test_nothing_else_compares_a_modality_with_a_name():
    found = []
    for package in (labelspace, labelspace_service):
        for path in Path(package.__file__).parent.rglob("*.py"):
            text = "" if path.parent.name == "modalities" else path.read_text()
            nodes = ast.walk(ast.parse(text)) if "modality" in text else ()
            for node in (each for each in nodes if isinstance(each, ast.Compare)):
                constants = {n.value for n in ast.walk(node) if isinstance(n, ast.Constant)}
                if constants & MODALITIES.keys() and "modality" in ast.unparse(node):
                    found.append(f"{path.name}: {ast.unparse(node)}")
    assert found == []
