"""The light distribution, in an environment that holds its dependencies and no others.

The install is real. Those dependencies are linked from the environment that runs the tests.
"""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
import pytest
from packaging.requirements import Requirement

from tests import sensors
from tests.sensors import FLAGS
from tests.service.harness import Site

ROOT = Path(__file__).parents[2]
FULL, LIGHT = (
    tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    for folder in (ROOT, ROOT / "light")
)


def _with_all_they_need(requirements, extras=("",)):
    for each in map(Requirement, requirements):
        if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in extras):
            yield (found := distribution(each.name))
            yield from _with_all_they_need(found.requires or [], ("", *each.extras))


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("light"), symlinks=True)
    python, packages = folder / "bin/python", next(folder.glob("lib/*/site-packages"))
    build = "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", folder, ROOT / "light"
    subprocess.run([sys.executable, "-m", *build], check=True)
    install = "pip", "--python", python, "install", "--no-deps", "--no-compile", "-I"
    subprocess.run([sys.executable, "-m", *install, *folder.glob("*.whl")], check=True)
    for found in {each.name: each for each in _with_all_they_need(LIGHT["dependencies"])}.values():
        for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(found.locate_file(name))
    return folder / "bin"


@pytest.fixture
def site(programs, gauges, tmp_path, monkeypatch):
    """`site.cli` is the full install's command line, and `site.light` the light one's."""
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def light(*arguments):
        command = [programs / "labelspace", *arguments, "--json"]
        done = subprocess.run(command, capture_output=True, env=os.environ | site.variables())
        return json.loads(done.stdout or done.stderr)

    with Site(tmp_path, command=[programs / "labelspace"]) as site:
        shutil.copytree(Site(gauges).home, site.home)
        site.light = light
        yield site


def test_with_its_extras_it_asks_for_what_the_full_distribution_does():
    extras = [each for listed in LIGHT["optional-dependencies"].values() for each in listed]
    light = {each.name: each for each in map(Requirement, [*LIGHT["dependencies"], *extras])}
    full = {each.name: each for each in map(Requirement, FULL["dependencies"])}
    assert light.keys() - full.keys() == {"labelspace-light"}
    assert {name for name in full if light[name] != full[name]} == {"onnxruntime", "pyarrow"}
    assert LIGHT["scripts"] == FULL["scripts"]


def test_it_projects_relabels_merges_and_serves_as_the_full_one_does(site, gauges, sprites):
    site.cli("space", "import", sprites.exported)
    for asked in (["gauges", "--vector", "1,2,-1,3"], ["sprites", *sprites.images(2)]):
        assert site.light("project", *asked) == site.cli("project", *asked)
    table, ours, theirs = gauges / "fifths.csv", site.folder / "a.csv", site.folder / "b.csv"
    for asked in (
        ["relabel", "gauges", table, "--taxonomy", "fifths", "--to", "thirds", *FLAGS],
        ["merge", "gauges", "--to", "fifths"],
    ):
        assert site.light(*asked, "-o", ours)["written"]
        site.cli(*asked, "-o", theirs)
        pd.testing.assert_frame_equal(pd.read_csv(ours), pd.read_csv(theirs))
    server = site.serve()
    merged = server.result(server.submit("/v1/spaces/gauges/merges", {"to": "fifths"}))
    assert merged.content == ours.read_bytes()
    for route in ("crosswalk?from=thirds&to=fifths", "report"):
        server.get(f"/v1/spaces/gauges/{route}").raise_for_status()
    job = server.ended(server.submit("/v1/spaces/gauges/fits", {}))
    assert "pip install 'labelspace-light[fit]'" in json.dumps(job["error"])


def test_it_says_what_to_add(site, gauges):
    sensors.measured(sensors.THIRDS, 1).to_excel(workbook := site.folder / "rows.xlsx")
    for extra, asked in {
        "fit": ["fit", gauges / "gauges.yaml"],
        "formats": ["inspect", workbook],
    }.items():
        assert site.light(*asked)["error"].endswith(f"pip install 'labelspace-light[{extra}]'")
        assert extra in LIGHT["optional-dependencies"]
