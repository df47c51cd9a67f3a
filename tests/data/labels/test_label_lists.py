"""Several labels in one cell, however a program printed or joined them."""

import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelspace.data.labels.lists import listed_labels
from labelspace.errors import InputError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.fixture
def labelled(write):
    def labelled(*cells):
        file = io.StringIO()
        rows = [(f"text {n}", cell) for n, cell in enumerate(cells)]
        csv.writer(file).writerows([("text", "label"), *rows])
        return write("a.csv", file.getvalue())

    return labelled


@pytest.mark.parametrize(
    "cell",
    [
        *("['joy' 'anger']", "['joy'\n 'anger']", "('joy', 'anger')", "{'joy', 'anger'}"),
        *("[joy, anger]", "{joy,anger}", '{joy,"anger"}', 'c("joy", "anger")', "List(joy, anger)"),
        *("array(['joy', 'anger'], dtype='<U5')", "[np.str_('joy'), np.str_('anger')]"),
        *("[u'joy', u'anger']", "frozenset({'joy', 'anger'})", " ['joy', 'anger', nan, 'joy'] "),
        *('{"choices": ["joy", "anger"]}', "{'choices': ['joy', 'anger']}"),
        '[{"taxonomy": [["good", "joy"], ["bad", "anger"]]}]',
        '{"joy": 1.0, "fear": 0.0, "anger": 1.0}',
    ],
)
def test_a_printed_list_is_its_labels(read, labelled, cell):
    assert read(labelled(cell, "joy")).labels == [("joy", "anger"), ("joy",)]


@pytest.mark.parametrize(
    "cell", ["[3 12]", "[ 3. 12.]", "(3, 12)", "tensor([ 3, 12])", "c(3L, 12L)"]
)
def test_a_printed_list_of_codes_is_those_codes(read, labelled, cell):
    assert read(labelled(cell)).labels == [("3", "12")]


@pytest.mark.parametrize("cell", ["[]", "set()", "()", "{}", "character(0)"])
def test_an_empty_list_is_unlabelled(read, labelled, cell):
    assert read(labelled(cell, "joy")).labels == [(), ("joy",)]


def test_one_item_in_brackets_is_a_list_only_beside_longer_ones(read, labelled):
    assert read(labelled(*["[joy]"] * 300, "[joy, awe]")).counts == {"awe": 1, "joy": 301}
    cells = ["[POS]", "(none)", "(0, 10]", "cat (wild)", "(1)"]
    assert read(labelled(*cells)).labels == [(cell,) for cell in cells]


@pytest.mark.parametrize("cells", [("[0, 0, 1]", "[1, 0, 1]"), ("[0. 0. 1.]", "[1. 0. 1.]")])
def test_printed_one_hot_arrays_name_their_positions(read, labelled, cells):
    found = read(labelled(*cells, ""), label_names=["joy", "fear", "awe"])
    assert found.labels == [("awe",), ("joy", "awe"), ()]


@pytest.mark.parametrize("label", [[[0, 3, "PERSON"]], [{"start": 0, "name": "x"}], {"a": "b"}])
def test_an_object_is_never_taken_for_a_label(read, write, labelled, label):
    for path in labelled(json.dumps(label)), write("a.jsonl", json.dumps({"label": label})):
        with pytest.raises(InputError, match="dotted path"):
            read(path)


@seeded
@given(st.lists(st.text("ab ,'\"\\[](){}:é\n", min_size=1), max_size=30))
def test_lists_come_back_however_python_or_numpy_printed_them(labels):
    array = np.array(labels)
    printed = [str(labels), str(tuple(labels)), json.dumps(labels), str(array), str(list(array))]
    assert [listed_labels(text) for text in printed] == [labels] * 5


@pytest.mark.parametrize("mark", ["#", "+", "/", "&", "::", " ", "_", "-", " and ", "<SEP>", "\n"])
def test_labels_that_are_joined_by_any_mark_are_asked_about(read, labelled, mark):
    path = labelled(f"joy{mark}anger", "joy", "Anger", "anger")
    with pytest.raises(InputError, match="`label_separator` to") as raised:
        read(path)
    assert raised.value.separator == mark
    assert read(path, label_separator=mark).labels[0] == ("joy", "anger")
    assert read(path, label_separator="").labels[0] == (f"joy{mark}anger",)


def test_a_part_that_only_ever_has_company_is_a_label_too(read, labelled):
    with pytest.raises(InputError, match="`label_separator` to '#'"):
        read(labelled("joy#awe", "fear#awe", "joy", "fear"))


@pytest.mark.parametrize(
    "cells",
    [
        ("Sci/Tech", "World", "R&B", "R&D"),
        ("1", "5", "1.5", "-1"),
        ("very good", "good", "very bad", "bad"),
        ("tiger shark", "tiger", "shark", "sea lion", "polar bear"),
        ("animal", "animal/cat", "animal/dog"),
    ],
)
def test_names_of_several_parts_stay_whole(read, labelled, cells):
    assert read(labelled(*cells)).labels == [(cell,) for cell in cells]
