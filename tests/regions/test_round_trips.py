"""What a writer wrote is what our reader, and the format's own, read back."""

import io
import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from labelspace.data.dataset import open_dataset
from labelspace.formats.regions.documents import Annotation, Document
from labelspace.formats.regions.writers import WRITERS
from tests.seeded import seeded, seeds

CLASSES = ["cat", "<b>&'é\"", "no", "7"]


def written(kind, format, folder, documents, pictures):
    with WRITERS[kind][format](Path(folder), CLASSES) as writer:
        for document, picture in zip(documents, pictures, strict=True):
            writer.add("train", document, picture)
        writer.finish()
    batches = open_dataset(Path(folder)).batches()
    return [whole.document for batch in batches for whole in batch.documents]


def their_boxes(format, folder):
    """By picture: each box's class and corners."""
    if format == "coco":
        from pycocotools.coco import COCO

        read = COCO(f"{folder}/annotations/train.json")
        return [
            [(read.cats[a["category_id"]]["name"], corners(a["bbox"])) for a in read.imgToAnns[key]]
            for key in read.imgs
        ]
    with warnings.catch_warnings(action="ignore"):
        from supervision import DetectionDataset as Theirs
    if format == "yolo":
        read = Theirs.from_yolo(
            *(f"{folder}/{p}" for p in ("images/train", "labels/train", "data.yaml"))
        )
    else:
        read = Theirs.from_pascal_voc(f"{folder}/JPEGImages", f"{folder}/Annotations")
    found = (read.annotations[path] for path in sorted(read.image_paths))
    return [[(read.classes[c], b) for c, b in zip(e.class_id, e.xyxy, strict=True)] for e in found]


def corners(box):
    return [box[0], box[1], box[0] + box[2], box[1] + box[3]]


@pytest.mark.parametrize("format", WRITERS["boxes"])
@seeded
@given(seeds)
def test_every_box_comes_back_to_half_a_pixel(format, seed):
    rng, documents, pictures = np.random.default_rng(seed), [], []
    for number, count in enumerate([2, 0, rng.integers(5)]):
        size = rng.integers(8, 300, 2)
        Image.new("L", tuple(size)).save(file := io.BytesIO(), "PNG")
        starts = rng.random((count, 2)) * (size - 3)
        sides = 2.5 + rng.random((count, 2)) * (size - 2.5 - starts)
        boxes = [
            Annotation(str(rng.choice(CLASSES)), b) for b in np.hstack([starts, sides]).tolist()
        ]
        documents.append(Document(f"{number}.png", boxes, size=tuple(size.tolist())))
        pictures.append(file.getvalue())
    with tempfile.TemporaryDirectory() as folder:
        ours = written("boxes", format, folder, documents, pictures)
        ours = [[(a.label, corners(a.place)) for a in each.annotations] for each in ours]
        for found in (ours, their_boxes(format, folder)):
            for document, boxes in zip(documents, found, strict=True):
                for expected, (label, box) in zip(document.annotations, boxes, strict=True):
                    assert label == expected.label
                    np.testing.assert_allclose(box, corners(expected.place), atol=0.5, rtol=0)


WORD = st.sampled_from(["a", "#", "O", "B-cat", "é😀", '"', "\\", "東京", "#tag", "'s"])
PIECE = st.tuples(st.lists(WORD, min_size=1, max_size=3), st.sampled_from([None, *CLASSES]))


@pytest.mark.parametrize("format", WRITERS["spans"])
@seeded
@given(st.lists(st.lists(PIECE, min_size=1, max_size=5), max_size=4))
def test_every_span_comes_back_exactly(format, sentences):
    from seqeval.metrics.sequence_labeling import get_entities

    documents = []
    for pieces in [[(["a"], "cat")], *sentences]:
        documents.append(document := Document(str(len(documents))))
        for words, label in pieces:
            start = len(document.text) + bool(document.text)
            document.text = " ".join(filter(None, [document.text, *words]))
            document.tokens += [[word] for word in words]
            document.annotations += [Annotation(label, [start, len(document.text)])] * bool(label)
    with tempfile.TemporaryDirectory() as folder:
        found = written("spans", format, folder, documents, [b""] * len(documents))
        text = Path(folder, f"train.{format}").read_text("utf-8")
    assert [(e.text, e.tokens, e.annotations) for e in found] == [
        (e.text, e.tokens, e.annotations) for e in documents
    ]
    if format == "conll":
        rows = [
            [line.split("\t") for line in own.split("\n")] for own in text.strip().split("\n\n")
        ]
        theirs = [
            (label, " ".join(row[0] for row in own[first : last + 1]))
            for own in rows
            for label, first, last in get_entities([row[-1] for row in own])
        ]
    else:
        rows = map(json.loads, text.splitlines())
        theirs = [(s["label"], r["text"][s["start"] : s["end"]]) for r in rows for s in r["spans"]]
    assert theirs == [(a.label, e.text[slice(*a.place)]) for e in documents for a in e.annotations]


def test_conll_cuts_a_word_where_a_span_ends_and_counts_what_it_cannot_hold(tmp_path):
    spans = [Annotation("no", [0, 3]), Annotation("cat", [0, 8]), Annotation("7", [10, 14])]
    with WRITERS["spans"]["conll"](tmp_path, CLASSES) as writer:
        writer.add("train", Document("1", spans, text="New York,\nOslos"), b"")
    expected = "New\tB-cat\nYork\tI-cat\n,\tO\nOslo\tB-7\ns\tO\n\n"
    assert (tmp_path / "train.conll").read_text() == expected
    assert +writer.lost == {"spans that overlap a longer one": 1}
