"""The union of several taxonomies, and a crosswalk's way out and back in."""

import numpy as np
import pandas as pd
import pytest
import yaml

import labelspace
from labelspace.space.translate.rules import load_rules
from labelspace.space.translate.rules_file import rules_text
from tests import merges
from tests.merges import AGES, DECADES

SCHEMES = {
    "a": ["cat", "bird", "bird", "=1+1", "", "pet", "pet", "farm"],
    "b": ["Cat", "owl", "hen", "", "tab\tand: #slash/", "dog", "hoofed", "hoofed"],
}


@pytest.fixture(scope="module")
def fitted():
    sides = merges.classes(SCHEMES, rows=400)
    return merges.fit(sides), sides


@pytest.fixture
def space(fitted):
    return merges.view(fitted[0])


def test_the_union_labels_each_row_in_the_finest_scheme(space, fitted):
    rows = space.merge(union=True).to_pandas()
    names = ["cat", "owl", "hen", "=1+1", "tab and: #slash/", "dog", "pet & hoofed", "farm"]
    truth = np.take(names, pd.concat(fitted[1].values()).truth)
    assert np.mean(rows.y_label.str.replace("\t", " ") == truth) > 0.98
    allowed = {
        own: set(labels) for (own,), labels in zip(rows.y_original, rows.y_allowed, strict=True)
    }
    assert allowed["bird"] == {"owl", "hen"}
    assert allowed["hoofed"] == {"pet & hoofed", "farm"}
    assert all(label in own for label, own in zip(rows.y_label, rows.y_allowed, strict=True))


def test_the_union_is_stored_once_and_serves_as_any_taxonomy(space, fitted, tmp_path):
    first = space.merge(union=True).table
    assert (space.merge(union=True).table, space.merge(to="union").table) == (first, first)
    assert (space.revision, space.taxonomy("union").origin) == (1, "union")
    space.save(tmp_path / "saved")
    loaded, unseen = labelspace.load(tmp_path / "saved"), merges.classes(SCHEMES, seed=3)["b"]
    given = np.array(loaded.project(unseen[merges.COLUMNS], taxonomy="union").labels["y"])
    assert np.mean(given[unseen.b == "owl"] == "owl") > 0.9
    entries = loaded.crosswalk("union", "a").attributes["y"]
    assert (entries["owl"].relations, entries["cat"].relations) == (
        {"bird": "narrower"},
        {"cat": "same"},
    )
    with pytest.raises(labelspace.InputError, match="one taxonomy or into the union"):
        space.merge(union=True, to="a")


def test_three_taxonomies_have_one_union():
    schemes = {"a": ["p", "p", "q", "q"], "b": ["s", "t", "u", "u"], "c": ["v", "v", "w", "x"]}
    sides = merges.classes(schemes)
    rows = merges.fit(sides).merge(union=True).to_pandas()
    assert np.mean(rows.y_label == np.take(list("stwx"), pd.concat(sides.values()).truth)) > 0.98


@pytest.mark.parametrize("ranged", [True, False])
def test_bands_are_cut_at_every_sides_edges(ranged):
    sides = merges.ages(noise=2)
    declared = {"census": {"y": {"ranges": AGES}}, "survey": {"y": {"ranges": DECADES}}}
    space = merges.fit(sides, taxonomies=declared if ranged else {})
    rows = space.merge(union=True, abstain_below=0).to_pandas()
    crossed = ["25 to 30", "60 to 65"] if ranged else ["middle & first", "middle & fourth"]
    names = ["young", crossed[0], "second", "third", crossed[1], "old"]
    cells = np.digitize(pd.concat(sides.values()).truth, [25, 30, 50, 60, 65])
    assert np.mean(rows.y_label == np.take(names, cells)) > 0.88


def test_written_rules_rename_only_what_is_the_same(space):
    rules = yaml.safe_load(rules_text(space.crosswalk("a", "b")))
    by_label = {rule["label"]: rule for rule in rules["rules"]}
    assert (by_label["cat"]["rename"], by_label["farm"]["restrict"]) == ("Cat", ["hoofed"])
    assert by_label["=1+1"]["abstain"] is True


def test_a_rule_abstains_even_when_every_row_is_to_be_labelled(space, fitted):
    rules = [{"taxonomy": "a", "label": "cat", "abstain": True}]
    rows = merges.translated(space, "a", "b", rules=rules, abstain_below=0)
    assert (rows.y_label.isna() == (fitted[1]["a"].a == "cat")).all()
    assert set(rows.y_decided_by[rows.y_label.isna()]) == {"abstained"}


def test_rules_that_were_written_under_a_csv_name_are_read_back(space, tmp_path):
    for name in ("rules.csv", "rules.yaml"):
        (tmp_path / name).write_text(rules_text(space.crosswalk("a", "b")))
    assert load_rules(tmp_path / "rules.csv") == load_rules(tmp_path / "rules.yaml")


def test_many_taxonomies_are_translated_when_they_are_first_wanted():
    schemes = {
        name: [f"{name}{at // 2 + at * (name == 'h')}" for at in range(4)] for name in "abcdefgh"
    }
    sides = merges.classes(schemes, rows=60)
    space = merges.fit(sides)
    assert sum(len(each.translations) for each in space.manifest.taxonomies) == 2 * (7 + 6)
    assert merges.accuracy(space, sides, "g", "h") > 0.95
    assert space.merge(union=True).to_pandas().y_label.nunique() == 4
