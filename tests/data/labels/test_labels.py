import pytest

from labelspace.config.reader_options import FileSpec
from labelspace.errors import InputError


@pytest.fixture
def labelled(write):
    def labelled(*cells, name="a.tsv"):
        return write(name, "text\tlabel\n" + "".join(f"t {n}\t{c}\n" for n, c in enumerate(cells)))

    return labelled


def test_cells_are_text_and_never_retyped(read, write):
    found = read(write("a.csv", "id,text,label\n007,None,NA\n,null,007\n1e3,NA,None\n2,x,7\n"))
    assert found.ids == ["007", "", "1e3", "2"]
    assert found.samples == ["None", "null", "NA", "x"]
    assert found.labels == [("NA",), ("007",), ("None",), ("7",)]
    assert found.rows[1] == {"id": "", "text": "null", "label": "007"}


def test_spellings_fold_into_one_label_and_the_column_is_untouched(read, labelled):
    cells = ["Joy", "joy", " joy ", "col\u00e8re", "cole\u0300re"]
    found = read(labelled(*cells))
    assert found.counts == {"col\u00e8re": 2, "joy": 3}
    assert [row["label"] for row in found.rows] == cells
    assert "' joy ', 'Joy', 'joy' are read as one label" in found.warnings


def test_folding_can_be_turned_off(read, labelled):
    assert read(labelled("Joy", "joy", "joy"), fold_labels=False).counts == {"Joy": 1, "joy": 2}


@pytest.mark.parametrize(("first", "second"), [("joy", "joyy"), ("color", "colour")])
def test_lookalikes_stay_apart_with_a_warning(read, labelled, first, second):
    found = read(labelled(first, first, second))
    assert found.counts == {first: 2, second: 1}
    assert f"'{first}' (2) and '{second}' (1) look alike" in found.warnings


def test_a_numbered_series_is_no_lookalike(read, labelled):
    assert "alike" not in read(labelled("class 1", "class 11", "class 2")).warnings


def test_a_code_means_what_its_own_dataset_says(read, labelled):
    path = labelled("3", "3")
    assert read(path, label_names={"3": "fear"}).counts == {"fear": 2}
    assert read(path, label_names=["a", "b", "c", "joy"]).labels == [("joy",)] * 2


def test_splits_share_one_label_list_in_natural_order(read, labelled):
    train, test = labelled("10", "2", "100", name="a.tsv"), labelled("2", "1", name="b.tsv")
    found = read({"train": train, "validation": test})
    assert list(found.counts.items()) == [("1", 1), ("2", 2), ("10", 1), ("100", 1)]
    assert found.splits == ["train"] * 3 + ["dev"] * 2


def test_an_empty_cell_is_unlabelled_and_kept(read, labelled):
    found = read(labelled("joy", "", " "))
    assert found.labels == [("joy",), (), ()]
    assert found.counts == {"joy": 1}


@pytest.mark.parametrize(
    ("options", "label", "warned"),
    [
        ({}, ("-1",), True),
        ({"unlabelled": [-1]}, (), False),
        ({"label_names": {"-1": "negative"}}, ("negative",), False),
    ],
)
def test_minus_one_is_warned_about_unless_declared(read, labelled, options, label, warned):
    found = read(labelled("-1", "1"), **options)
    assert found.labels == [label, ("1",)]
    assert ("-1 is read as" in found.warnings) == warned


@pytest.mark.parametrize(
    ("cell", "mark", "labels"),
    [("4,27", ",", ("4", "27")), ("joy;fear", ";", ("joy", "fear")), ("1, 4", ",", ("1", "4"))],
)
def test_several_labels_in_a_cell_need_a_separator(read, labelled, cell, mark, labels):
    path = labelled(cell, "joy")
    assert read(path, label_separator=mark).labels[0] == labels
    assert read(path, label_separator="").labels[0] == (cell,)
    with pytest.raises(InputError, match=f"`label_separator` to '{mark}'"):
        read(path)


def test_a_comma_in_a_name_and_a_written_list_need_no_separator(read, labelled):
    found = read(labelled("tench, Tinca tinca", "['joy', 'fear']"))
    assert found.labels == [("tench, Tinca tinca",), ("joy", "fear")]


def test_rare_labels_are_named_with_their_count(read, labelled):
    found = read(labelled("0", "0", "1"), label_names=["joy", "fear", "awe"])
    assert list(found.counts.items()) == [("joy", 2), ("fear", 1), ("awe", 0)]
    assert "'awe' has no example" in found.warnings
    assert "'fear' has only 1 example" in found.warnings
    assert "the only label is 'joy' (2)" in read(labelled("joy", "joy")).warnings


def test_a_dominant_label_is_named_with_the_switch_for_its_prior(read, labelled):
    warnings = read(labelled(*["neutral"] * 83, *["joy"] * 17), size=100).warnings
    assert "'neutral' is 83% of the labels" in warnings
    assert "`prior`" in warnings


def test_a_code_without_a_name_rejects_its_row(read, labelled):
    found = read(labelled("0", "2"), label_names=["joy", "fear"])
    assert found.labels == [("joy",)]
    assert (found.rejected[0].line, "'2' has no name" in found.rejected[0].reason) == (3, True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("names.txt", "\ufeffjoy\r\nfear\r\n\r\n"),
        ("names.txt", "1\tfear\n0\tjoy\n"),
        ("names.json", '["joy", "fear"]'),
        ("names.json", '{"fear": 1, "joy": 0}'),
    ],
)
def test_names_come_from_a_file_beside_the_data(read, labelled, write, name, content):
    write(name, content)
    assert read(labelled("1", "0"), label_names=name).labels == [("fear",), ("joy",)]


def test_a_gap_in_a_file_of_names_is_refused(read, labelled, write):
    write("names.txt", "joy\n\nfear\n")
    with pytest.raises(InputError, match="line 2 is blank"):
        read(labelled("1"), label_names="names.txt")


def test_labels_with_markup_are_kept_as_written(read, labelled):
    cells = ["a/b", "it's", "\U0001f600", "<script>a;b</script>", "=SUM(A1)"]
    assert read(labelled(*cells)).labels == [(cell,) for cell in cells]


def test_each_file_can_have_its_own_options(read, write):
    first, second = write("a.tsv", "so glad\t1, 2\n"), write("b.txt", "9\tit is so\n")
    files = [
        FileSpec(path=first, columns=["text", "label"]),
        FileSpec(path=second, columns=["label", "text"]),
    ]
    found = read(files, label_separator=",")
    assert found.rows == [{"text": "so glad", "label": "1, 2"}, {"text": "it is so", "label": "9"}]
    assert (found.ids, found.labels) == (["0", "1"], [("1", "2"), ("9",)])
