"""SSSOM, as its specification has it and as the `sssom` package reads and writes it."""

import csv

import pandas as pd
import pytest
from click.testing import CliRunner
from sssom.cli import main as sssom
from sssom.parsers import parse_sssom_table

import labelspace
from labelspace.outputs.rule_files import read_rules
from tests import merges

SCHEMES = {
    "a": ["cat", "bird", "bird", "=1+1", "fish"],
    "b": ["Cat", "owl", "hen", "", "carp"],
    "c d": ["furry", "winged", "winged", "odd", "finned"],
}
TO_B = {"cat": ["Cat"], "bird": ["hen", "owl"], "=1+1": [], "fish": ["carp"]}
HEADER = "subject_id\tsubject_label\tpredicate_id\tobject_id\tobject_label\tpredicate_modifier"


@pytest.fixture(scope="module")
def space():
    return merges.fit(merges.classes(SCHEMES))


@pytest.fixture
def ours(space, tmp_path):
    space.crosswalk("a", "b").save(path := tmp_path / "ours.sssom.tsv")
    return path


@pytest.fixture
def allowed(space):
    def allowed(path, to="b", taxonomy="a"):
        rules = read_rules(path, space.taxonomies, to)
        assert rules.to == (to or "b")
        return {r.label: sorted(r.allowed) for r in rules.rules if r.taxonomy == taxonomy}

    return allowed


@pytest.fixture
def theirs(tmp_path):
    def theirs(*rows, header=HEADER):
        lines = [header, *(row.replace("|", "\t") for row in rows)]
        (path := tmp_path / "theirs.tsv").write_text("\n".join(lines) + "\n")
        return path

    return theirs


