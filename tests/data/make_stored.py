"""Store small datasets, and note what they give: the fixture of a dataset format version.

Run it with the release that wrote that version on the path:
`python tests/data/make_stored.py tests/data/fixtures/datasets-1.zip`.
"""

import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import openpyxl

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.data.stored_copy import load_dataset, save_dataset

MOOD = {"labels": {"mood": "label"}}


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("text", "label"), ("so glad", "joy"), ("so very glad", None), ("oh no", "#N/A")]:
        book.active.append(row)
    book.active.append(("not worked out", "=B2"))
    book.active.append(("#REF!", "fear"))
    book.active.merge_cells("B2:B3")
    book.save(file)
    return file.getvalue()


def task(text, choice):
    result = {"from_name": "mood", "type": "choices", "value": {"choices": [choice]}}
    return {"id": len(text), "annotations": [{"result": [result]}], "data": {"text": text}}


def labelled(*cells):
    return "text\tlabel\n" + "".join(f"text number {n}\t{cell}\n" for n, cell in enumerate(cells))


NUMBERS = "a,b,c,label\n0.5,8%,1.5,joy\n$2,9%,2.5,fear\n1.5,7%,3.5,joy\n"
SHARDS = dict.fromkeys(["all/train/0/1.txt", "all/train/1/1.txt"], "so very glad\noh no not that\n")
# A name, its content or its folder's, the options at storing, and those at opening.
CASES = [
    ("joined.tsv", labelled("joy#anger", "joy", "anger"), MOOD, {}),
    ("joined-upload.tsv", labelled("joy anger", "joy", "anger"), {}, MOOD),
    ("lists.tsv", labelled("['joy' 'anger']", "('joy')", '{"choices": ["joy"]}'), MOOD, {}),
    ("printed-one-hot.tsv", labelled("[0, 0, 1]", "[1, 0, 0]"), MOOD, {}),
    ("errors.tsv", labelled("#N/A", "joy") + "#REF!\tjoy\n", MOOD, {}),
    ("one-hot.csv", "text,joy,fear\nso glad,1,0\noh no,0,1\n", {"labels": {"a": "fear"}}, {}),
    ("percent.csv", NUMBERS, MOOD, {}),
    ("percent-named.csv", NUMBERS + "1,2,3,joy\n", MOOD | {"sample": ["a", "b"]}, {}),
    ("pairs.csv", "premise,hypothesis,label\nit is wet,it has rained,yes\n", {}, MOOD),
    ("questions.csv", "question,sentence,label\nis it wet,it has rained,yes\n", MOOD, {}),
    ("two-texts.csv", "before,after,label\nit is wet,it is dry,yes\n", {}, MOOD),
    ("prodigy.jsonl", '{"text": "a b", "label": "x", "answer": "reject"}\n', MOOD, {}),
    ("tasks.json", json.dumps([task("so glad", "joy"), task("oh no", "fear")]), {}, {}),
    ("fasttext.txt", "__label__joy so very glad\n__label__fear oh no not that\n", {}, {}),
    ("table.arff", "@relation r\n@attribute a numeric\n@data\n1\n", {}, {}),
    ("rows.xml", "<?xml version='1.0'?>\n<row>so very glad</row>\n", {}, {}),
    ("merged.xlsx", workbook(), MOOD, {}),
    ("shards", SHARDS, {}, {}),
]


def reading(folder, options):
    """All that a stored dataset gives, as plain values."""
    dataset = load_dataset(folder, ReaderOptions(**options) if options else None)
    found = {"modality": dataset.modality, "counts": dataset.label_counts(), "batches": []}
    for batch in dataset.batches():
        vectors = isinstance(batch.samples, np.ndarray)
        samples = batch.samples.tolist() if vectors else batch.samples
        rejected = [row.line for row in batch.rejected]
        rows = batch.table.to_pylist()
        found["batches"].append([rows, batch.ids, batch.splits, samples, batch.labels, rejected])
    return json.loads(json.dumps(found))


def main(target):
    with tempfile.TemporaryDirectory() as scratch:
        files, store, expected = Path(scratch, "files"), Path(scratch, "store"), {}
        for name, content, stored, opened in CASES:
            for inner, data in content.items() if isinstance(content, dict) else [("", content)]:
                (files / name / inner).parent.mkdir(parents=True, exist_ok=True)
                (files / name / inner).write_bytes(data.encode() if isinstance(data, str) else data)
            save_dataset(open_dataset(files / name, ReaderOptions(**stored)), store / name)
            expected[name] = {"options": opened, "reading": reading(store / name, opened)}
        (store / "expected.json").write_text(json.dumps(expected, indent=1))
        shutil.make_archive(target.removesuffix(".zip"), "zip", store)


if __name__ == "__main__":
    main(sys.argv[1])
