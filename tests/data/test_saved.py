"""A stored dataset goes on giving what it gave when it was stored."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pytest

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.data.stored_copy import is_current, load_dataset, save_dataset
from tests.data.make_stored import CASES, reading


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("datasets")
    for name in CASES:
        shutil.unpack_archive(Path(__file__).parent / "fixtures" / f"{name}.zip", folder / name)
    return folder


@pytest.mark.parametrize(
    ("fixture", "name"), [(fixture, case[0]) for fixture in CASES for case in CASES[fixture]]
)
def test_what_a_release_stored_gives_what_it_gave_then(released, fixture, name, tmp_path):
    expected = json.loads((released / fixture / "expected.json").read_text())[name]
    folder = released / fixture / name
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert reading(folder, expected["options"]) == expected["reading"]
    assert {path: path.read_bytes() for path in files} == files
    save_dataset(load_dataset(folder), tmp_path / "copy")  # as when rows are appended
    assert reading(tmp_path / "copy", expected["options"]) == expected["reading"]
    if "hash" in expected:
        hashes = {load_dataset(each).content_hash() for each in (folder, tmp_path / "copy")}
        assert hashes == {expected["hash"]}


def test_a_stored_file_keeps_its_encoding_when_it_is_parsed_another_way(read, released):
    options = ReaderOptions(quoting=False)
    found = read(load_dataset(released / "datasets-2" / "windows.csv", options))
    assert found.labels == [("été",), ("hiver",)]


def test_processes_may_open_an_old_dataset_at_once(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "datasets-2.zip", tmp_path)
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda _: load_dataset(tmp_path / "quotes.csv").count(), range(4))
    assert list(counts) == [8] * 4
    assert sorted(path.name for path in (tmp_path / "quotes.csv/0").iterdir()) == ["files", "rows"]


@pytest.fixture
def stored(tmp_path):
    def stored(path, **options):
        save_dataset(open_dataset(path, ReaderOptions(**options)), tmp_path / "copy")
        return tmp_path / "copy"

    return stored


def test_a_copy_in_an_earlier_format_cannot_stand_in_for_a_new_one(released, write, stored):
    assert is_current(stored(write("a.csv", "text,label\nso glad,joy\n")))
    assert not is_current(released / "datasets-2" / "merged.xlsx")


def test_no_file_is_parsed_again_and_nothing_is_detected_again(read, write, stored, monkeypatch):
    write("set/train.csv", "Readings\n\nid;a;b;label\nq;1,5;2;été\nr;3;4,5;hiver\n")
    path = write("set/test.tsv", "id\ta\tb\tlabel\ns\t5.5\t6\tété\n")
    folder = stored(path.parent, labels={"season": "label"})
    for name in (
        "formats.base.File.open",
        "data.column_roles.guess_sample",
        "modalities.vector.table_decimal_mark",
    ):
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
    folder = stored(write("a.csv", "text,label\nçà et là,x\n", "cp1252"), encoding="cp1252")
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
