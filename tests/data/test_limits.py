import gzip
import io
import tarfile
import zipfile

import numpy as np
import pytest

from labelspace.config.documents import load_yaml
from labelspace.errors import InputError, LimitError
from labelspace.limits import Limits, current_limits


def archive(kind, members):
    file = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, content in members.items():
                packed.writestr(name, content)
    else:
        with tarfile.open(fileobj=file, mode="w:gz") as packed:
            for name, content in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(content)
                packed.addfile(info, io.BytesIO(content))
    return file.getvalue()


TABLE = b"text,label\n" + b"some words,x\n" * 2000
SHARDS = {f"part-{n}.csv": TABLE for n in range(4)}
NESTED = '{"text": "[[[[[[ a", "label": "x", "more": [[[[1]]]]}'
PAST = [
    ("archive_members", 3, "a.zip", archive("zip", SHARDS)),
    ("archive_members", 3, "a.tgz", archive("tar", SHARDS)),
    ("archive_bytes", 50_000, "a.zip", archive("zip", SHARDS)),
    ("archive_bytes", 50_000, "a.tgz", archive("tar", SHARDS)),
    ("archive_bytes", 20_000, "a.csv.gz", gzip.compress(TABLE)),
    ("row_length", 100, "a.csv", "text,label\n" + "long " * 30 + ",x\n"),
    ("row_length", 100, "a.jsonl", f'{{"text": "{"long " * 30}", "label": 1}}\n' * 2),
    ("columns", 3, "a.csv", "text,label,c,d\na b,x,1,2\n"),
    ("columns", 3, "a.json", '[{"text": "a b", "label": 1, "c": 1, "d": 1}]'),
    ("labels_per_taxonomy", 2, "a.csv", "text,label\na a,x\nb b,y\nc c,z\n"),
    ("nesting", 4, "a.jsonl", NESTED),
    ("nesting", 4, "a.json", f"[{NESTED}]"),
    ("body_bytes", 30, "a.json", '{"text": ["a b", "c d"], "label": [1, 2]}'),
]


@pytest.mark.parametrize(
    ("limit", "value", "name", "content"), PAST, ids=[f"{each[0]}-{each[2]}" for each in PAST]
)
def test_past_a_limit_the_refusal_names_its_variable(
    read, write, monkeypatch, limit, value, name, content
):
    path, variable = write(name, content), f"LABELSPACE_MAX_{limit.upper()}"
    assert read(path, size=5000).ids
    monkeypatch.setenv(variable, str(value))
    with pytest.raises(LimitError, match=f"the limit is {value:,}.*{variable}"):
        read(path)


@pytest.mark.parametrize("kind", ["zip", "tar", "gzip"])
def test_an_archive_that_swells_is_refused(read, write, monkeypatch, kind):
    monkeypatch.setenv("LABELSPACE_MAX_BODY_BYTES", "100000")  # anything smaller is harmless
    blank = b" " * 8_000_000
    packed = gzip.compress(blank) if kind == "gzip" else archive(kind, {"a.csv": blank})
    monkeypatch.setenv("LABELSPACE_MAX_EXPANSION", "100")
    with pytest.raises(LimitError, match="times its size"):
        read(write("a", packed))


def test_a_long_text_or_large_image_costs_only_its_row(read, write, png, monkeypatch):
    monkeypatch.setenv("LABELSPACE_MAX_TEXT_LENGTH", "10")
    monkeypatch.setenv("LABELSPACE_MAX_IMAGE_BYTES", "200")
    texts = read(write("a.csv", "text,label\nten letter,x\neleven here,x\n"))
    assert (texts.samples, "TEXT_LENGTH" in texts.rejected[0].reason) == (["ten letter"], True)
    write("set/a/1.png", png())
    images = read(write("set/b/1.png", png() + bytes(200)).parents[1])
    assert (images.samples, "IMAGE_BYTES" in images.rejected[0].reason) == ([png()], True)


def test_images_in_an_array_are_measured_from_its_header(read, tmp_path, monkeypatch):
    np.save(tmp_path / "a.npy", np.zeros((2, 20, 20, 3), np.uint8))
    monkeypatch.setenv("LABELSPACE_MAX_PIXELS", "399")
    with pytest.raises(LimitError, match="400 pixels"):
        read(tmp_path / "a.npy", None)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_too_deep_for_the_parser_is_refused_like_any_other(read, write, name):
    with pytest.raises(LimitError, match="nested too deeply"):
        read(write(name, '{"a":' * 100_000 + "1" + "}" * 100_000))


def test_deep_or_self_multiplying_yaml_is_refused(write):
    with pytest.raises(LimitError, match="nested too deeply"):
        load_yaml(write("a.yaml", "[" * 100_000))
    lines = ["k0: &k0 [x, x]"] + [f"k{n}: &k{n} [*k{n - 1}, *k{n - 1}]" for n in range(1, 25)]
    with pytest.raises(InputError, match="expands to over"):
        load_yaml(write("b.yaml", "\n".join(lines)))


def test_a_job_fails_only_past_the_stated_share():
    Limits().check_rejected(5, 10, "bad")
    with pytest.raises(LimitError, match=r"6 of 10 rows.*50%\. The first: bad"):
        Limits().check_rejected(6, 10, "bad")


def test_a_limit_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv("LABELSPACE_MAX_PIXELS", "lots")
    with pytest.raises(InputError, match="LABELSPACE_MAX_PIXELS is 'lots'"):
        current_limits()
