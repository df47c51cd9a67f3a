"""A stored dataset goes on giving what it gave when it was stored."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.data.stored_copy import is_current, load_dataset, save_dataset
from tests.data.make_stored import CASES, reading

DETECTORS = [
    *("formats.delimited.detect_encoding", "data.column_roles.guess_sample"),
    *("formats.delimited._uses_quoting", "formats.grid._find_header"),
    "modalities.vector.table_decimal_mark",
]


@pytest.fixture(scope="module")
def first_format(tmp_path_factory):
    folder = tmp_path_factory.mktemp("datasets")
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "datasets-1.zip", folder)
    return folder


@pytest.mark.parametrize("name", [case[0] for case in CASES["datasets-1"]])
def test_a_dataset_of_format_version_1_gives_what_it_gave_then(first_format, name):
    expected = json.loads((first_format / "expected.json").read_text())[name]
    assert reading(first_format / name, expected["options"]) == expected["reading"]


@pytest.fixture
def stored(tmp_path):
    def stored(path, **options):
        save_dataset(open_dataset(path, ReaderOptions(**options)), tmp_path / "copy")
        return tmp_path / "copy"

    return stored


def test_a_copy_in_an_earlier_format_cannot_stand_in_for_a_new_one(first_format, write, stored):
    assert is_current(stored(write("a.csv", "text,label\nso glad,joy\n")))
    assert not is_current(first_format / "merged.xlsx")


def test_what_was_detected_in_each_file_is_not_detected_again(read, write, stored, monkeypatch):
    write("set/train.csv", "Readings\n\nid;a;b;label\nq;1,5;2;été\nr;3;4,5;hiver\n", "cp1252")
    path = write("set/test.tsv", "id\ta\tb\tlabel\ns\t5.5\t6\tété\n", "utf-16")
    folder = stored(path.parent, labels={"season": "label"})
    for name in DETECTORS:
        monkeypatch.setattr(f"labelspace.{name}", None)
    found = read(load_dataset(folder, modality="vector"))
    assert (found.ids, found.samples) == (["q", "r", "s"], [[1.5, 2], [3, 4.5], [5.5, 6]])
    assert found.labels == [("été",), ("hiver",), ("été",)]


def test_an_upload_keeps_its_sample_when_labels_are_named_later(read, write, stored, monkeypatch):
    folder = stored(write("a.csv", "said,mood\nso very glad,joy\n"))
    monkeypatch.setattr("labelspace.data.column_roles.guess_sample", None)
    found = read(load_dataset(folder, ReaderOptions(labels={"a": "mood"}), modality="text"))
    assert (found.samples, found.labels) == (["so very glad"], [("joy",)])


def test_a_column_that_becomes_the_label_leaves_the_stored_vector(read, write, stored):
    folder = stored(write("a.csv", "a,b,kind\n1,2,0\n3,4,1\n"))
    found = read(load_dataset(folder, ReaderOptions(labels={"a": "kind"})))
    assert found.samples == [[1, 2], [3, 4]]


def test_an_option_that_is_stated_later_beats_what_was_detected(read, write, stored):
    folder = stored(write("a.csv", "text,label\nçà et là,x\n", "cp1252"))
    found = read(load_dataset(folder, ReaderOptions(encoding="mac-roman")), None)
    assert found.samples == ["çà et là".encode("cp1252").decode("mac-roman")]


def test_the_sheet_that_fitted_stays_the_sheet(read, stored, tmp_path):
    book = openpyxl.Workbook()
    for sheet, column in ((book.active, "note"), (book.create_sheet("Rows"), "label")):
        sheet.append(["text", column, "source"])
        sheet.append([f"with a {column}", "x", "web"])
    book.save(tmp_path / "a.xlsx")
    folder = stored(tmp_path / "a.xlsx", labels={"a": "label"})
    found = read(load_dataset(folder, ReaderOptions(labels={"b": "source"})))
    assert (found.samples, found.labels) == (["with a label"], [("web",)])
