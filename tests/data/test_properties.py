"""Seeded: rows in = written + rejected, and cells come out as they went in."""

import csv
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.errors import InputError
from labelspace.formats.writing import RowWriter

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)

PIECES = [*",;\t|\"'\\ =-#ab1é\u2028\U0001f600", "\n", "\r\n", "None", "NA", "007", "1.0", "1e3"]
cell = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
label = st.sampled_from(["joy", "Joy", "007", "None", "", "a/b", "=x", 'q"q', "é", "3"])
tables = st.lists(st.fixed_dictionaries({"id": cell, "text": cell, "label": label}), max_size=10)
FIRST = {"id": "first", "text": "an ordinary row", "label": "ordinary"}
OPTIONS = ReaderOptions(sample="text", labels={"a": "label"})


def save(rows, kind, path):
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif kind == "xlsx":
        book = openpyxl.Workbook()
        for number, row in enumerate([FIRST.keys(), *(map(row.get, FIRST) for row in rows)], 1):
            for column, value in enumerate(row, 1):
                book.active.cell(number, column, value).data_type = "s"
        book.save(path)
    elif kind == "npz":
        with path.open("wb") as file:
            np.savez(file, **{name: [row[name] for row in rows] for name in FIRST})
    elif kind == "json":
        path.write_text(json.dumps(rows, indent=1, ensure_ascii=False))
    elif kind == "jsonl":
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    else:
        mark, encoding = kind
        with path.open("w", encoding=encoding, newline="") as file:
            writer = csv.DictWriter(file, FIRST, delimiter=mark)
            writer.writeheader()
            writer.writerows(rows)


def load(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".jsonl":
        return list(map(json.loads, path.read_text().splitlines()))
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def copy(source, output, size, encoding=None):
    options = OPTIONS.over(ReaderOptions(encoding=encoding))
    with RowWriter(output, exact=True) as writer:
        for batch in open_dataset(source, options, modality="text").batches(size):
            writer.write(batch.table)
            writer.reject(batch.rejected)
    return load(output), load(writer.rejected_path) if writer.rejected else []


@pytest.mark.parametrize(
    "kind",
    [
        (",", "utf-8"),
        (";", "utf-8-sig"),
        ("\t", "utf-16"),
        "json",
        "jsonl",
        "parquet",
        "xlsx",
        "npz",
    ],
    ids=str,
)
@seeded
@given(rows=tables, size=st.integers(1, 5), ending=st.sampled_from(["csv", "jsonl", "parquet"]))
def test_cells_come_out_as_they_went_in(kind, rows, size, ending):
    rows = [FIRST, *(row for row in rows if any(map(str.strip, row.values())))]
    encoding = kind[1] if isinstance(kind, tuple) else None
    if kind == "xlsx":  # XML has one kind of line end
        rows = [{key: cell.replace("\r", "") for key, cell in row.items()} for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        save(rows, kind, source := Path(folder) / "data")
        written, rejected = copy(source, Path(folder) / f"out.{ending}", size, encoding)
    assert written == [row for row in rows if row["text"].strip()]
    assert len(written) + len(rejected) == len(rows)


FAULTS = ["", "", "short", "long", "open quote", "closing quote"]


@settings(seeded, max_examples=150)
@given(faults=st.lists(st.sampled_from(FAULTS), max_size=12), mark=st.sampled_from(",\t;"))
def test_a_damaged_row_costs_only_itself(faults, mark):
    faults = ["", "", "", *faults]
    lines = ["id,text,label"]
    for number, fault in enumerate(faults):
        text = {"open quote": '"so', "closing quote": 'so"'}.get(fault, "ééé")
        lines.append(f"r{number},{text}" + {"short": "", "long": ",x,y"}.get(fault, ",x"))
    with tempfile.TemporaryDirectory() as folder:
        content = "\n".join(lines).replace(",", mark).encode()
        (source := Path(folder) / "a.csv").write_bytes(content)
        written, rejected = copy(source, Path(folder) / "out.jsonl", 4)
    kept = [int(row["id"][1:]) for row in written]
    assert sorted(kept + [int(row["line"]) - 2 for row in rejected]) == list(range(len(faults)))
    assert set(kept) >= {number for number, fault in enumerate(faults) if not fault}


@seeded
@given(rows=st.integers(1, 30), size=st.integers(1, 7))
def test_batches_of_any_size_hold_every_row_once(rows, size):
    dataset = open_dataset([f"text {n}" * bool(n % 4) for n in range(rows)], modality="text")
    batches = list(dataset.batches(size))
    assert [id for batch in batches for id in batch.ids] == [str(n) for n in range(rows) if n % 4]
    assert [row.id for b in batches for row in b.rejected] == list(map(str, range(0, rows, 4)))


@pytest.mark.parametrize(
    "kind", [(",", "utf-8"), "json", "jsonl", "parquet", "xlsx", "npz"], ids=str
)
@seeded
@given(place=st.floats(0, 1), damage=st.binary(max_size=4), lost=st.integers(0, 40))
def test_a_corrupt_file_is_read_or_explained_and_never_crashes(kind, place, damage, lost):
    with tempfile.TemporaryDirectory() as folder:
        save([FIRST] * 5, kind, path := Path(folder) / f"a.{kind if len(kind) > 2 else 'csv'}")
        content = io.BytesIO(path.read_bytes())
        start = content.read(int(place * path.stat().st_size))
        path.write_bytes(start + damage + content.read()[lost:])
        try:
            found = inspect_dataset(path)
        except InputError as error:
            assert path.name in str(error)
        else:
            assert found.rows + found.rejected > 0
