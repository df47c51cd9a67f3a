"""Each format of regions as tools and people save it."""

import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from labelspace.data.dataset import open_dataset
from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.data.stored_copy import load_dataset, save_dataset
from labelspace.errors import InputError, LimitError
from labelspace.packing import pack_dataset
from tests.data.reading import png, read, write  # noqa: F401

# ruff: noqa: F811

ADA = [("Ada Lovelace", "PER"), ("Kurt", "PER"), ("Oslo", "LOC")]
WORDS = ["Ada", "Lovelace", "Kurt", "saw", "Oslo"]


def mentions(found):
    return [(row["mention"], label) for row, (label,) in zip(found.rows, found.labels, strict=True)]


def boxes(found):
    return [[row[key] for key in ("label", "x", "y", "width", "height")] for row in found.rows]


def coco(annotations, images=({"id": 4, "file_name": "a.png", "width": 40, "height": 20},)):
    categories = [{"id": 90, "name": "cat, grey"}, {"id": 0, "name": "dog"}]
    return json.dumps({"categories": categories, "images": images, "annotations": annotations})


def box(*place, category=90, image=4):
    return {"image_id": image, "category_id": category, "bbox": place}


def voc(name, *objects):
    def one(label, *corners):
        inner = zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True)
        edges = "".join(f"<{tag}>{value}</{tag}>" for tag, value in inner)
        return f"<object><name>{label}</name><bndbox>{edges}</bndbox></object>"

    return (
        f"<annotation><filename>{name}</filename>{''.join(one(*o) for o in objects)}</annotation>"
    )


@pytest.mark.parametrize("between", [" ", "\t", " NNP B-NP ", "   "])
@pytest.mark.parametrize("end", ["\n", "\r\n", " \n"])
@pytest.mark.parametrize(
    ("scheme", "tags"),
    [
        ("BIO", "B-PER I-PER B-PER O B-LOC"),
        ("IOB1", "I-PER I-PER B-PER O I-LOC"),
        ("BIOES", "B-PER E-PER S-PER O S-LOC"),
        ("BIOES", "B_PER L_PER U_PER O U_LOC"),
    ],
)
def test_every_spelling_of_conll_gives_the_same_spans(read, write, scheme, tags, between, end):
    lines = [f"{word}{between}{tag}" for word, tag in zip(WORDS, tags.split(), strict=True)]
    start = ["\ufeff-DOCSTART- -X- O", "", "# id = 1"]
    found = read(write("a.txt", end.join([*start, *lines, "\t", "", f"#{between}O", "", *lines])))
    assert mentions(found) == ADA * 2 and not found.rejected
    assert (found.dataset.modality, found.detected["tags"]) == ("spans", scheme)


@pytest.mark.parametrize(
    ("sound", "broken", "reason"),
    [
        ("B-X O", "O I-X", "at token 2, I-X cannot follow O in BIO tags"),
        ("B-X O", "B-X I-Y", "at token 2, I-Y cannot follow B-X in BIO tags"),
        ("S-X O", "B-X O", "at token 2, O cannot follow B-X in BIOES tags"),
        ("S-X O", "O B-X", "at token 3, the end cannot follow B-X in BIOES tags"),
        ("B-X O", "B-X ", "the token has no tag"),
    ],
)
def test_a_broken_sentence_is_rejected_and_the_rest_go_on(read, write, sound, broken, reason):
    lines = ("a {}\nb {}\n".format(*tags.split(" ")) for tags in (sound, broken, sound, sound))
    found = read(write("a.conll", "\n".join(lines)))
    assert len(found.ids) == 3
    assert [(r.file, r.reason) for r in found.rejected] == [("a.conll", reason)]
    assert found.rejected[0].line in (4, 5)


@pytest.mark.parametrize(
    ("key", "spell"),
    [
        ("spans", lambda a, b, c: {"start": a, "end": b, "label": c}),
        ("label", lambda a, b, c: [a, b, c]),
        ("entities", lambda a, b, c: {"id": 1, "start_offset": a, "end_offset": b, "label": c}),
        ("Entities", lambda a, b, c: {"Start": str(a), "End": float(b), "Type": c}),
    ],
)
def test_offsets_count_characters_however_a_tool_names_them(read, write, key, spell):
    spans = [spell(2, 14, "PER"), spell(15, 19, "PER"), spell(24, 28, "LOC"), spell(24, 99, "LOC")]
    rows = [{"text": "nobody", key: []}, {"text": "😀 " + " ".join(WORDS), key: spans}]
    found = read(write("a.jsonl", "\n".join(map(json.dumps, rows))))
    assert mentions(found) == ADA
    assert found.names[2] == "😀 Ada Lovelace Kurt saw ⟦Oslo⟧"
    assert "24 to 99 is no span of a text of 28 characters" in found.rejected[0].reason


