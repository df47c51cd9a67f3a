"""Fits and merges of small datasets whose right answers are known."""

import json

import numpy as np
import pandas as pd
import pytest

import labelspace
from tests import merges
from tests.merges import COLUMNS, READER, accuracy, translated

PARTIAL = {
    "a": ["a0", "lump", "lump", "a3", "a4", "", "a6", "a7"],
    "b": ["b0", "b1", "b2", "b3", "", "b5", "b6", "b7"],
}


@pytest.fixture(scope="module")
def partial():
    sides = merges.classes(PARTIAL)
    return merges.fit(sides), sides


@pytest.fixture(scope="module")
def banded():
    sides = merges.ages()
    return merges.fit(sides, use_names=False), sides


def reasons(space):
    return " ".join(space.verdict.reasons)


def test_bands_get_one_axis_on_which_no_row_leaves_its_own(banded):
    space, sides = banded
    rows, truth = space.merge().to_pandas(), pd.concat(sides.values(), ignore_index=True)
    assert space.axes == {"y": 1}
    along = rows.y_0 * np.sign(rows.y_0.corr(truth.truth))
    own = along[rows.dataset == "census"].groupby(truth.census).agg(["min", "max"])
    assert own["max"]["young"] <= own["min"]["middle"] < own["max"]["middle"] <= own["min"]["old"]
    steps = truth.groupby(rows.y_original).truth.transform("mean")
    assert along.corr(truth.truth, "spearman") > steps.corr(truth.truth, "spearman") + 0.03


def test_a_rows_sd_is_its_own_and_its_interval_holds(banded):
    space, sides = banded
    rows, truth = space.merge().to_pandas(), pd.concat(sides.values(), ignore_index=True).truth
    place = np.sign(rows.y_0.corr(truth)) * (truth - truth.mean()) / truth.std()
    assert rows.y_0_sd.max() > 2 * rows.y_0_sd.min()
    assert 0.84 < np.mean(np.abs(rows.y_0 - place) < 1.645 * rows.y_0_sd) < 0.95


def test_the_expected_accuracy_comes_true_and_beats_a_dictionary(banded, tmp_path):
    space, sides = banded
    space.merge(output := tmp_path / "m.csv", to="survey")
    (stated,) = json.loads(output.with_name("m.csv.manifest.json").read_text())["translations"]
    assert (stated["from"], stated["to"], stated["attribute"]) == ("census", "survey", "y")
    found = accuracy(space, sides, "census", "survey", abstain_below=0)
    dictionary = pd.crosstab(sides["census"].census, sides["census"].survey).max(axis=1).sum() / 500
    assert found == pytest.approx(stated["expected_accuracy"], abs=0.05)
    assert found > dictionary + 0.1
    assert space.verdict.grade == "good"


def test_a_lump_is_split_and_a_label_with_no_counterpart_abstains(partial):
    space, sides = partial
    rows = translated(space, "a", "b")
    assert set(rows.y_decided_by[sides["a"].a == "a4"]) == {"abstained"}
    assert min(accuracy(space, sides, *way) for way in ("ab", "ba")) > 0.98
    forced = translated(space, "a", "b", abstain_below=0)
    assert forced.y_label.notna().all()
    assert forced.y_probability[sides["a"].a == "a4"].max() < 0.4


def test_relations_say_which_is_the_wider(partial):
    forth, back = (partial[0].crosswalk(*way).attributes["y"] for way in ("ab", "ba"))
    assert forth["lump"].relations == {"b1": "broader", "b2": "broader"}
    assert back["b1"].relations == {"lump": "narrower"}
    assert forth["a0"].relations == {"b0": "same"}
    assert (forth["a4"].relations, forth["a4"].best) == ({}, None)
    assert min(forth["a4"].missing, forth["a0"].evidence["b0"].confidence) > 0.8
    rows = sum((side.truth == 0).sum() for side in partial[1].values())
    assert forth["a0"].evidence["b0"].rows == pytest.approx(rows, abs=3)


def test_schemes_that_cross_overlap():
    space = merges.fit(
        merges.classes({"a": ["p", "p", "q", "q", "r"], "b": ["s", "t", "t", "u", "v"]})
    )
    assert space.crosswalk("a", "b").attributes["y"]["p"].relations == {
        "s": "broader",
        "t": "overlaps",
    }


