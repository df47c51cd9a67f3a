"""SPSS, Stata, ARFF and fastText, and the formats that are refused by name."""

import gzip
import tempfile
from pathlib import Path
from unittest import mock

import arff
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.data.stored_copy import load_dataset, save_dataset
from labelspace.errors import InputError
from tests.archives import zipped

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=20)
HEIC = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(40)
SURVEY = pd.DataFrame(
    {"answer": ["très bien merci", "not so good", "no idea at all"], "sex": [1, 2, 1]}
    | {"mood": [1, 2, 9]}
)
NAMES = {"mood": {1: "glad", 2: "cross; tired", 9: "refused"}, "sex": {1: "f", 2: "m"}}
WEKA = """\
% Moods
@RELATION\tmoods
@attribute\t'the text'\tSTRING
@attribute seen date "yyyy-MM-dd"
@attribute size integer
@attribute kind {joy, 'mild fear'}

@DATA
'so glad, it\\'s 100%',2024-05-01,1.5,joy
% a remark
'too, short',100%
"oh no", ?, 2, 'mild fear'
'not declared',?,3,awe
{0 'a sparse row', 2 4}
'no label',?,5,?
"""


@pytest.mark.parametrize("compress", [False, True])
def test_spss_codes_get_their_value_labels_and_missing_ones_none(read, tmp_path, compress):
    stated = {"variable_value_labels": NAMES, "missing_ranges": {"mood": [9]}}
    pyreadstat.write_sav(SURVEY, tmp_path / "upload", compress=compress, **stated)
    found = read(tmp_path / "upload", "Mood")
    assert found.samples == list(SURVEY["answer"])
    assert (found.labels, found.rows[1]["mood"]) == ([("glad",), ("cross; tired",), ()], "2")
    assert inspect_dataset(tmp_path / "upload").label_columns == {"mood": "mood"}


@pytest.mark.parametrize("version", [114, 118])
def test_stata_codes_get_their_value_labels(read, tmp_path, version):
    SURVEY.to_stata(tmp_path / "upload", version=version, value_labels=NAMES, write_index=False)
    found = read(tmp_path / "upload", "mood", unlabelled=["refused"])
    assert found.samples == list(SURVEY["answer"])
    assert found.labels == [("glad",), ("cross; tired",), ()]


@pytest.mark.parametrize("rows", [1000, 1600])
@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_a_long_survey_is_read_in_blocks_and_whole(read, tmp_path, monkeypatch, rows, kind):
    monkeypatch.setattr("labelspace.formats.file_types.surveys._BLOCK_CELLS", 600)
    frame = pd.DataFrame({"a": range(rows), "b": 0.5})
    getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "a")
    assert read(tmp_path / "a", None, size=500).samples == frame.to_numpy().tolist()


def test_a_survey_that_is_cut_short_is_refused(read, write, tmp_path):
    pyreadstat.write_sav(SURVEY, path := tmp_path / "a.sav")
    with pytest.raises(InputError, match="cannot be read as a file of SPSS"):
        read(write("b.sav", path.read_bytes()[:-30]), "mood")


def test_a_damaged_spss_header_does_not_end_the_process(read, write, tmp_path):
    pyreadstat.write_sav(SURVEY, path := tmp_path / "a.sav", variable_value_labels=NAMES)
    labelled = b"\4\0\0\0\1\0\0\0"  # the record that says whose value labels these are
    start, _, rest = path.read_bytes().partition(labelled)
    with pytest.raises(InputError, match="SPSS"):
        read(write("b.sav", start + labelled + b"\xc3" + rest[1:]), "mood")


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.arff", "utf-16"), ("upload", "utf-8-sig"), ("upload", "utf-16")]
)
def test_arff_rows_are_read_and_a_broken_one_costs_only_itself(read, write, name, encoding):
    path = write(name, WEKA.replace("\n", "\r\n"), encoding)
    found = read(path, "kind", encoding=encoding)
    assert found.samples == ["so glad, it's 100%", "oh no", "a sparse row", "no label"]
    assert found.labels == [("joy",), ("mild fear",), ("joy",), ()]
    assert (found.rows[0]["size"], [row.line for row in found.rejected]) == ("1.5", [11, 13])
    assert inspect_dataset(path, ReaderOptions(encoding=encoding)).label_columns == {"kind": "kind"}


@pytest.mark.parametrize(
    "row",
    [
        "'a\t% b'\t2\tjoy",
        "'a\t% b' ,\t2\t, joy",
        "'a\t% b',2,joy % it's sure",
        "'a\t% b',2,joy, {0.5}",
        "{0\t'a\t% b', 1 2}, {3} % sparse",
    ],
)
def test_arff_rows_may_have_tabs_remarks_and_weights(read, write, row):
    header = "@relation r\n@attribute text string\n@attribute n real\n"
    header += "@attribute label {joy, awe} % the class\n@data % one row\n"
    found = read(write("a.arff", header + row))
    assert found.rows == [{"text": "a\t% b", "n": "2", "label": "joy"}]
    assert ("weights are not used" in found.warnings) == ("}" in row)


