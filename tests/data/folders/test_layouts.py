import gc
import shutil
import stat
import tarfile
import tempfile
import zipfile

import pytest

from labelspace.data.stored_copy import load_dataset, save_dataset
from labelspace.errors import InputError
from tests.archives import zipped


@pytest.fixture(params=["folder", "wrapped", "zip", "wrapped zip", "gztar"])
def pack(request, write, tmp_path):
    def pack(files):
        wrapper = "My data/" * request.param.startswith("wrapped")
        for name, content in files.items():
            write(f"set/{wrapper}{name}", content)
        if (kind := request.param.split()[-1]) in ("zip", "gztar"):
            return shutil.make_archive(tmp_path / "packed", kind, tmp_path / "set")
        return tmp_path / "set"

    return pack


def test_class_folders_in_natural_order(read, pack, png):
    found = read(pack({f"{label}/{n}.png": png(label) for label in (100, 2, 10) for n in (10, 9)}))
    assert found.ids == ["2/9.png", "2/10.png", "10/9.png", "10/10.png", "100/9.png", "100/10.png"]
    assert list(found.counts.items()) == [("2", 2), ("10", 2), ("100", 2)]
    assert (found.samples[2], found.detected["layout"]) == (png(10), "class/image")


def test_train_is_a_split_and_never_a_class(read, pack, png):
    names = ["train/cat/a.png", "train/dog/a.png", "val/cat/a.png", "test/b.png"]
    found = read(pack(dict.fromkeys(names, png())))
    assert sorted(zip(found.splits, found.labels, strict=True)) == [
        ("dev", ("cat",)),
        ("test", ()),
        ("train", ("cat",)),
        ("train", ("dog",)),
    ]
    assert found.detected["layout"] == "split/class/image"


def test_a_lone_train_folder_is_a_split(read, pack, png):
    found = read(pack({"train/cat/a.png": png(), "train/dog/a.png": png()}))
    assert (found.splits, found.counts) == (["train"] * 2, {"cat": 1, "dog": 1})


def test_metadata_beats_folder_names(read, pack, png):
    files = {f"{split}/pics/a.png": png(grey) for split, grey in (("train", 1), ("test", 2))}
    files["train/metadata.csv"] = "file_name,label\npics/a.png,cat\n"
    files["test/metadata.jsonl"] = '{"file_name": "pics/a.png", "label": "dog"}\n'
    found = read(pack(files))
    assert (found.splits, found.labels) == (["train", "test"], [("cat",), ("dog",)])
    assert found.samples == [png(1), png(2)]
    assert found.detected["layout"] == "table of images"


def test_clutter_is_ignored_and_counted(read, pack, png):
    clutter = ["__MACOSX/cat/._a.png", "cat/._a.png", ".DS_Store", "cat/Thumbs.db"]
    clutter += ["dog/.ipynb_checkpoints/a-checkpoint.png", "README.md"]
    found = read(pack(dict.fromkeys(["cat/a.png", "dog/a.png", *clutter], png())))
    assert found.counts == {"cat": 1, "dog": 1}
    assert found.dataset.sources[0].ignored == len(clutter)


def test_tables_named_for_splits_are_one_dataset_and_keep_equal_ids(read, pack):
    files = {f"{split}.csv": f"id,text,label\n1,in {split},x\n" for split in ("test", "train")}
    found = read(pack(files | {"classes.txt": "x\n"}))
    assert (found.ids, found.splits) == (["1", "1"], ["train", "test"])
    assert found.samples == ["in train", "in test"]


def test_unrelated_tables_have_to_be_chosen_from(read, pack):
    with pytest.raises(InputError, match=r"several tables: .*cats\.csv, .*dogs\.csv"):
        read(pack(dict.fromkeys(["cats.csv", "dogs.csv"], "text,label\na b,x\n")))


def test_missing_and_unlisted_files_are_both_reported(read, pack, png):
    table = "file,label\nimg/a.png,x\nimg/gone.png,y\n"
    found = read(pack({"labels.csv": table, "img/a.png": png(), "img/extra.png": png()}))
    assert found.names == ["img/a.png"]
    assert "line 3: the image file 'img/gone.png' is missing" in str(found.rejected[0])
    assert "No row lists 1 of the image files: img/extra.png" in found.warnings


@pytest.mark.parametrize(
    "cell", ["img\\caf\u00e9.png", "./img/cafe\u0301.png", "IMG/Caf\u00e9.PNG", "caf\u00e9.png"]
)
def test_paths_written_on_other_systems_are_found(read, write, png, cell):
    write("img/caf\u00e9.png", png(5))
    found = read(write("a.csv", f"file,label\n{cell},x\n"))
    assert (found.samples, found.rows[0]["file"]) == ([png(5)], cell)


def test_names_without_an_ending_are_found(read, write, png):
    write("train/17.png", png(5))
    path = write("train.csv", "id,label\n17,x\n")
    assert read(path, sample="id", modality="image").samples == [png(5)]


