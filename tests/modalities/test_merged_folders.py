"""A merge with its samples is a dataset that Hugging Face's own loaders read whole."""

import json
import zipfile
from collections import Counter
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import labelspace
import labelspace_service
from tests.modalities.houses import houses, project
from tests.web.moods import fit_moods

pytestmark = pytest.mark.filterwarnings("ignore:weak")


@pytest.fixture
def load(tmp_path):
    def load(loader, folder, **options):
        options |= {"data_dir": str(folder), "cache_dir": tmp_path / "cache"}
        return datasets.load_dataset(loader, **options)

    return load


def _labels(split):
    return [split.features["label"].int2str(code) for code in split["label"]]


def test_sounds_load_with_their_files_labels_and_stratified_splits(site, load, tmp_path):
    site.cli("merge", "tones", "--to=fine", "--samples", "--split=60/20/20", "-o", tmp_path / "out")
    # Read as Arrow, since `datasets` needs torchcodec and FFmpeg for anything else with sounds.
    loaded = load("audiofolder", tmp_path / "out", streaming=True)
    for name, size in {"train": 54, "validation": 9, "test": 9}.items():
        rows = pa.concat_tables(loaded[name].with_format("arrow")).to_pylist()
        names = loaded[name].features["label"].names
        own = Counter(names[row["label"]] for row in rows if row["dataset"] == "fine")
        assert len(rows) == size and own == dict.fromkeys(
            ("low", "middle", "high"), 9 if name == "train" else 3
        )
        for row in rows:
            source = site.folder / row["dataset"] / row["sample"]
            assert Path(row["audio"]["path"]).read_bytes() == source.read_bytes()
            assert row["sample"].startswith(names[row["label"]])


def test_texts_load_with_their_labels(load, tmp_path, tmp_path_factory):
    moods = fit_moods(tmp_path_factory)
    space = labelspace_service.load("moods", home=moods.home)
    to = next(iter(space.taxonomies))
    plain = space.merge(to=to, abstain_below=0).to_pandas()
    space.merge(tmp_path / "out", to=to, abstain_below=0, samples=True)
    loaded = datasets.concatenate_datasets(list(load("parquet", tmp_path / "out").values()))
    expected = zip(plain["sample"], plain.filter(regex="_label$").iloc[:, 0], strict=True)
    assert Counter(zip(loaded["text"], _labels(loaded), strict=True)) == Counter(expected)


def test_rows_load_as_typed_columns_from_a_server_s_zip(site, load, tmp_path):
    remote = labelspace.connect(site.serve().url).space("houses")
    done = remote.merge(tmp_path / "out", to="a", samples=True, without="a", coordinates=False)
    rows, truth = load("parquet", tmp_path / "out")["train"], houses(1)
    assert done.written == len(rows) == len(truth) and "price_0" not in rows.column_names
    frame = rows.to_pandas()
    np.testing.assert_array_equal(frame.area, truth.area)
    assert list(frame.sold) == list(truth.sold) and list(frame.a) == list(truth.a)
    assert _labels(rows) == list(frame.price_label)
    assert list(frame.weight) == list(frame.price_probability)
    assert frame.weight[frame.price_label == frame.a].mean() > frame.weight.mean()


def test_leaks_are_dropped_and_the_card_shows_names_as_text(load, tmp_path):
    a, b = houses(0).assign(split=["test"] * 40 + ["train"] * 200), houses(1).assign(weight=7)
    b = pd.concat([b, a.drop(columns="split")[35:45].assign(weight=7)], ignore_index=True)
    space = labelspace.fit(project(a, b.replace({"high": "<b>|[high](x)"})), progress=False)
    done = space.merge(tmp_path / "out.zip", to="a", samples=True, drop_leaks=True)
    assert (done.written, done.dropped) == (485, 5)
    assert list(pd.read_csv(done.rejected_file).id) == list(range(240, 245))
    zipfile.ZipFile(tmp_path / "out.zip").extractall(tmp_path / "out")
    loaded = load("parquet", tmp_path / "out")
    assert {name: len(split) for name, split in loaded.items()} == {"train": 445, "test": 40}
    assert Counter(loaded["train"]["source_weight"]) == {None: 200, 7: 245}
    card, expected = (tmp_path / "out" / "README.md").read_text(), done.translations[0]
    assert r"| b | price | \<b\>\|\[high\](x) |" in card and "| b | b | 245 | 5 |" in card
    assert f"| b | price | {expected.expected_accuracy:.0%} |" in card
    assert json.loads((tmp_path / "out" / "manifest.json").read_text())["written"] == 485

    plain, wide = space.merge(to="a", keep_columns=False).table, space.merge(to="a").table
    assert wide.column_names == [*plain.column_names, "truth", "b", "a", "weight"]


def test_what_cannot_be_merged_so_is_refused_and_nothing_is_written(site, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").write_text("kept")
    for flags, cause in (
        (["-o", tmp_path / "mine"], "already exists"),
        (["-o", tmp_path / "out.csv"], "Name a folder or a .zip"),
        (["-o", tmp_path / "out", "--split", "80,20"], "three shares"),
        (["-o", tmp_path / "out", "--without", "c"], "no dataset 'c'"),
        (["-o", tmp_path / "out", "--to", "c"], "no taxonomy 'c'"),
    ):
        assert cause in " ".join(site.refusal("merge", "houses", "--samples", *flags).split())
    assert [path.name for path in tmp_path.rglob("*")] == ["mine", "notes.txt"]