def test_offsets_that_miss_their_own_words_are_rejected(read, write):
    """JavaScript counts an emoji as two."""
    spans = [{"start": at, "end": at + 3, "label": "PER", "text": "Ada"} for at in (2, 3)]
    found = read(write("a.jsonl", json.dumps({"text": "😀 Ada left", "spans": spans})))
    assert mentions(found) == [("Ada", "PER")]
    assert "its offsets give 'da ', not 'Ada'" in found.rejected[0].reason


def test_tokens_with_numbered_tags_take_the_names_in_their_file(read, tmp_path):
    from datasets import ClassLabel, Dataset, Features, List, Value

    names = ClassLabel(names=["O", "B-PER", "I-PER", "B-LOC"])
    features = Features(tokens=List(Value("string")), ner_tags=List(names))
    rows = Dataset.from_dict({"tokens": [WORDS], "ner_tags": [[1, 2, 1, 0, 3]]}, features)
    rows.to_parquet(tmp_path / "a.parquet")
    assert mentions(read(tmp_path / "a.parquet")) == ADA


def test_a_text_that_is_labelled_as_a_whole_stays_a_text(read, write):
    row = {"text": "Ada is glad", "spans": [{"start": 0, "end": 3, "label": "PER"}], "label": "joy"}
    path = write("a.jsonl", json.dumps(row))
    assert (inspect_dataset(path).modality, read(path).labels) == ("text", [("joy",)])
    assert read(path, modality="spans").labels == [("PER",)]
    with pytest.raises(InputError, match="holds spans, not texts"):
        read(write("a.conll", "Ada B-PER\n"), modality="text")
    with pytest.raises(InputError, match=r"holds no boxes\. Name a COCO file"):
        read(path, modality="boxes", sample="text")


@pytest.mark.parametrize("place", ["annotations", "val2017", "images/val2017", "images"])
def test_a_coco_file_finds_its_pictures_and_its_stored_copy_keeps_them(
    read, write, png, tmp_path, place
):
    write(f"coco/{place}/a.png", png(size=(40, 20)))
    write(f"coco/{place}/empty.png", png(9))
    images = [{"id": "4", "file_name": "a.png"}, {"id": 5, "file_name": "empty.png"}]
    content = coco([box(1, 2, 3.5, 4), box(0, 0, 40, 20, category=0)], images)
    path = write("coco/annotations/instances_val2017.json", content)
    expected = [["cat, grey", 1, 2, 3.5, 4], ["dog", 0, 0, 40, 20]]
    assert boxes(read(path)) == boxes(whole := read(tmp_path / "coco")) == expected
    assert (whole.labels[0], whole.splits) == (("cat, grey",), ["dev", "dev"])
    save_dataset(open_dataset(path), tmp_path / "stored")
    pack_dataset(open_dataset(path), tmp_path / "packed.zip", "csv")
    shutil.rmtree(tmp_path / "coco")
    for copy in (load_dataset(tmp_path / "stored"), open_dataset(tmp_path / "packed.zip")):
        (batch,) = copy.batches()
        assert [each.content for each in batch.documents] == [png(size=(40, 20)), png(9)]
        assert batch.table["width"].to_pylist() == [3.5, 40]


def test_a_bad_box_is_rejected_with_its_file_and_reason(write, png):
    write("a.png", png(size=(40, 20)))
    write("cut.png", png(size=(400, 200))[:60])
    names = {4: "a.png", 5: "gone.png", 6: "cut.png"}
    faults = {
        "is outside its picture, 40 by 20": box(38, 5, 10, 5),
        "the box has no area": box(5, 5, 0, 5),
        "no category has the id 3": box(5, 5, 5, 5, category=3),
        "not four numbers": box(5, 5, float("nan"), 5),
        "'gone.png' is missing": box(1, 1, 2, 2, image=5),
        "cut.png: the image is damaged": box(1, 1, 2, 2, image=6),
        "no entry of `images`": box(1, 1, 2, 2, image=7),
    }
    images = [{"id": code, "file_name": name} for code, name in names.items()]
    found = inspect_dataset(write("a.json", coco([box(-1, 5, 10, 16), *faults.values()], images)))
    assert (found.rows, found.rejected) == (1, len(faults))
    for reason in faults:
        assert [row.file for row in found.rejected_rows if reason in row.reason] == ["a.json"]


def test_an_upload_cannot_name_a_picture_outside_itself(read, write, png, tmp_path):
    write("private.png", png())
    images = [{"id": 4, "file_name": str(tmp_path / "private.png")}]
    found = read(write("upload/a.json", coco([box(1, 1, 2, 2)], images)), confine=True)
    assert "lies outside the dataset" in found.rejected[0].reason and not found.samples


