"""docs/inputs.md says what the code does."""

import re
from dataclasses import asdict
from pathlib import Path

import pytest

from labelspace.config.project import Project, load_project
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_spec
from labelspace.limits import Limits

PAGE = (Path(__file__).parents[2] / "docs" / "inputs.md").read_text(encoding="utf-8")


def test_every_limit_is_stated_with_its_default():
    units = {"": 1, "MiB": 2**20, "GiB": 2**30}
    rows = re.findall(r"^\| `([A-Z_]+)` \| ([\d.,]+) ?(\w*) \|", PAGE, re.MULTILINE)
    stated = {name.lower(): float(n.replace(",", "")) * units[unit] for name, n, unit in rows}
    assert stated == asdict(Limits())


@pytest.mark.parametrize("model", [Project, ReaderOptions])
def test_every_key_has_a_row(model):
    assert [key for key in model.model_fields if f"\n| `{key}` |" not in PAGE] == []


def test_the_example_project_reads_the_corpora(shared_data, tmp_path):
    for name in ("goemotions", "xed"):
        (tmp_path / name).symlink_to(shared_data / name)
    (tmp_path / "p.yaml").write_text(PAGE.partition("```yaml\n")[2].partition("```")[0])
    specs = load_project(tmp_path / "p.yaml").datasets
    assert [len(open_spec(spec, "text").label_counts()["emotion"]) for spec in specs] == [28, 9]