def test_zip_names_with_backslashes_or_no_utf8_flag_are_normalised(read, write, png):
    unflagged = zipped({"cafXX\\a.png": png(), "tea\\a.png": png()}).replace(b"fXX", "fé".encode())
    assert read(write("a.zip", unflagged)).ids == ["café/a.png", "tea/a.png"]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize("name", ["../out.png", "cat/../../out.png", "..\\out.png", "ABSOLUTE"])
def test_members_outside_the_archive_are_refused(read, write, png, scratch, name):
    name = name.replace("ABSOLUTE", str(scratch / "out.png"))
    with pytest.raises(InputError, match="points outside it"):
        read(write("a.zip", zipped({"cat/a.png": png(), name: png()})))
    assert list(scratch.iterdir()) == []


def test_links_in_archives_are_refused(read, write, png, tmp_path):
    target = str(write("private.png", png()))
    link = zipfile.ZipInfo("cat/a.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    member = tarfile.TarInfo("cat/a.png")
    member.type, member.linkname = tarfile.SYMTYPE, target
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(member)
    for path in (write("a.zip", zipped({link: target})), tmp_path / "a.tar"):
        with pytest.raises(InputError, match="is a link"):
            read(path)


def test_a_confined_table_reads_nothing_outside_its_folder(read, write, png):
    private = write("private.png", png(9))
    write("names.txt", "secret\n")
    write("set/a.png", png(1)).with_name("link.png").symlink_to(private)
    path = write("set/a.csv", f"file,label\na.png,0\n../private.png,0\n{private},0\nlink.png,0\n")
    assert read(path).samples == [png(1), png(9), png(9), png(9)]
    found = read(path, confine=True)
    assert found.samples == [png(1)]
    assert ["outside the dataset" in row.reason for row in found.rejected] == [True] * 3
    assert read(path, confine=True, images="..").samples == []
    with pytest.raises(InputError, match="outside the dataset"):
        read(path, confine=True, label_names="../names.txt")


def test_a_table_in_an_archive_is_always_confined(read, write, png):
    table = f"file,label\na.png,x\n{write('private.png', png(9))},y\n"
    found = read(write("a.zip", zipped({"metadata.csv": table, "a.png": png(1)})))
    assert (found.samples, len(found.rejected)) == ([png(1)], 1)


def test_unpacked_files_go_with_their_dataset(read, write, png, scratch):
    found = read(write("a.zip", zipped({"cat/a.png": png(), "dog/a.png": png()})))
    assert len(list(scratch.iterdir())) == 1
    del found
    gc.collect()
    assert list(scratch.iterdir()) == []


def test_a_test_split_may_lack_its_labels(read, pack):
    found = read(pack({"train.csv": "text,label\na b,x\n", "test.csv": "text\nc d\n"}))
    assert (found.labels, found.rows[1]) == ([("x",), ()], {"text": "c d", "label": None})
    assert "test.csv: there is no column 'label'" in found.warnings


@pytest.mark.parametrize(
    ("notes", "labels"),
    [
        ({"metadata.csv": "file_name,caption\ndata/a.png,a chart\n"}, [("a;b",), ("data",)]),
        ({"labels.json": '{"data/a.png": "chart"}'}, [("chart",)]),
    ],
)
def test_folders_give_the_labels_unless_a_table_does(read, pack, png, notes, labels):
    assert read(pack({"data/a.png": png(), "a;b/a.png": png()} | notes)).labels == labels


def test_a_lone_class_is_a_label(read, pack, png):
    assert read(pack({"cat/a.png": png(), "cat/b.png": png()})).counts == {"cat": 2}


def test_text_files_in_class_folders_are_samples(read, pack, tmp_path):
    files = {
        "train/joy/2.txt": "très bien\r\nmerci\r\n",
        "train/joy/10.TXT": "so glad".encode("utf-8-sig"),
        "train/joy/11.txt": "très bien".encode("cp1252"),
        "train/fear/state.txt": "oh no",
        "train/fear/empty.txt": "",
        "train/urls.txt": "a note on the dataset",
        "test/1.txt": "no label",
    }
    found = read(pack(files))
    save_dataset(found.dataset, tmp_path / "copy")
    for each in found, read(load_dataset(tmp_path / "copy")):
        assert list(zip(each.splits, each.samples, each.labels, strict=True)) == [
            ("test", "no label", ()),
            ("train", "oh no", ("fear",)),
            ("train", "très bien\nmerci", ("joy",)),
            ("train", "so glad", ("joy",)),
        ]
        assert [row.id for row in each.rejected] == ["train/fear/empty.txt", "train/joy/11.txt"]
        assert "`encoding`" in each.rejected[1].reason
        assert "train/urls.txt" in each.warnings


@pytest.mark.parametrize("names", [("train.txt", "test.txt"), ("train/a.txt", "test/a.txt")])
def test_a_text_file_for_each_split_is_a_table(read, pack, names):
    found = read(pack(dict.fromkeys(names, "text\tlabel\nso glad\tjoy\n")))
    assert (found.samples, found.splits) == (["so glad"] * 2, ["train", "test"])
