"""The union of several taxonomies, and a crosswalk's way out and back in."""

import csv

import numpy as np
import pandas as pd
import pytest
import yaml

import labelspace
from labelspace.space.translate.rules import load_rules
from labelspace.space.translate.rules_file import rules_text
from labelspace.space.translate.sssom import sssom_text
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


@pytest.mark.parametrize("way", ["ab", "ba"])
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n\r\n")])
def test_sssom_comes_back_as_the_same_rules(space, tmp_path, way, encoding, ending):
    table, path = space.crosswalk(*way), tmp_path / "map.sssom.tsv"
    path.write_bytes(sssom_text(table).replace("\n", ending).encode(encoding))
    (tmp_path / "rules.yaml").write_text(rules_text(table))
    assert load_rules(path) == load_rules(tmp_path / "rules.yaml")


@pytest.mark.parametrize(("separator", "name"), [(",", "a.csv"), (";", "a.CSV"), (";", "a.tsv")])
def test_sssom_that_a_spreadsheet_saved_gives_the_same_rules(space, tmp_path, separator, name):
    text = sssom_text(space.crosswalk("a", "b"))
    (clean := tmp_path / "clean.tsv").write_text(text)
    rows = csv.reader(
        f"Our map\n\n{text}".replace("subject_id", "Subject ID").splitlines(), "excel-tab"
    )
    padded = [row + [""] * (8 - len(row)) for row in rows]
    pd.DataFrame(padded).to_csv(tmp_path / name, sep=separator, header=False, index=False)
    assert load_rules(tmp_path / name) == load_rules(clean)


def test_rules_that_were_written_under_a_csv_name_are_read_back(space, tmp_path):
    for name in ("rules.csv", "rules.yaml"):
        (tmp_path / name).write_text(rules_text(space.crosswalk("a", "b")))
    assert load_rules(tmp_path / "rules.csv") == load_rules(tmp_path / "rules.yaml")


def test_sssom_names_the_object_as_the_broader_one_and_keeps_text_text(space):
    lines = [line for line in sssom_text(space.crosswalk("a", "b")).splitlines() if line[0] != "#"]
    rows = {row["subject_label"]: row for row in csv.DictReader(lines, delimiter="\t")}
    assert rows["farm"]["predicate_id"] == "skos:broadMatch"
    assert rows["bird"]["predicate_id"] == "skos:narrowMatch"
    assert rows["'=1+1"]["object_id"] == "sssom:NoTermFound"


def test_another_tools_sssom_is_read_by_its_prefixes_and_labels(tmp_path):
    (path := tmp_path / "theirs.tsv").write_text(
        "subject_id\tsubject_label\tpredicate_id\tobject_id\tobject_label\tpredicate_modifier\n"
        "a:1\tcat\tskos:exactMatch\tb:7\tCat\t\n"
        "a:1\tcat\tskos:exactMatch\tb:8\tdog\tNot\n"
    )
    (rule,) = (rules := load_rules(path)).rules
    assert (rules.to, rule.taxonomy, rule.label, rule.rename) == ("b", "a", "cat", "Cat")
    path.write_text("subject_id\tobject_id\n")
    with pytest.raises(labelspace.InputError, match=r"no line names the columns .*predicate_id"):
        load_rules(path)
