"""Exports of Label Studio and Prodigy, and fields that are nested in objects."""

import json

import pyarrow as pa
import pytest

from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.data.stored_copy import load_dataset, save_dataset
from labelspace.errors import InputError


def annotation(*choices, **more):
    span = {"from_name": "names", "value": {"start": 0, "end": 2, "labels": ["PERSON"]}}
    return {"result": [{"from_name": "mood", "value": {"choices": list(choices)}}, span], **more}


TASKS = [
    {"id": 7, "annotations": given, "data": {"text": text, "source": "web"}}
    for text, given in {
        "so very glad": [annotation("joy"), annotation("joy", "awe")],
        "oh no not that": [annotation("joy", was_cancelled=True), annotation("fear")],
        "not yet seen": [],
    }.items()
]
NESTED = [
    {"post": {"Text": "so very glad"}, "meta": {"tags": [{"name": "joy"}, {"name": "awe"}]}},
    {"post": {"Text": "oh no not that"}, "meta": None},
]


def test_label_studio_tasks_give_their_texts_and_votes(read, write):
    path = write("a.json", json.dumps(TASKS))
    found = read(path, "mood", modality="text")
    assert found.samples == ["so very glad", "oh no not that", "not yet seen"]
    assert found.labels == [("joy", "joy", "awe"), ("fear",), ()]
    assert "the answers to ['names'] are no labels of a whole sample" in found.warnings
    guessed = inspect_dataset(path)
    assert (guessed.sample, guessed.label_columns) == (["data.text"], {"mood": "mood"})


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_a_label_that_its_annotator_did_not_accept_is_none(read, write, name):
    answers = ["accept", "reject", "skip", "ACCEPT"]
    rows = [{"text": "a b", "label": "joy", "_input_hash": "1", "answer": a} for a in answers]
    lines = [",".join(rows[0]), *(",".join(row.values()) for row in rows)]
    found = read(write(name, "\n".join(lines if name == "a.csv" else map(json.dumps, rows))))
    assert (found.labels, found.counts) == ([("joy",), (), (), ("joy",)], {"joy": 2})
    assert "rejected or ignored the label of 2 of the rows" in found.warnings


def test_the_answer_itself_can_be_the_label(read, write):
    path = write("a.jsonl", '{"text": "a b", "answer": "reject"}')
    assert read(path, "answer").labels == [("reject",)]


@pytest.mark.parametrize("kind", ["jsonl", "csv", "arrow"])
def test_a_dotted_path_names_a_nested_field(read, write, kind):
    cells = [
        [json.dumps(c).replace('"', '""') if c else "" for c in row.values()] for row in NESTED
    ]
    data = {
        "jsonl": write("a.jsonl", "\n".join(map(json.dumps, NESTED))),
        "csv": write("a.csv", "post,meta\n" + "".join(f'"{a}","{b}"\n' for a, b in cells)),
        "arrow": pa.Table.from_pylist(NESTED),
    }[kind]
    found = read(data, "meta.tags.name", sample="post.text")
    assert found.samples == ["so very glad", "oh no not that"]
    assert found.labels == [("joy", "awe"), ()]
    assert read(data, "meta.tags[1].name").labels == [("awe",), ()]


def test_objects_are_never_taken_for_texts(read, write, tmp_path):
    found = read(write("a.json", json.dumps(NESTED)), None)
    save_dataset(found.dataset, tmp_path / "copy")
    copy = read(load_dataset(tmp_path / "copy"))
    assert found.samples == copy.samples == ["so very glad", "oh no not that"]


def test_a_wrong_path_is_answered_with_those_that_exist(read, write):
    with pytest.raises(InputError, match=r"nested fields are 'post\.Text', 'meta\.tags\.name'"):
        read(write("a.json", json.dumps(NESTED)), "meta.label")


@pytest.mark.parametrize(
    ("header", "refused"),
    [
        ("AssignmentStatus,Input.remark,Answer.sentiment.label", "Rejected"),
        ("ASSIGNMENT:status,INPUT:remark,OUTPUT:result", "REJECTED"),
    ],
)
def test_crowd_work_that_was_rejected_is_left_out_and_counted(write, header, refused):
    task = "Read one remark and choose how its writer felt about it,W1"
    rows = [f"{task},Approved,my kettle {n % 4},{'good' if n % 2 else 'poor'}" for n in range(8)]
    rows += [f"{task},{refused},my kettle 0,spam"] * 3
    found = inspect_dataset(write("a.csv", "\n".join([f"Description,WorkerId,{header}", *rows])))
    assert (found.sample, found.rows, found.rejected) == ([header.split(",")[1]], 8, 3)
    assert list(found.labels.values()) == [{"good": 4, "poor": 4}]
    assert "rejected the work in 3 of the rows" in " ".join(found.warnings)