def test_a_coco_file_has_a_limit_of_its_own(read, write, png, monkeypatch):
    write("a.png", png(size=(40, 20)))
    path = write("a.json", coco([box(1, 1, 2, 2)]))
    monkeypatch.setenv("LABELSPACE_MAX_BODY_BYTES", "100")
    assert len(read(path).ids) == 1
    monkeypatch.setenv("LABELSPACE_MAX_COCO_BYTES", "100")
    with pytest.raises(LimitError, match="LABELSPACE_MAX_COCO_BYTES"):
        read(path)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_box_drawn_on_a_photograph_as_it_is_stored_covers_its_object(read, write, orientation):
    from PIL import ImageOps

    image, exif = Image.new("L", (40, 20)), Image.Exif()
    image.paste(255, (4, 2, 12, 8))
    exif[0x0112] = orientation
    image.save(file := io.BytesIO(), "PNG", exif=exif)
    write("a.png", file.getvalue())
    (region,) = read(write("a.json", coco([box(4, 2, 8, 6)]))).samples
    shown = ImageOps.exif_transpose(Image.open(file))
    np.testing.assert_allclose(np.multiply(region.edges, shown.size * 2), shown.getbbox())


@pytest.mark.parametrize(
    ("picture", "labels", "names", "content"),
    [
        ("images/train/a.png", "labels/train/a.txt", "data.yaml", "names: [cat, no]"),
        ("train/images/a.PNG", "train/labels/a.txt", "x/set.yml", "names: {1: 'no', 0: cat}"),
        ("obj_train_data/a.png", "obj_train_data/a.txt", "obj.names", "cat\r\nno\r\n\r\n"),
    ],
)
def test_yolo_in_each_layout(read, write, png, tmp_path, picture, labels, names, content):
    write(picture, png(size=(40, 20)))
    write(picture.replace("a.", "empty."), png())
    write(labels.replace("a.", "lonely."), "0 .5 .5 .1 .1")
    write(labels, "1 0.5 0.5 0.25 0.5\r\n\r\n0.0\t0,1 0,2 0,3 0,2 0,3 0,6\n7 .5 .5 .1 .1\n0 .5")
    write(names, content)
    found = read(tmp_path)
    assert boxes(found) == [["no", 15, 5, 10, 10], ["cat", 4, 4, 8, 8]]
    assert found.splits == ["train"] * 2
    reasons = {(row.file, row.reason.rpartition(": ")[2]): row.line for row in found.rejected}
    assert reasons[labels, "no class has the id 7"] == 4
    assert (labels.replace("a.", "lonely."), "no picture has this file's name") in reasons
    assert len(reasons) == 3
    assert sum(len(batch.documents) for batch in found.dataset.batches()) == 2


def test_yolo_without_names_says_so_and_takes_them_from_the_project(read, write, png, tmp_path):
    write("a.png", png())
    write("a.txt", "1 .5 .5 .5 .5")
    assert "no data.yaml or classes.txt names the classes" in read(tmp_path).warnings
    assert read(tmp_path, label_names=["cat", "dog"]).labels == [("dog",)]


def test_voc_counts_from_one_and_its_stored_copy_keeps_the_xml(read, write, png, tmp_path):
    for name in "abc":
        write(f"voc/JPEGImages/{name}.png", png(size=(40, 20)))
    write("voc/Annotations/a.xml", voc("before-renaming.png", ("cat", 1, 1, 40, 20)))
    write("voc/Annotations/b.xml", voc("b.png", ("dog", "5.5", 3, 10, 4), ("dog", 7, 7, 7, 7)))
    write("voc/Annotations/c.xml", "<annotation><object>")
    for split, names in {"trainval": "a\nb", "val": "b\n", "cat_test": "a 1"}.items():
        write(f"voc/ImageSets/Main/{split}.txt", names)
    save_dataset(open_dataset(tmp_path / "voc"), tmp_path / "stored")
    found = read(tmp_path / "voc")
    assert boxes(found) == [["cat", 0, 0, 40, 20], ["dog", 4.5, 2, 5.5, 2]]
    assert found.splits == ["train", "dev"]
    assert [row.file for row in found.rejected] == ["Annotations/b.xml", "Annotations/c.xml"]
    assert boxes(read(load_dataset(tmp_path / "stored"))) == boxes(found)
    assert len(list((tmp_path / "stored").rglob("*.xml"))) == 3


def test_the_public_datasets_are_read_whole(shared_data, tmp_path):
    """The counts are those of the lines, `<object>` elements and `B-` tags in their files."""
    folder = shared_data / "regions"
    zipfile.ZipFile(folder / "entities.zip").extractall(tmp_path)
    counts = {folder / "chess.zip": 2870, folder / "bccd.zip": 4888, tmp_path / "wnut17": 3890}
    assert {path: open_dataset(path).count() for path in counts} == counts
    with pytest.raises(InputError, match="several datasets, in btc/, wikigold/"):
        open_dataset(tmp_path)
