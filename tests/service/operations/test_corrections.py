"""Stored rules and answers, through a union and through a new fit."""

import shutil

import pandas as pd
import pytest
import yaml

from tests import merges
from tests.service.harness import Site

SCHEMES = {"a": ["p", "q", "q", "r", "x"], "b": ["s", "t", "u", "v", "w"]}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("corrections")) as site:
        sides = merges.classes(SCHEMES, rows=150)
        for name in sides:
            merges.own(sides, name).round(3).to_csv(site.folder / f"{name}.csv", index=False)
        datasets = [{"name": name, "path": f"{name}.csv", **merges.READER} for name in sides]
        project = {"name": "s", "modality": "vector", "datasets": datasets}
        (site.folder / "s.yaml").write_text(yaml.safe_dump(project))
        site.cli("fit", site.folder / "s.yaml")
        return site.folder


@pytest.fixture
def site(fitted, tmp_path):
    with Site(shutil.copytree(fitted, tmp_path / "copy")) as site:
        yield site


def merged(site, *target):
    site.cli("merge", "s", *target, "-o", site.folder / "m.parquet")
    rows = pd.read_parquet(site.folder / "m.parquet")
    return rows.assign(own=rows.y_original.str[0], sample=rows["sample"].map(tuple))


def answer(site, rows, label):
    sheet = pd.DataFrame({"dataset": "a", "id": rows.id, "answer": label})
    sheet.to_csv(site.folder / "answers.csv", index=False)
    return site.run("review", "s", "--to", "b", "--apply", site.folder / "answers.csv")


def test_a_rule_against_one_pair_changes_only_that_pairs_rows_in_the_union(site):
    before = merged(site, "--union")
    site.cli("rule", "set", "s", "a", "b", "p", *"tuvw")
    after = merged(site, "--union")
    assert set(after.own[after.y_label != before.y_label]) <= {"p", "s"}
    assert set(after.y_label[after.own == "p"]).isdisjoint(after.y_label[after.own == "s"])
    assert after.y_label.nunique() == before.y_label.nunique() + 1


def test_an_answer_stands_against_a_rule_and_that_is_said(site):
    site.cli("rule", "set", "s", "a", "b", "q", "t")
    rows = merged(site, "--to", "b").query("own == 'q'")[:2]
    assert "rule" in answer(site, rows, "u").stderr
    after = merged(site, "--to", "b").query("own == 'q'")
    assert after.y_label.tolist() == ["u"] * 2 + ["t"] * (len(after) - 2)


def test_a_new_fit_keeps_each_answer_on_its_sample_and_lists_those_that_are_gone(site):
    rows = merged(site, "--to", "b")[:19]
    assert answer(site, rows, "w").exit_code == 0
    pd.read_csv(site.folder / "a.csv")[1:].to_csv(site.folder / "less.csv", index=False)
    site.cli("dataset", "replace", "a", site.folder / "less.csv")
    (lost,) = site.cli("space", "refit", "s")["not_carried_over"]
    assert "answer" in lost
    reviewed = merged(site, "--to", "b").query("y_decided_by == 'review'")
    assert reviewed["sample"].tolist() == rows["sample"][1:].tolist()
