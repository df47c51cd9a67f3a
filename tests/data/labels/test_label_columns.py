"""One attribute in several columns: one for each label, or one for each annotator."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelspace.config.project import load_project
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset, open_spec
from labelspace.data.inspect.first_project import write_project
from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.data.stored_copy import load_dataset, save_dataset
from labelspace.errors import InputError
from labelspace_service.cli.flags import ReaderFlags

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
MOODS = ["joy", "anger", "fear"]


@pytest.fixture
def table(write):
    def table(header, *rows):
        lines = [f"text,{header}", *(f"text number {n},{row}" for n, row in enumerate(rows))]
        return write("a.csv", "\n".join(lines))

    return table


@pytest.mark.parametrize(
    ("on", "off"),
    [(1, 0), (1.0, 0.0), ("TRUE", "FALSE"), ("x", ""), ("1.00e+00", "0.00e+00"), ("Yes", "no")],
)
def test_a_column_for_each_label_is_one_attribute(read, table, on, off):
    rows = f"{on},{off},{off}", f"{off},{on},{on}", f"{off},{off},{off}"
    found = read(table("joy,anger,fear", *rows), MOODS)
    assert found.labels == [("joy",), ("anger", "fear"), ()]


def test_a_pattern_names_the_columns_and_their_prefix_is_dropped(read, table):
    found = read(table("mood_very_sad,mood_very_glad,mood_calm", "1,0,0", "0,1,0"), "mood_*")
    assert found.labels == [("very_sad",), ("very_glad",)]


def test_a_repeated_flag_names_every_column():
    flags = ReaderFlags(label=["mood=joy", "topic", "mood=fear", "topic"])
    assert flags.options().labels == {"mood": ["joy", "fear"], "topic": "topic"}


def test_a_cell_that_is_no_tick_rejects_its_row(read, table):
    found = read(table("joy,fear", *["1,0"] * 9, "0,maybe"), "joy,fear")
    assert (found.counts, found.rejected[0].line) == ({"joy": 9}, 11)
    assert "'fear' has 'maybe'" in found.rejected[0].reason


def test_each_annotator_gives_one_vote_to_each_of_their_labels(read, table):
    path = table("ann,bo,cy", "joy,Joy,anger", "fear;joy;fear,,fear", ",,")
    found = read(path, ["ann", "bo", "cy"], label_separator=";")
    assert found.labels == [("joy", "joy", "anger"), ("fear", "joy", "fear"), ()]
    assert found.counts == {"anger": 1, "fear": 1, "joy": 2}


def test_a_list_in_a_cell_keeps_its_repeats_only_as_votes(read, write):
    path = write("a.jsonl", '{"text": "so glad", "label": ["joy", "joy", "awe"]}')
    assert read(path).labels == [("joy", "awe")]
    assert read(path, label_layout="votes").labels == [("joy", "joy", "awe")]


def test_annotators_who_answer_0_or_1_are_no_labels(read, table):
    assert read(table("rater1,rater2", "0,1", "1,1"), "rater*").labels == [("0", "1"), ("1", "1")]


def test_numbers_that_could_be_codes_or_counts_are_asked_about(read, table):
    path = table("p,q", "2,1", "0,1")
    with pytest.raises(InputError, match="`label_layout`"):
        read(path, "p,q")
    assert read(path, "p,q", label_layout="votes").labels == [("2", "1"), ("0", "1")]
    assert read(path, "p,q", label_layout="counts").labels == [("p", "p", "q"), ("q",)]


def test_a_total_below_one_hot_columns_does_not_hide_them(write):
    rows = "".join(f"{n},text number {n},{n % 2},{1 - n % 2}\n" for n in range(12))
    found = inspect_dataset(write("a.csv", f"id,text,joy,fear\n{rows}Total,,6,6\n"))
    assert (found.labels, found.rejected) == ({"label": {"fear": 6, "joy": 6}}, 1)
    assert "line 14 looks like a total" in found.warnings[0]


def test_shares_are_not_taken_for_labels(read, table):
    with pytest.raises(InputError, match="hold fractions"):
        read(table("joy,fear", "0.25,0.75"), "joy,fear")


@pytest.mark.parametrize(
    ("header", "rows", "counts"),
    [
        ("joy,fear", ["1,0", "0,1"], {"label": {"fear": 2, "joy": 2}}),
        ("joy,fear", ["1,0", "0,1"] * 6 + ["n/a,0"], {"label": {"fear": 12, "joy": 12}}),
        ("is_a,is_b,is_c", ["1,1,0", "0,1,1"], {"is": {"a": 2, "b": 4, "c": 2}}),
        ("rater_a,rater_b", ["joy,joy", "awe,joy"], {"label": {"awe": 2, "joy": 4}}),
        ("label1,label2", ["joy,joy", "awe,joy"], {"label": {"awe": 2, "joy": 4}}),
        ("Laune,a,b,c", ["x,1,1,0", "y,0,1,1"], {"laune": {"x": 2, "y": 2}}),
    ],
)
def test_inspection_groups_the_columns_and_writes_them_down(table, tmp_path, header, rows, counts):
    path = table(header, *rows * 2)
    found = inspect_dataset(path)
    write_project([(found, path)], tmp_path / "p.yaml")
    (spec,) = load_project(tmp_path / "p.yaml").datasets
    assert found.labels == open_spec(spec, "text").label_counts() == counts


def test_a_stored_layout_does_not_apply_to_other_columns(read, table, tmp_path):
    counted = read(table("p,q,mood", "2,1,joy"), "p,q", label_layout="counts")
    save_dataset(counted.dataset, tmp_path / "copy")
    found = read(load_dataset(tmp_path / "copy", ReaderOptions(labels={"b": "mood"})))
    assert found.labels == [("joy",)]


def test_a_stored_copy_keeps_the_layout(read, table, tmp_path, monkeypatch):
    save_dataset(read(table("joy,fear", "0,1"), "joy,fear").dataset, tmp_path / "copy")
    monkeypatch.setattr("labelspace.data.labels.columns._likely_layout", None)
    assert read(load_dataset(tmp_path / "copy")).labels == [("fear",)]


@seeded
@given(st.lists(st.lists(st.sampled_from(MOODS), min_size=3, max_size=3), min_size=1, max_size=8))
def test_votes_are_the_same_by_annotator_and_by_count(rows):
    def votes(columns, **options):
        options = ReaderOptions(labels={"a": list(columns)}, **options)
        (batch,) = open_dataset(columns, options).batches()
        return list(map(Counter, batch.labels["a"]))

    by_voter = {name: [row[at] for row in rows] for at, name in enumerate(["ann", "bo", "cy"])}
    by_count = {mood: [row.count(mood) for row in rows] for mood in MOODS}
    assert votes(by_voter) == votes(by_count, label_layout="counts") == list(map(Counter, rows))


@pytest.mark.parametrize(("flag", "on", "off"), [("hard", True, False), ("very_unclear", 1, 0)])
def test_a_flag_beside_one_hot_columns_is_no_class(read, table, flag, on, off):
    rows = [f"{on},0,0,0", *(f"{off},{each}" for each in ["1,0,0", "0,1,0", "0,0,1"] * 3)]
    found = inspect_dataset(path := table(f"{flag},joy,anger,fear", *rows))
    assert (found.labels, found.unlabelled) == ({"label": dict.fromkeys(MOODS, 3)}, {"label": 1})
    assert f"'{flag}' looks like a remark" in found.warnings[0]
    assert f"'{flag}' is read as a label, but" in read(path, [flag, *MOODS]).warnings