def test_a_sample_that_fits_no_label_abstains(partial):
    between = pd.DataFrame(np.zeros((1, len(COLUMNS))), columns=COLUMNS).assign(x5=-2.5)
    for below, expected in ((0.4, "abstained"), (0, "model")):
        rows = partial[0].relabel(between, sample=COLUMNS, to="b", abstain_below=below)
        assert rows.table["y_decided_by"].to_pylist() == [expected]


def test_a_registered_taxonomy_gets_the_same_treatment(partial):
    space = merges.view(partial[0])
    sides = merges.classes(PARTIAL | {"c": ["", "", "", "c3", "both", "both", "c6", "c7"]}, seed=1)
    space.register("c", merges.own(sides, "c"), **READER)
    entries = space.crosswalk("a", "c").attributes["y"]
    assert (entries["a0"].relations, entries["a3"].relations) == ({}, {"c3": "same"})
    assert accuracy(space, partial[1] | {"c": sides["c"]}, "c", "a") > 0.7


def test_names_settle_what_samples_cannot_unless_they_are_turned_off():
    scheme = ["cats", "dogs", "owls", "eels"]
    sides = merges.classes({"a": scheme, "b": [name.upper() for name in scheme]}, rows=120)
    for rows in sides.values():  # the dogs now lie among the cats
        rows.loc[rows.truth == 1, ["x0", "x1"]] += [1.5, -1.5]
    swapped = sides | {"b": sides["b"].replace({"b": {"CATS": "DOGS", "DOGS": "CATS"}})}
    found = [
        np.mean([accuracy(merges.fit(s, use_names=each), s, "a", "b") for s in (sides, swapped)])
        for each in (True, False)
    ]
    assert found[0] > 0.9
    assert found[0] > found[1] + 0.1


def test_a_name_that_the_samples_contradict_is_reported():
    sides = merges.classes({"a": ["cats", "dogs", "owls"], "b": ["dogs", "cats", "owls"]})
    space = merges.fit(sides)
    assert accuracy(space, sides, "a", "b") > 0.98
    assert "'cats' and 'cats' mean the same" in reasons(space)


def test_samples_that_both_datasets_label_tie_their_labels():
    sides = merges.classes({"a": ["p", "q", "r"], "b": ["t", "u", "s"]}, spread=2)
    sides["b"] = pd.concat([sides["a"][:120], sides["b"]], ignore_index=True)
    assert accuracy(merges.fit(sides), sides, "a", "b", abstain_below=0) > 0.95


def test_a_shift_between_populations_is_said_with_what_would_settle_it():
    space = merges.fit(merges.ages(shift=12), as_is=["x1"], use_names=False)
    assert space.verdict.grade == "weak"
    assert "different populations" in space.verdict.reasons[0]
    assert "`ranges`" in space.verdict.reasons[0]


def test_independent_factors_are_not_called_good():
    sides = merges.ages()
    sides["survey"]["survey"] = np.where(sides["survey"].x1 > 0, "left", "right")
    space = merges.fit(sides)
    assert space.verdict.grade == "do-not-use"
    assert "next to nothing" in reasons(space)


def test_datasets_that_share_nothing_are_not_called_good():
    space = merges.fit(
        merges.classes({"a": ["p", "q", "r", "", "", ""], "b": ["", "", "", "s", "t", "u"]})
    )
    assert space.verdict.grade != "good"


@pytest.mark.parametrize(("row", "cell"), [(0, 1e30), (7, -999_999)])
def test_one_extreme_cell_is_named_and_spoils_nothing(banded, row, cell):
    sides = merges.ages()
    sides["survey"].loc[row, "x0"] = cell
    space = merges.fit(sides, use_names=False)
    (warning,) = space.manifest.findings.warnings
    assert warning.startswith(f"survey: in the row with id {row}, column 'x0' holds {cell:.3g}")
    clean, found = (accuracy(each, sides, "census", "survey") for each in (banded[0], space))
    assert found == pytest.approx(clean, abs=0.03)


def test_a_cell_that_would_ruin_a_network_is_refused_before_fitting():
    sides = merges.ages()
    sides["census"].loc[4, "x2"] = 1e20
    with pytest.raises(labelspace.InputError, match=r"census: .* id 4, column 'x2' holds 1e"):
        labelspace.fit(merges.project(sides), method="paper")
