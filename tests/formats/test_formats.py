import bz2
import gzip
import json
import lzma
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from labelspace.errors import InputError

COLUMNS = {"id": ["007", "b", "c"], "text": ["None", "café, 2", "x y"], "label": ["NA", "1", "NA"]}
FRAME = pd.DataFrame(COLUMNS)
RECORDS = FRAME.to_dict("records")
CSV = FRAME.to_csv(index=False).encode()

WRITERS = {
    "a.csv": lambda path: path.write_bytes(CSV),
    "indexed.csv": FRAME.to_csv,
    "a.tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV)),
    "a.csv.bz2": lambda path: path.write_bytes(bz2.compress(CSV)),
    "a.csv.xz": lambda path: path.write_bytes(lzma.compress(CSV)),
    "a.csv.zip": lambda path: FRAME.to_csv(path, index=False),
    "no-ending": lambda path: FRAME.to_parquet(path),
    "a.parquet": FRAME.astype({"label": "category"}).to_parquet,
    "a.feather": FRAME.to_feather,
    "a.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lines.json": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "records.json": lambda path: path.write_text(json.dumps(RECORDS, indent=2), "utf-8-sig"),
    "list.jsonl": lambda path: path.write_text(json.dumps(RECORDS)),
    "columns.json": FRAME.to_json,
    "index.json": lambda path: FRAME.to_json(path, orient="index"),
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "table.json": lambda path: FRAME.to_json(path, orient="table"),
    "rows.json": lambda path: path.write_text(json.dumps([list(FRAME), *FRAME.values.tolist()])),
    "lists.json": lambda path: path.write_text(json.dumps(COLUMNS)),
    "a.npz": lambda path: np.savez_compressed(path, **COLUMNS),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rows(read, tmp_path, name):
    WRITERS[name](tmp_path / name)
    found = read(tmp_path / name)
    assert (found.ids, found.samples) == (COLUMNS["id"], COLUMNS["text"])
    assert found.labels == [("NA",), ("1",), ("NA",)]


def test_json_values_keep_their_types(read, write):
    rows = [
        {"id": 2**63 + 1, "text": "a b", "label": [1, 2], "note": 1, "extra": {"k": [None]}},
        {"id": 3, "Text": "cut \ud83d", "label": [], "note": "1"},
    ]
    found = read(write("a.jsonl", "\n".join(map(json.dumps, rows))))
    assert (found.ids, found.samples) == ([str(2**63 + 1), "3"], ["a b", "cut \ufffd"])
    assert found.labels == [("1", "2"), ()]
    assert [json.loads(row["note"]) for row in found.rows] == [1, "1"]


def test_a_broken_json_line_costs_only_itself(read, write):
    good = '{"text": "a b", "label": "x"}\n'
    found = read(write("a.jsonl", '{"text": "cut\n' + good + "\n7\n" + good))
    assert (len(found.samples), [row.line for row in found.rejected]) == (2, [1, 4])


def test_a_large_json_list_streams_with_its_line_numbers(read, write):
    rows = [{"text": f"row {n} " + "x" * 300, "label": 1000 + n % 3} for n in range(3000)]
    rows[2500]["text"] = ""
    found = read(write("a.json", json.dumps(rows, indent=1)), size=1000)
    assert found.samples == [row["text"] for row in rows if row["text"]]
    assert [row.line for row in found.rejected] == [2 + 4 * 2500]


@pytest.mark.parametrize("ending", ['{"text": "c" "label": 1}]', '{"text": "c', ""])
def test_a_broken_json_list_names_its_line(read, write, ending):
    with pytest.raises(InputError, match=r"a\.json, line 3 is not valid JSON"):
        read(write("a.json", '[\n{"text": "a", "label": 1},\n' + ending))


def test_json_keyed_by_split_has_those_splits(read, write):
    path = write("a.json", json.dumps({"train": RECORDS[:2], "valid": RECORDS[2:]}))
    assert read(path).splits == ["train", "train", "dev"]


def test_parquet_from_hugging_face_gives_class_names_and_image_bytes(read, png, tmp_path):
    images = [{"bytes": png(grey), "path": None} for grey in (1, 2, 3)]
    features = {"label": {"_type": "ClassLabel", "names": ["dog", "cat"]}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table({"image": images, "label": [1, 0, -1]}, metadata=about)
    pq.write_table(table, tmp_path / "a.parquet")
    found = read(tmp_path / "a.parquet")
    assert (found.samples, found.labels) == ([png(1), png(2), png(3)], [("cat",), ("dog",), ()])
    assert found.dataset.sample(found.names[2]) == png(3)


def test_workbook_cells_read_as_they_are_shown(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this file"])
    sheet = book.create_sheet("Rows")
    for row in (["Survey"], [], ["id", "text", "label"], [7, 1.5, 3], [8, "no label"]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    found = read(tmp_path / "a.xlsx", sample="text")
    assert (found.ids, found.samples) == (["007", "8"], ["1.5", "no label"])
    assert found.labels == [("3",), ()]


def test_sheets_are_splits_or_have_to_be_chosen(read, tmp_path):
    for name, titles in (("a.xlsx", ["Train", "Test"]), ("b.xlsx", ["May", "June"])):
        with pd.ExcelWriter(tmp_path / name) as book:
            FRAME[:2].to_excel(book, sheet_name=titles[0], index=False)
            FRAME[2:].to_excel(book, sheet_name=titles[1], index=False)
    assert read(tmp_path / "a.xlsx").splits == ["train", "train", "test"]
    assert read(tmp_path / "b.xlsx", sheet="june").ids == ["c"]
    with pytest.raises(InputError, match="Name one with `sheet`"):
        read(tmp_path / "b.xlsx")


@pytest.mark.parametrize("kind", ["<f4", ">f8", "<f2", "u1"])
@pytest.mark.parametrize("order", "CF")
def test_arrays_of_any_layout_are_vectors(read, tmp_path, kind, order):
    array = np.arange(14).reshape(7, 2).astype(kind, order=order)
    np.save(tmp_path / "a.npy", array)
    np.savez_compressed(tmp_path / "a.npz", x=array, y=np.arange(7) % 2)
    assert read(tmp_path / "a.npy", None).samples == array.tolist()
    found = read(tmp_path / "a.npz", "y")
    assert (found.samples, found.counts) == (array.tolist(), {"0": 4, "1": 3})


def test_an_npz_with_arrays_for_each_split(read, tmp_path):
    images = np.arange(80, dtype=np.uint8).reshape(5, 4, 4)
    np.savez(
        tmp_path / "a.npz", x_train=images[:3], y_train=[1, 2, 1], x_test=images[3:], y_test=[2, 2]
    )
    found = read(tmp_path / "a.npz", "y")
    assert (found.samples, found.splits) == (images.tolist(), ["train"] * 3 + ["test"] * 2)
    assert found.dataset.sample("x[1]", "test").tolist() == images[4].tolist()


class Trap:
    """Leaves a file behind if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_dsprites_is_read_without_its_pickle(read, tmp_path):
    trap = Trap(tmp_path / "loaded")
    images = (np.arange(4 * 64).reshape(4, 8, 8) % 3 == 0).astype(np.uint8)
    classes = np.array([[0, shape, 0, 0, 5, 6] for shape in (0, 1, 2, 1)])
    np.savez_compressed(tmp_path / "a.npz", imgs=images, latents_classes=classes, metadata=trap)
    found = read(tmp_path / "a.npz", "latents_classes[1]")
    assert (found.samples, found.counts) == (images.tolist(), {"0": 1, "1": 2, "2": 1})
    assert "'metadata' was left out: it is pickled" in found.warnings
    assert not trap.path.exists()


@pytest.mark.parametrize("name", ["a.pkl", "a.csv", "a.npy"])
def test_a_pickle_is_never_loaded(read, tmp_path, name):
    trap = Trap(tmp_path / "loaded")
    (tmp_path / name).write_bytes(pickle.dumps(trap))
    if name == "a.npy":
        np.save(tmp_path / name, np.array([trap]))
    with pytest.raises(InputError, match="is not UTF-8|not text" if name == "a.csv" else "pickle"):
        read(tmp_path / name)
    assert not trap.path.exists()


@pytest.mark.parametrize(
    "name", ["a.parquet", "a.feather", "a.xlsx", "a.npz", "a.csv.gz", "a.csv.zip"]
)
def test_a_file_that_was_cut_short_says_so(read, tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_a_mistyped_path_suggests_its_neighbour(read, write):
    with pytest.raises(InputError, match=r"does not exist\. Did you mean 'labels\.csv'"):
        read(write("labels.csv", CSV).with_name("lables.csv"))


def test_rows_of_zero_and_one_are_labels_by_position(read, tmp_path):
    np.savez(tmp_path / "a.npz", x=np.ones((3, 2)), y=[[0.0, 0, 1], [1, 1, 0], [0, 0, 0]])
    assert read(tmp_path / "a.npz", "y").labels == [("2",), ("0", "1"), ()]


def test_a_pickled_column_is_named_as_the_cause(read, tmp_path):
    np.savez(tmp_path / "a.npz", x=np.ones((2, 2)), label=np.array(["a", "b"], object))
    with pytest.raises(InputError, match="'label' was left out: it is pickled"):
        read(tmp_path / "a.npz")
