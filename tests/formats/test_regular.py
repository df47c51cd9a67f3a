"""The quick CSV reader and writer give what the careful reader and Python's own writer do."""

import csv
import io
import json
import random

import pyarrow as pa
import pytest

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.stored_options import Resolved
from labelspace.formats import regular
from labelspace.formats.delimited import read_delimited
from labelspace.formats.writing import RowWriter

CELLS = ["plain", "two words", "", " spaced ", "1.5", "NA", "null", "é", "日本", "a,b", "a;b", "\\"]
FAULTS = [
    *("", "{s}{s}", " {s}\xa0{s}\u2003", "id{s}text{s}label", "1{s}short", "1{s}a{s}b{s}c"),
    *('1{s}"open{s}x', '1{s}"two\nlines"{s}x', '1{s} "padded" {s}x', '1{s}a "b" c{s}x'),
    *("1{s}a\rb{s}x", "1{s}\udcff{s}x", "\ufeff1{s}a{s}x", "Total{s}12{s}13", "1{s}a\0b{s}x"),
]


def read(path, size):
    table = read_delimited(path, "t.csv", ReaderOptions(encoding="utf-8"), Resolved(), ",")
    chunks = [(c.table.to_pylist(), list(c.lines), c.rejected) for c in table.chunks(size)]
    return chunks, table.warnings


@pytest.mark.parametrize("fault", [None, *FAULTS])
def test_a_large_file_reads_as_it_would_line_by_line(fault, tmp_path, monkeypatch):
    parsed, parse = [], regular.Regular._parse
    monkeypatch.setattr(
        regular.Regular, "_parse", lambda *a: parsed.append(parse(*a)) or parsed[-1]
    )
    for seed in range(12):
        rng, text = random.Random(seed), io.StringIO()
        mark, end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n"])
        rows = [[at, rng.choice([*CELLS, 'say "hi"']), rng.choice("xy")] for at in range(60)]
        csv.writer(text, delimiter=mark, lineterminator="\n").writerows(rows)
        lines = [f"id{mark}text{mark}label", *text.getvalue().splitlines()]
        if fault is not None:
            lines.insert(rng.choice([1, 30, 45, len(lines)]), fault.format(s=mark))
        content = end.join(["A title", ""] * (seed % 2) + lines) + end * (seed % 3 > 0)
        (path := tmp_path / "t.csv").write_bytes(content.encode(errors="surrogateescape"))
        size = rng.choice([1, 7, 100])
        monkeypatch.setattr(regular, "BLOCK", 10**6)
        careful = read(path, size)
        monkeypatch.setattr(regular, "BLOCK", rng.randrange(40, 200))
        assert read(path, size) == careful, seed
    assert sum(each is not None for each in parsed) > 12


def test_a_table_is_written_as_pythons_csv_module_writes_it(tmp_path):
    texts = [*CELLS, 'say "hi"', "two\nlines", "a\rb", None]
    numbers = [(-1) ** at * at / 4 for at in range(len(texts))]
    odds = [{'a "b"': abs(each), "é": 1.0} for each in numbers]
    table = pa.table({"t,": texts, "n": numbers, "as text": list(map(str, numbers)), "p": odds})
    with RowWriter(tmp_path / "o.csv") as writer:
        writer.write(table)
    objects = [json.dumps(each, ensure_ascii=False) for each in odds]
    rows = zip(texts, numbers, numbers, objects, strict=True)
    csv.writer(expected := io.StringIO()).writerows([table.column_names, *rows])
    assert (tmp_path / "o.csv").read_bytes().decode("utf-8-sig") == expected.getvalue()


def test_a_word_that_parses_as_a_number_is_still_guarded(tmp_path):
    with RowWriter(tmp_path / "o.csv") as writer:
        writer.write(pa.table({"t": ["-1", "2", "3", "4", "-inf"]}))
    assert (tmp_path / "o.csv").read_text().split() == ["t", "-1", "2", "3", "4", "'-inf"]
