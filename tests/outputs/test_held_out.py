"""Test rows shape nothing, and in a dataset to train on they have only labels that people gave."""

import json
from collections import Counter

import datasets
import numpy as np
import pandas as pd
import pytest

import labelspace
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.data.held_out import HeldOut
from tests import merges

SCHEMES = {"a": ["cat", "bird", "bird", "fish"], "b": ["feline", "owl", "hen", "carp"]}


def fit(frames, **keys):
    specs = [{"name": name, "data": frame, **merges.READER} for name, frame in frames.items()]
    return labelspace.fit({"modality": "vector", "datasets": specs, **keys}, progress=False)


def frames():
    sides = merges.classes(SCHEMES, rows=200)
    return {name: merges.own(sides, name) for name in sides}


def folders(folder):
    return {path.parent.name: pd.read_parquet(path) for path in folder.glob("*/rows.parquet")}


def same_fit(first, second):
    points = np.random.default_rng(0).normal(size=(20, 6))
    placed = (space.project(points).coordinates["y"] for space in (first, second))
    return np.array_equal(*placed)


@pytest.fixture(scope="module")
def stated():
    return fit(frames(), split=[80, 10, 10])


def test_a_fit_learns_nothing_from_another_datasets_test_sample():
    a, b = frames().values()
    a = a.assign(split=["test"] * 20 + ["train"] * 180)
    leaky = pd.concat([b, a[:20].drop(columns="split").assign(label="carp")])
    leaky = leaky[leaky.columns[::-1]]  # a sample is the same in any order of its columns
    reversed_b = {**merges.READER, "sample": merges.COLUMNS[::-1], "name": "b", "data": leaky}
    project = {"modality": "vector", "datasets": [{"name": "a", "data": a, **merges.READER}]}
    project["datasets"].append(reversed_b)
    with pytest.warns(UserWarning, match="b: 20 rows were left out"):
        space = labelspace.fit(project, progress=False)
    assert space.manifest.datasets[1].rows == {"train": 200, "dev": 0, "test": 0, "leaked": 20}
    assert same_fit(space, clean := fit({"a": a, "b": b}))
    assert not same_fit(labelspace.fit(project, keep_leaks=True, progress=False), clean)
    with pytest.warns(UserWarning, match="20 rows were left out"):
        assert len(space.merge(without="a")) == 200  # the test set may be the one that is left out


def test_rows_that_a_project_deals_to_test_are_not_fitted_on(stated):
    rows = stated.merge(to="a").to_pandas()
    assert rows.groupby(["dataset", "split"]).size().tolist() == [20, 20, 160] * 2
    assert [each.rows["test"] for each in stated.manifest.datasets] == [20, 20]
    splits = rows.groupby("dataset").split
    told = {
        name: each.assign(split=list(splits.get_group(name))) for name, each in frames().items()
    }
    for frame in told.values():
        frame.loc[frame.split == "test", merges.COLUMNS] *= -1
    assert same_fit(stated, fit(told))


def test_a_stated_split_holds_in_every_later_merge(stated, tmp_path):
    space, before = merges.view(stated), stated.merge().to_pandas().split.tolist()
    more = merges.own(merges.classes({"c": ["p", "q", "q", "r"]}, seed=5, rows=100), "c")
    taxonomy = space.register("c", more, **merges.READER)
    assert sum(label.count for label in taxonomy.layer("y").labels) == 90
    done = space.merge(tmp_path / "m.parquet", to="c", split=[0.8, 0.1, 0.1])
    assert pd.read_parquet(done.output).split.tolist()[:400] == before
    assert done.datasets[2].splits == {"train": 80, "dev": 10, "test": 10} and not done.warnings
    with pytest.raises(labelspace.InputError, match="split 80,10,10 before the fit"):
        space.merge(split=[60, 20, 20])


def test_guessed_labels_go_in_a_split_of_their_own(stated, tmp_path):
    rules = [
        {"taxonomy": "b", "label": "feline", "rename": "cat"},
        {"taxonomy": "b", "label": "owl", "restrict": ["bird", "fish"]},
    ]
    stated.merge(tmp_path / "out", to="a", samples=True, rules=rules)
    parts = folders(tmp_path / "out")
    for name in ("test", "validation"):
        theirs = parts[name][parts[name].dataset == "b"]
        assert set(parts[name].y_decided_by) == {"original", "rule"}
        assert set(theirs.y_original.str[0]) == {"feline"} and len(parts[name]) == 20 + len(theirs)
    assert set(parts["guessed"].y_original.str[0]) == {"owl", "hen", "carp"}
    sizes = {name: len(part) for name, part in parts.items()}
    assert sizes["train"] == 320 and sum(sizes.values()) == 400

    def loaded(*where, **options):
        found = datasets.load_dataset(*where, cache_dir=tmp_path / "cache", **options)
        return {name: len(split) for name, split in found.items()}

    assert loaded(str(tmp_path / "out")) == sizes
    del sizes["guessed"]
    assert loaded("parquet", data_dir=str(tmp_path / "out")) == sizes


def test_a_split_after_the_fit_says_so(tmp_path):
    space = fit(frames())
    with pytest.warns(UserWarning, match="40 rows were dealt to test after the fit"):
        space.merge(tmp_path / "out", to="a", samples=True, split=[80, 10, 10])
    assert folders(tmp_path / "out")["test"].y_decided_by.tolist() == ["original"] * 20
    assert "after the fit" in (tmp_path / "out/README.md").read_text()
    assert (
        "after the fit" in json.loads((tmp_path / "out/manifest.json").read_text())["warnings"][0]
    )


def test_the_shares_hold_where_every_label_is_rare():
    rare = frames()["a"].assign(label=[f"label {at // 2}" for at in range(200)])
    dataset = open_dataset(rare, ReaderOptions(**merges.READER))
    (batch,) = map(HeldOut([dataset], [70, 10, 20]).dealt, dataset.batches())
    assert Counter(batch.splits) == {"train": 140, "dev": 20, "test": 40}
