import csv
import io
import json
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelspace.errors import InputError
from labelspace.formats.table import Rejected
from labelspace.formats.writing import RowWriter

TEXTS = ["=1+1", "@cmd", "-2+3", "+a", "\tx", "-1.5", "+44", "caf\u00e9\u2028\n", "007"]
PLAIN = ["plain", "two words", "", " spaced ", "1.5", "NA", "null", "é", "日本", "a,b", "a;b", "\\"]
TABLE = pa.table(
    {"=text": TEXTS, "x_0": [-1.5] * 8 + [3.0], "labels": [["=a", "b"]] * 9, "p": [{"a": 0.5}] * 9}
)


def written(path, table=TABLE, **options):
    with RowWriter(path, **options) as writer:
        writer.write(table[:4])
        writer.write(table[4:])
    return writer


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_csv_guards_formulas_and_leaves_negative_numbers(tmp_path):
    writer = written(tmp_path / "a.csv")
    header, *rows = cells(writer.path)
    assert [row[0] for row in rows] == ["'" + text for text in TEXTS[:5]] + TEXTS[5:]
    assert (header[0], writer.escaped) == ("'=text", 6)
    assert [rows[0][1], *map(json.loads, rows[0][2:])] == ["-1.5", ["=a", "b"], {"a": 0.5}]
    assert writer.path.read_bytes().startswith(b"\xef\xbb\xbf")  # or Excel garbles the accent


def test_exact_turns_the_guard_off(tmp_path):
    writer = written(tmp_path / "a.csv", exact=True)
    assert ([row[0] for row in cells(writer.path)], writer.escaped) == (["=text", *TEXTS], 0)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_pandas_opens_every_output(tmp_path, name):
    path = written(tmp_path / name, exact=True).path
    opener = {".csv": pd.read_csv, ".parquet": pd.read_parquet}.get(path.suffix)
    frame = opener(path) if opener else pd.read_json(path, lines=True)
    assert (frame["=text"].tolist(), frame["x_0"].tolist()) == (TEXTS, [-1.5] * 8 + [3.0])


def test_json_lines_are_strict_and_one_to_a_line(tmp_path):
    table = pa.table({"text": ["a\u2028b"] * 5, "x": [float("nan")] * 5})
    lines = written(tmp_path / "a.jsonl", table).path.read_text().splitlines()
    assert list(map(json.loads, lines)) == [{"text": "a\u2028b", "x": None}] * 5


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_a_failure_leaves_the_earlier_output_and_nothing_else(tmp_path, name):
    (path := tmp_path / name).write_text("earlier")
    with pytest.raises(KeyboardInterrupt), RowWriter(path) as writer:
        writer.write(TABLE)
        writer.reject([Rejected("in.csv", 2, "bad")])
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


def test_rejected_rows_go_beside_the_output_until_a_clean_run(tmp_path):
    with RowWriter(tmp_path / "a.parquet") as writer:
        writer.write(TABLE)
        writer.reject([Rejected("in.csv", 7, "ragged", "q", "=a,b")])
    assert cells(tmp_path / "a.parquet.rejected.csv") == [
        ["file", "line", "id", "reason", "content"],
        ["in.csv", "7", "q", "ragged", "'=a,b"],
    ]
    written(writer.path)
    assert list(tmp_path.iterdir()) == [writer.path]


def test_the_next_write_removes_what_a_killed_one_left_and_spares_a_live_one(tmp_path):
    program = (
        "from labelspace.formats.writing import RowWriter\n"
        "with RowWriter('killed.csv'):\n"
        "    input('writing\\n')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, **pipes) as other:
        assert other.stdout.readline() == b"writing\n"
        under_way = set(tmp_path.iterdir())
        output = written(tmp_path / "a.csv").path
        assert under_way and set(tmp_path.iterdir()) == {*under_way, output}
        other.kill()
    written(output)
    assert list(tmp_path.iterdir()) == [output]


def test_an_unknown_ending_is_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match=r"End its name in \.csv, \.jsonl or \.parquet"):
        RowWriter(tmp_path / "a.xlsx")


def test_a_table_is_written_as_pythons_csv_module_writes_it(tmp_path):
    texts = [*PLAIN, 'say "hi"', "two\nlines", "a\rb", None]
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
    assert cells(tmp_path / "o.csv") == [["t"], ["-1"], ["2"], ["3"], ["4"], ["'-inf"]]


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(
    texts=st.lists(st.text("'=@-+ \ta1,\"é", max_size=4).map("{}z".format), min_size=1, max_size=5),
    others=st.sampled_from([[], ["label"], ["=sum", "a,b"]]),
    exact=st.booleans(),
)
def test_our_own_csv_is_read_back_as_it_was(read, tmp_path_factory, texts, others, exact):
    table = pa.table({name: ["plain", *texts] for name in ("text", *others)})
    path = written(tmp_path_factory.mktemp("csv") / "a.csv", table, exact=exact).path
    assert read(path, None, sample="text").rows == table.to_pylist()


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_an_apostrophe_in_any_other_csv_is_text(read, write, quoting):
    rows = [["text", "label"], ["'@anna hi' she said", "'=x"]]
    csv.writer(file := io.StringIO(), quoting=quoting).writerows(rows)
    found = read(write("a.csv", file.getvalue(), "utf-8-sig"))
    assert list(found.rows[0].values()) == rows[1]
