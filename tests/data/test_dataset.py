import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.data.stored_copy import load_dataset, save_dataset
from labelspace.errors import InputError, NotFoundError
from labelspace.training.array_cache import ArrayCache

COLUMNS = {"text": ["a b", "c d", "e f"], "label": [1.0, None, 2.0]}


@pytest.mark.parametrize("make", [pd.DataFrame, pa.table, dict, lambda c: pa.table(c).to_pylist()])
def test_tables_in_memory_read_like_files(read, make):
    found = read(make(COLUMNS))
    assert (found.samples, found.labels) == (COLUMNS["text"], [("1",), (), ("2",)])


def test_bare_samples_in_memory_need_no_options(read, write, png):
    pictures = [Image.new("L", (4, 4), grey) for grey in (1, 2)]
    assert read(pictures, None).samples == pictures
    assert read([write("a.png", png(3))], None).samples == [png(3)]
    assert read(np.eye(2), None).samples == [[1, 0], [0, 1]]
    assert read(["a.csv", "12"], None, modality="text").samples == ["a.csv", "12"]


def test_frames_by_split(read):
    found = read({"train": pd.DataFrame(COLUMNS), "test": pd.DataFrame(COLUMNS)[:1]})
    assert found.splits == ["train"] * 3 + ["test"]


def test_a_table_of_labels_alone_has_no_samples(read, write):
    found = read(write("a.csv", "id,label\nq,joy\nr,fear\n"), modality="text")
    assert (found.dataset.has_samples, found.labels) == (False, [("joy",), ("fear",)])
    assert "only labels are read" in found.warnings


def test_images_are_not_mistaken_for_texts(read, write):
    with pytest.raises(InputError, match="holds images, not texts"):
        read(write("a.csv", "file,label\na.png,x\n"), sample="file", modality="text")


def test_a_vector_takes_its_numbers_by_name(read, write):
    train = write("train.csv", "a,b,label\n1,2,x\n")
    test = write("test.csv", "label,score,B,A\ny,9,4,3\n")
    found = read({"train": train, "test": test}, modality="vector")
    assert (found.samples, found.dataset.vector_columns) == ([[1, 2], [3, 4]], ["a", "b"])
    assert found.rows[1] == {"a": "3", "b": "4", "label": "y", "score": "9"}
    assert read(open_dataset(test, modality="vector").align_to(["a", "b"]), None).samples == [
        [3, 4]
    ]


@pytest.mark.parametrize("named", [{}, {"split": "split"}])
@pytest.mark.parametrize("before", [0, 300])
def test_an_unknown_split_rejects_its_row_until_it_is_recoded(read, write, named, before):
    rows = "b,x,holdout\n" * (1 + before) + "a,x,Train\nc,x,\n"
    path = write("a.csv", f"text,label,split\n{rows}")
    found = read(path, **named)
    assert (found.splits, len(found.rejected)) == (["train", None], 1 + before)
    assert "`recode: {split: {holdout: test}}`" in found.rejected[0].reason
    recoded = read(path, recode={"split": {"Holdout": "test"}}, **named)
    assert recoded.splits[-3:] == ["test", "train", None]


def test_large_images_come_in_shorter_batches(read, write, png, monkeypatch, tmp_path):
    monkeypatch.setattr("labelspace.modalities.files.CHUNK_BYTES", 25)
    for n in range(5):
        write(f"{n}.png", png(n))
    path = write("a.csv", "file,label\nragged\n" + "".join(f"{n}.png,x{n}\n" for n in range(5)))
    found = read(path, size=100)
    assert [len(batch) for batch in found.dataset.batches(100)] == [2, 2, 1]
    assert (found.samples, found.labels[4]) == (list(map(png, range(5))), ("x4",))


@pytest.fixture
def scattered(write, png):
    """A table whose images lie beside it, above it and at an absolute path."""
    write("set/img/a.png", png(1))
    write("set/names.txt", "cat\ndog\n")
    write("b.png", png(2))
    rows = f"img/a.png,0,p\n../b.png,1,q\n{write('far/c.png', png(3))},0,p\ngone.png,1,q\n"
    return write("set/labels.csv", "file,label,other\n" + rows)


@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_saved_copy_outlives_its_source(
    read, scattered, png, tmp_path, tmp_path_factory, whole_folder
):
    source = read(scattered.parent if whole_folder else scattered, label_names="names.txt")
    digest, folder = source.dataset.content_hash(), tmp_path_factory.mktemp("store") / "copy"
    save_dataset(source.dataset, folder)
    shutil.rmtree(tmp_path)
    copy = read(load_dataset(folder))
    assert (copy.samples, copy.labels) == ([png(1), png(2), png(3)], [("cat",), ("dog",), ("cat",)])
    assert (copy.rows, len(copy.rejected), copy.dataset.content_hash()) == (source.rows, 1, digest)
    assert copy.dataset.sample("../b.png") == png(2)
    other = load_dataset(folder, ReaderOptions(labels={"b": "other", "c": "label"}))
    assert other.label_counts() == {"b": {"p": 2, "q": 2}, "c": {"cat": 2, "dog": 2}}


def test_a_saved_archive_can_be_read_with_columns_chosen_later(read, write, tmp_path):
    write("set/train.tsv", "so glad\t4,27\nnot so\t2\n")
    packed = shutil.make_archive(tmp_path / "upload", "zip", tmp_path / "set")
    save_dataset(open_dataset(packed, confine=True), tmp_path / "copy")
    options = ReaderOptions(columns=["text", "l"], labels={"a": "l"}, label_separator=",")
    assert read(load_dataset(tmp_path / "copy", options)).labels == [("4", "27"), ("2",)]


def test_only_an_image_of_the_dataset_can_be_fetched(read, scattered):
    for name in ("labels.csv", "gone.png", "../b.png"):
        with pytest.raises(NotFoundError):
            read(scattered, confine=True).dataset.sample(name)


def test_the_hash_follows_content_and_not_place(scattered, write, png):
    before = open_dataset(scattered).content_hash()
    assert open_dataset(scattered.rename(scattered.with_name("x.csv"))).content_hash() == before
    write("b.png", png(9))
    assert open_dataset(scattered.with_name("x.csv")).content_hash() != before


@pytest.mark.parametrize(("memory", "on_disk"), [(10_000, False), (100, True)])
def test_the_cache_moves_to_disk_once_it_is_large(memory, on_disk):
    rows = np.arange(120, dtype=np.float32).reshape(30, 4)
    with ArrayCache(memory) as cache:
        for start in range(0, 30, 7):
            cache.append(rows[start : start + 7])
        whole = cache.finish()
    assert (isinstance(whole, np.memmap), whole.tolist()) == (on_disk, rows.tolist())
    for index in (np.random.default_rng(0).integers(30, size=3000), rows[:, 0] > 9, np.s_[9:2:-3]):
        assert whole[index].tolist() == rows[index].tolist()
