import pytest

from labelspace.config.project import load_project, parse_project
from labelspace.data.dataset import open_spec
from labelspace.errors import InputError

PROJECT = """\
name: moods
modality: text
attributes:
  mood: {axes: 2}
datasets:
  - name: first
    path: {train: data/a.csv, test: [{path: data/b.txt, columns: [label, text]}]}
    labels: {mood: label}
    label_names: {0: no, 1: 007}
  - {name: second, path: data/a.csv, labels: {mood: label, other: label}}
same:
  - {attribute: mood, labels: {first: no, second: 0}}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_project_opens_its_datasets_from_its_own_folder(read, write, encoding):
    write("work/data/a.csv", "text,label\nso sad,0\n")
    write("work/data/b.txt", "1\tso glad\n")
    project = load_project(write("work/p.yaml", PROJECT.replace("\n", "\r\n"), encoding))
    assert {name: spec.axes for name, spec in project.attributes.items()} == {
        "mood": 2,
        "other": "auto",
    }
    assert project.same[0].labels == {"first": "no", "second": "0"}
    found = read(open_spec(project.datasets[0], project.modality))
    assert (found.labels, found.splits) == ([("no",), ("007",)], ["train", "test"])


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("label_names", "lable_names", r"datasets\[0\]: unknown key 'lable_names'.*'label_names'"),
        ("columns", "colums", "unknown key 'colums'. Did you mean 'columns'"),
        ("modality: text\n", "", "the key 'modality' is missing"),
        ("axes: 2", "axes: many", "axes is 'many'"),
        ("name: second", "name: first", "2 datasets are named 'first'"),
        ("  mood: {axes", "  modo: {axes", "no dataset labels the attribute 'modo'.*'mood'"),
        ("{first: no", "{frist: no", "`same` names 'frist'.*'first'"),
        ("name: moods", "name: a/b", "holds '/'"),
        ("name: moods", "name: a\nname: b", "'name' is given twice"),
        ("    labels: {mood: label}", "\tlabels: {mood: label}", "line 8 is not valid YAML"),
    ],
)
def test_a_mistake_is_named_with_its_place(write, right, wrong, message):
    with pytest.raises(InputError, match=message):
        load_project(write("p.yaml", PROJECT.replace(right, wrong)))


def test_a_project_from_a_request_names_no_file():
    dataset = {"name": "a", "path": "a.csv", "labels": {"mood": "label"}}
    with pytest.raises(InputError, match="names a `path`, which is not allowed here"):
        parse_project({"name": "p", "modality": "text", "datasets": [dataset]}, None)


@pytest.mark.parametrize("written", ["[80, 10, 10]", "80,10,10", "[80.0, 10, 1e+1]"])
def test_a_project_may_state_its_split(write, written):
    assert load_project(write("p.yaml", f"{PROJECT}split: {written}")).split == (80, 10, 10)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("[80, 20]", "shares of train, validation and test"),
        ("[80, -10, 30]", r"split\[1\]: should be greater than or equal to 0"),
        ("[0, 0, 0]", "no rows to train on"),
    ],
)
def test_a_split_that_cannot_be_dealt_is_refused(write, written, message):
    with pytest.raises(InputError, match=message):
        load_project(write("p.yaml", f"{PROJECT}split: {written}"))