def test_a_folder_is_read_as_its_csv_or_else_as_its_arff(read, write, tmp_path):
    folder = write("set/rows.arff", WEKA).parent
    save_dataset(read(folder, "kind").dataset, tmp_path / "copy")
    assert len(read(load_dataset(tmp_path / "copy")).samples) == 4
    write("set/rows.csv", "text,kind\nthe same rows,joy\n")
    assert read(folder, "kind").samples == ["the same rows"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_fasttext_labels_leave_the_text(read, write, encoding):
    lines = ["__label__joy très bien, merci", "__label__joy __label__awe\twow", ""]
    lines += ["oh no __label__fear", "__label__2 , so it goes", "no label here"]
    found = read(write("cooking.train", "\r\n".join(lines), encoding), encoding=encoding)
    assert found.samples == ["très bien, merci", "wow", "oh no", "so it goes", "no label here"]
    assert found.labels == [("joy",), ("joy", "awe"), ("fear",), ("2",), ()]


@pytest.mark.parametrize("mark", ",\t")
def test_a_table_with_such_labels_stays_a_table(read, write, mark):
    found = read(write("a.csv", f"label{mark}text\n" + f"__label__a{mark}so glad\n" * 3))
    assert (found.samples[0], found.labels[0]) == ("so glad", ("__label__a",))


@seeded
@given(st.lists(st.text("ab ,'\"%{}?é", min_size=1).map("a {}z".format), min_size=1, max_size=5))
def test_texts_and_labels_come_out_of_each_format_as_they_went_in(read, texts):
    rows = [[text, "xy"[at % 2]] for at, text in enumerate(texts)]
    frame = pd.DataFrame(rows, columns=["text", "label"])
    weka = {"relation": "r", "attributes": [("text", "STRING"), ("label", ["x", "y"])]}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.arff").write_text(arff.dumps(weka | {"data": rows}), "utf-8")
        Path(folder, "a.txt").write_text("".join(f"__label__{b} {a}\n" for a, b in rows), "utf-8")
        pyreadstat.write_sav(frame, Path(folder, "a.sav"))
        pyreadstat.write_dta(frame, Path(folder, "a.dta"))
        for path in Path(folder).iterdir():
            with mock.patch("labelspace.formats.file_types.surveys._check_spss_header"):  # slow
                found = read(path)
            assert (found.samples, found.labels) == (texts, [(label,) for _, label in rows])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("upload", HEIC, "in no format that is read. Use arff, .*csv"),
        ("a.dcm", bytes(128) + b"DICM\2\0", "a medical image. Export it"),
        ("a.rds", gzip.compress(b"X\n\0\0\0\3" + bytes(20), mtime=0), "an R data file. Save it"),
        ("a.db", b"SQLite format 3\0", "a database. Export"),
        ("a.sas7bdat", bytes(64), "a SAS file. Export"),
        ("a.xml", b"<rows>\n<row>so glad</row>\n</rows>", "an XML file. Convert it"),
        ("a.csv", b"<!DOCTYPE html>\n<p>Sign in</p>", "a web page. Download"),
        ("a.csv", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.docx", zipped({"word/document.xml": "x"}), "a document. Copy"),
        (
            "a.zip",
            zipped({"cat/a.jxl": "x", "dog/a.jxl": "x"}),
            "cat/a.jxl is a kind of image that is not read. Convert it",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_known_format_is_refused_by_name_with_a_remedy(read, write, name, content, message):
    with pytest.raises(InputError, match=message):
        read(write(name, content))


def test_a_heic_photograph_rejects_its_row_by_name(write, png, tmp_path):
    for name, content in {"cat/a.png": png(), "dog/a.heic": HEIC, "dog/b.jpg": HEIC}.items():
        write(name, content)
    reasons = [row.reason for row in inspect_dataset(tmp_path).rejected_rows]
    assert ["such as HEIC. Convert it to PNG or JPEG" in each for each in reasons] == [True] * 2


def test_text_with_the_name_of_a_workbook_is_still_text(read, write):
    assert read(
        write("a.xls", "text\tlabel\nso glad\tjoy\n", "utf-16"), encoding="utf-16"
    ).labels == [("joy",)]


def test_a_survey_with_a_value_declared_missing_is_proposed_as_a_table(tmp_path):
    frame = pd.DataFrame({"area": [*range(40, 339), 999], "rooms": 3, "rating": [1, 2] * 150})
    pyreadstat.write_sav(frame, path := tmp_path / "a.sav", missing_ranges={"area": [999]})
    found = inspect_dataset(path)
    assert (found.modality, found.sample, found.rows) == ("table", ["area", "rooms"], 300)