def run(*words):
    done = CliRunner().invoke(sssom, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def edited(path, **cells):
    """With these cells changed in the row of `cat`, or of the label that is given as `row`."""
    own, lines = cells.pop("row", "cat"), path.read_text().splitlines(keepends=True)
    rows = pd.read_csv(path, sep="\t", comment="#", dtype=str)
    rows.loc[rows.subject_label == own, list(cells)] = list(cells.values())
    remarks = "".join(line for line in lines if line.startswith("#"))
    (other := path.with_name("edited.tsv")).write_text(remarks + rows.to_csv(sep="\t", index=False))
    return other


def test_the_package_reads_our_set_whole_and_finds_it_valid(ours, allowed):
    run("validate", ours, "-V", "JsonSchema", "-V", "PrefixMapCompleteness")
    rows = parse_sssom_table(ours).df.set_index("subject_label")
    assert len(rows) == 5 and rows.predicate_id["bird"].tolist() == ["skos:narrowMatch"] * 2
    assert rows.object_id["'=1+1"] == "sssom:NoTermFound"
    assert allowed(ours, None) == TO_B


def test_an_inverted_set_gives_rules_either_way(space, ours, allowed, tmp_path):
    run("invert", ours, "--no-merge-inverted", "-o", inverted := tmp_path / "inverted.tsv")
    back = {"Cat": ["cat"], "owl": ["bird"], "hen": ["bird"], "carp": ["fish"]}
    assert allowed(inverted, "a", "b") == back and allowed(inverted) == TO_B
    run("invert", ours, "--merge-inverted", "-o", inverted)
    assert allowed(inverted, "a", "b") == back and allowed(inverted) == TO_B
    with pytest.raises(labelspace.InputError, match="Give `to`"):
        space.merge(rules=inverted)


def test_two_of_our_sets_merge(space, ours, allowed, tmp_path):
    space.crosswalk("c d", "b").save(second := tmp_path / "second.sssom.tsv")
    run("merge", ours, second, "-o", both := tmp_path / "both.tsv")
    assert allowed(both) == TO_B and allowed(both, "b", "c d") == allowed(second, "b", "c d")
    rows = space.merge(rules=both).to_pandas()
    assert set(rows.y_label[rows.y_original == ("furry",)]) == {"Cat"}
    assert "model" not in set(rows.y_decided_by)


def test_a_source_may_stand_in_each_row_or_in_the_set(theirs, allowed):
    header, row = HEADER + "\tsubject_source\tobject_source", "x:1|cat|skos:exactMatch|y:2|owl|"
    assert allowed(theirs(f"{row}|ex:a|ex:b", header=header), None) == {"cat": ["owl"]}
    header = f"# subject_source: ex:a\n# object_source: ex:b\n{HEADER}"
    assert allowed(theirs(row, header=header), None) == {"cat": ["owl"]}


@pytest.mark.parametrize(
    "denial",
    ["skos:exactMatch|b:2|Cat|Not", "owl:differentFrom|b:2|Cat", "owl:disjointWith|b:2|Cat"],
)
def test_a_denied_match_is_never_given(space, theirs, allowed, denial):
    path = theirs(f"a:1|cat|{denial}")
    assert allowed(path) == {"cat": ["carp", "hen", "owl"]}
    rows = space.merge(rules=path).to_pandas()
    assert "Cat" not in set(rows.y_label[rows.y_original == ("cat",)])


def test_to_be_not_the_same_still_allows_a_looser_match(theirs, allowed):
    rows = "a:1|bird|skos:exactMatch|b:2|owl|Not", "a:1|bird|skos:narrowMatch|b:2|owl"
    assert allowed(theirs(*rows)) == {"bird": ["owl"]}


def test_the_direction_is_not_that_of_the_last_row(theirs, allowed):
    path = theirs("a:1|cat|skos:exactMatch|b:2|Cat", "b:3|carp|skos:exactMatch|a:4|fish")
    assert allowed(path) == {"cat": ["Cat"], "fish": ["carp"]}


def test_whichever_of_an_id_and_its_label_was_edited_counts(ours, allowed):
    assert allowed(edited(ours, object_label="owl"))["cat"] == ["owl"]
    assert allowed(edited(ours, object_id="space_b:y/hen"))["cat"] == ["hen"]
    assert allowed(edited(ours, row="'=1+1", object_label="owl"))["=1+1"] == ["owl"]
    with pytest.raises(labelspace.InputError, match=r"line \d+: its ids say .*'hen'.*'owl'"):
        allowed(edited(ours, object_id="space_b:y/hen", object_label="owl"))


def test_literals_are_found_among_the_spaces_labels(theirs, allowed):
    header = "# subject_type: rdfs literal\nsubject_label\tpredicate_id\tobject_id\tobject_label"
    assert allowed(theirs("fish|skos:exactMatch|b:2|hen", header=header)) == {"fish": ["hen"]}
    with pytest.raises(labelspace.InputError, match="line 3: no taxonomy has the label 'eel'"):
        allowed(theirs("eel|skos:exactMatch|b:2|hen", header=header))


def test_any_other_predicate_is_accepted_aloud_and_makes_no_rule(theirs, allowed):
    with pytest.warns(UserWarning, match="ex:eats"):
        found = allowed(theirs("a:1|cat|ex:eats|b:2|carp", "a:3|fish|skos:exactMatch|b:2|carp"))
    assert found == {"fish": ["carp"]}


@pytest.mark.parametrize(
    ("separator", "name", "encoding"),
    [(",", "a.csv", "utf-8-sig"), (";", "a.CSV", "utf-8"), ("\t", "a.tsv", "utf-16")],
)
def test_a_spreadsheet_may_have_saved_it(ours, allowed, tmp_path, separator, name, encoding):
    text = f"Our map\n\n{ours.read_text()}".replace("subject_id", "Subject ID")
    padded = [row + [""] * (8 - len(row)) for row in csv.reader(text.splitlines(), "excel-tab")]
    pd.DataFrame(padded).to_csv(
        tmp_path / name, sep=separator, header=False, index=False, encoding=encoding
    )
    assert allowed(tmp_path / name) == TO_B


def test_a_set_is_replaced_only_while_it_is_as_written(space, ours):
    space.crosswalk("b", "a").save(ours)
    with pytest.raises(labelspace.ConflictError, match="edited rules"):
        space.crosswalk("a", "b").save(edited(ours, row="Cat", object_label="fish"))
