"""Store small datasets, and note what they give: the fixture of a dataset format version.

Run it with the release that wrote that version on the path:
`python tests/data/make_stored.py tests/data/fixtures/datasets-2.zip`.
"""

import gzip
import io
import json
import shutil
import sys
import tempfile
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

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
FIRST = [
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


def saved(write, *arguments, **options):
    write(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def png(grey):
    return saved(Image.new("L", (2, 2), grey).save, "PNG")


def zipped(file, members):
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def sheets(file):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for title in ("train", "test"):
        sheet = book.create_sheet(title)
        for row in (["Ages"], [], ["text", "label"], ["a a", "0-4"], ["b b", date(2025, 5, 9)]):
            sheet.append(row)
    book.save(file)


def parquet(file):
    features = {"label": {"_type": "ClassLabel", "names": ["dog", "cat"]}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table({"image": [png(1), png(2)], "label": [1, 0]}, metadata=about), file)


ACCENTS = "text,label\ntrès bien,été\nà demain,hiver\n"
QUOTES = """\
text,label
"Hi" he said,joy
"never closed,joy
plain enough,fear
six inches",joy
"say \\"no\\", twice",fear
"over
two lines",joy
spaced out, "fear"
too,many,cells
"""
DATES = "seen,paid,size,label\n03/04/2020,25/04/2020,1,x\n05/06/2021,01/02/2020,2,y\n"
WORK = "HITId,AssignmentStatus,Description,Input.text,Answer.label\n" + "".join(
    f"H{n},{status},Say how it feels,text {n},joy\n"
    for n, status in enumerate(["Approved", "Rejected", "Approved"])
)
HEADERS = """\
Start Date,Progress,Q1,Q2
Start Date,Progress,What did you buy?,How was it?
"{""ImportId"":""a""}","{""ImportId"":""b""}","{""ImportId"":""c""}","{""ImportId"":""d""}"
2025-03-01,100,a kettle that works,good
2025-03-02,100,a lamp that broke,poor
"""
JOINED = "text,label\na a,x\ntext,label\nb b,y\n\ufefftext,label\nc c,x\n"
CARD = "---\ndataset_info:\n  features:\n  - name: label\n    dtype:\n      class_label:\n"
CARD += "        names: [joy, fear]\n---\n"
OPTIONS = "Price", "Size, weight or shape", "Price, Size, weight or shape"
ROWS = [{"text": "so glad", "label": ["joy"], "n": float("nan")}, {"Text": "né", "label": []}]
SPLIT = MOOD | {"label_separator": ","}
SECOND = [
    *FIRST[2:15],
    *FIRST[16:],
    ("windows.csv", ACCENTS.encode("cp1252"), MOOD, {}),
    ("wide.csv", ACCENTS.encode("utf-16"), {}, MOOD),
    ("wide-unmarked.csv", ACCENTS.encode("utf-16-be"), MOOD, {}),
    ("stated.csv", "text,label\ntak co,hněv\n".encode("cp1250"), MOOD | {"encoding": "cp1250"}, {}),
    ("stray-byte.csv", ACCENTS.encode() + b"caf\xe9,y\nok then,x\n", MOOD, {}),
    ("windows.csv.gz", gzip.compress(ACCENTS.encode("cp1252"), mtime=0), MOOD, {}),
    ("wide.json", json.dumps(ROWS, indent=1, ensure_ascii=False).encode("utf-16"), MOOD, {}),
    ("windows.jsonl", '{"text": "né", "label": 1}\n{"cut\n'.encode("cp1252"), MOOD, {}),
    ("quotes.csv", QUOTES, MOOD, {}),
    ("quotes.tsv", labelled("joy") + '"never closed\tjoy\na "b" c\tfear\n', MOOD, {}),
    ("titled.csv", "sep=;\nReadings\n\na;b;label\n1,5;2;x\n3;4,5;y\n", MOOD, {}),
    ("no-ending", saved(parquet), MOOD, {}),
    ("holdout.csv", "text,label,split\na a,x,train\nb b,y,holdout\nc c,x,test\n", MOOD, {}),
    ("dates.csv", DATES, MOOD | {"sample": ["seen", "paid", "size"]}, {}),
    ("dates-upload.csv", DATES, {}, MOOD | {"sample": ["seen", "size"]}),
    ("gap.csv", "a,b,label\n1,2,x\n,3,y\n4,5,x\n", {}, MOOD),
    ("weights.csv", "a,b,sample_weight,label\n1,2,0.5,x\n3,4,1.5,y\n", MOOD, {}),
    ("intervals.tsv", labelled("[0, 25)", "[25, 50)", "[50, 100]"), {}, MOOD),
    ("incomes.tsv", labelled("Less than $10,000", "$10,000 - $19,999"), SPLIT, {}),
    ("options.tsv", labelled(*OPTIONS), {}, SPLIT),
    ("work.csv", WORK, {"labels": {"mood": "Answer.label"}}, {}),
    ("headers.csv", HEADERS, {}, {}),
    ("headers-named.csv", HEADERS, {"sample": "Q1"}, {}),
    ("joined.csv", JOINED, MOOD, {}),
    ("joined-upload.csv", JOINED, {}, {}),
    ("apostrophes.csv", "text,label\r\n'@anna hi,'=x\r\n", MOOD, {}),
    ("sheets.xlsx", saved(sheets), MOOD, {}),
    ("images.npz", saved(np.savez, x=np.ones((2, 3, 3), np.uint8), label=[1, 2]), MOOD, {}),
    ("card", {"README.md": CARD, "train.jsonl": '{"text": "a b", "label": 1}\n'}, MOOD, {}),
    ("texts", {"joy/1.txt": "né".encode("cp1252"), "awe/1.txt": "é".encode("utf-16")}, MOOD, {}),
    ("listed", {"a.csv": "file,label\né.png,x\n".encode("cp1252"), "é.png": png(1)}, MOOD, {}),
    ("classes", {"in/train/cat/a.png": png(1), "in/test/dog/a.png": png(2)}, MOOD, {}),
    (
        "packed",
        {
            "train.zip": saved(zipped, {"cat/a.png": png(1), "dog/a.png": png(2)}),
            "test.zip": saved(zipped, {"cat/a.png": png(3), "dog/a.png": png(4)}),
        },
        MOOD,
        {},
    ),
    (
        "dialogues",
        {
            "dialogues_train.txt": "Olé . __eou__ Hi ! __eou__\n".encode("cp1252"),
            "dialogues_emotion_train.txt": "0 4\n",
        },
        {"labels": {"mood": "emotion"}},
        {},
    ),
]
CASES = {"datasets-1": FIRST, "datasets-2": SECOND}


def plain(value):
    return value.hex() if isinstance(value, bytes) else value.tolist()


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
    return json.loads(json.dumps(found, default=plain), parse_constant=str)


def main(target):
    with tempfile.TemporaryDirectory() as scratch:
        files, store, expected = Path(scratch, "files"), Path(scratch, "store"), {}
        for name, content, stored, opened in CASES[Path(target).stem]:
            for inner, data in content.items() if isinstance(content, dict) else [("", content)]:
                (files / name / inner).parent.mkdir(parents=True, exist_ok=True)
                (files / name / inner).write_bytes(data.encode() if isinstance(data, str) else data)
            save_dataset(open_dataset(files / name, ReaderOptions(**stored)), store / name)
            expected[name] = {"options": opened, "reading": reading(store / name, opened)}
            expected[name]["hash"] = load_dataset(store / name).content_hash()
        (store / "expected.json").write_text(json.dumps(expected, indent=1))
        shutil.make_archive(target.removesuffix(".zip"), "zip", store)


if __name__ == "__main__":
    main(sys.argv[1])
