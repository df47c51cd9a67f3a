import json

import numpy as np
import pandas as pd
import pytest
import yaml

import labelspace
from labelspace.space.translate.rules_file import rules_text
from tests.levels import FIFTHS, READER, vectors


def relabel(space, levels, labels, **options):
    data = {"vector": vectors(levels), "label": labels}
    return space.relabel(data, **READER, **{"taxonomy": "fifths", "to": "thirds"} | options)


def column(rows, name):
    return rows.table[f"level_{name}"].to_pylist()


def test_the_sample_decides_within_a_label_that_straddles_a_border(space):
    rows = relabel(space, [0.23, 0.39, 0.9], ["two", "two", ""])
    assert column(rows, "label") == ["low", "mid", "high"]
    assert column(rows, "source") == ["both", "both", "sample"]
    assert column(rows, "decided_by") == ["model"] * 3
    assert [sum(each.values()) for each in column(rows, "probabilities")] == pytest.approx([1] * 3)
    assert rows.table.column_names[:4] == ["vector", "label", "level_0", "level_0_sd"]


def test_a_row_in_the_target_taxonomy_keeps_its_label(space):
    rows = relabel(space, [0.05], ["five"], to="fifths")
    assert (column(rows, "label"), column(rows, "decided_by")) == (["five"], ["original"])


def test_labels_alone_get_their_gaussians(space):
    rows = space.relabel({"l": ["four", ""]}, sample=[], labels={"level": "l"}, taxonomy="fifths")
    placed = space.project_labels("fifths", "level", ["four"])
    assert column(rows, "0") == [pytest.approx(placed.coordinates["level"].item(), abs=1e-6), None]
    assert column(rows, "source") == ["label", None]


def test_doubtful_rows_and_outliers_abstain(space):
    alone = {"l": ["two", "three"]}
    options = {"sample": [], "labels": {"level": "l"}, "taxonomy": "fifths", "to": "thirds"}
    assert column(space.relabel(alone, abstain_below=0.9, **options), "label") == [None, "mid"]
    strange = space.relabel(50 * np.ones((1, 12)), to="thirds")
    assert strange.table["outlier"].to_pylist() == [True]
    assert column(strange, "decided_by") == ["abstained"]


def test_rules_beat_the_model(space):
    rules = [
        {"taxonomy": "fifths", "label": "one", "rename": "high"},
        {"taxonomy": "fifths", "label": "two", "restrict": ["mid", "high"]},
        {"taxonomy": "fifths", "label": "three", "drop": True},
    ]
    rows = relabel(space, [0.1, 0.25, 0.5, 0.9], ["one", "two", "three", "five"], rules=rules)
    assert column(rows, "label") == ["high", "mid", "high"]
    assert column(rows, "decided_by") == ["rule", "rule", "model"]
    assert [(row.line, row.reason) for row in rows.rejected] == [
        (3, "a rule drops the label 'three'")
    ]


def test_a_rule_groups_the_targets_own_labels(space):
    rules = [{"taxonomy": "thirds", "labels": ["low", "mid"], "group": "not high"}]
    rows = relabel(space, [0.1, 0.5, 0.9], ["one", "three", "five"], rules=rules)
    assert column(rows, "label") == ["not high", "not high", "high"]


def test_a_crosswalk_follows_the_ranges_and_works_as_a_rules_file(space):
    crosswalk = space.crosswalk("fifths", "thirds")
    entries = crosswalk.attributes["level"]
    assert [entries[name].best for name in FIFTHS] == ["low", "low", "mid", "high", "high"]
    assert entries["two"].probabilities["low"] == pytest.approx(2 / 3, abs=0.15)
    assert entries["two"].probabilities["high"] < 0.01
    rules = yaml.safe_load(rules_text(crosswalk))
    rows = relabel(space, [0.1, 0.39], ["one", "two"], rules=rules)
    assert (column(rows, "label"), column(rows, "decided_by")) == (["low", "mid"], ["rule"] * 2)


def test_an_unknown_label_rejects_its_row_alone(space):
    with pytest.warns(UserWarning, match="Did you mean 'three'"):
        rows = relabel(space, [0.1, 0.5, 0.9], ["One", "thre", "five"])
    assert (column(rows, "label"), len(rows.rejected)) == (["low", "high"], 1)


def test_a_users_column_is_never_overwritten(space, tmp_path):
    data = {"vector": vectors([0.5]), "outlier": ["mine"]}
    with pytest.raises(labelspace.InputError, match="already has a column 'outlier'"):
        space.relabel(data, tmp_path / "out.csv", sample="vector")
    assert not list(tmp_path.iterdir())
    table = space.relabel(data, sample="vector", prefix="new_").table
    assert (table["outlier"].to_pylist(), table["new_outlier"].to_pylist()) == (["mine"], [False])


def test_a_merge_keeps_splits_and_records_counts_and_repeats(space, tmp_path):
    shared = vectors([0.1, 0.5, 0.9])
    datasets = [
        {
            "name": "a",
            "taxonomy": "thirds",
            "data": {
                "vector": shared,
                "label": ["low", "mid", "high"],
                "split": ["train", "dev", "train"],
            },
        },
        {
            "name": "b",
            "taxonomy": "fifths",
            "data": {"vector": shared[:1], "label": ["one"], "split": ["test"]},
        },
    ]
    project = {
        "modality": "vector",
        "datasets": [d | READER | {"split": "split"} for d in datasets],
    }
    space.merge(tmp_path / "all.csv", project=project, to="thirds", keep_leaks=True)
    frame = pd.read_csv(tmp_path / "all.csv")
    assert list(frame.columns[:5]) == ["dataset", "id", "split", "sample", "level_original"]
    assert list(frame["split"]) == ["train", "dev", "train", "test"]
    assert list(frame["level_label"]) == ["low", "mid", "high", "low"]
    assert json.loads(frame["level_original"][3]) == ["one"]
    manifest = json.loads((tmp_path / "all.csv.manifest.json").read_text())
    assert manifest["repeats"] == [{"first": "a/train", "second": "b/test", "samples": 1}]
    assert [d["decided_by"]["level"] for d in manifest["datasets"]] == [
        {"original": 3},
        {"model": 1},
    ]
