"""Datasets as `datasets` saves them, and as the Hub lays them out."""

import shutil

import datasets
import pytest

from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.data.stored_copy import load_dataset, save_dataset

FEATURES = """\
  features:
  - {name: text, dtype: string}
  - name: label
    dtype:
      class_label:
        names: {'0': good, '1': 'no', '2': poor}
"""


def test_a_saved_dataset_dict_gives_its_rows_splits_and_class_names(read, tmp_path):
    features = {
        "text": datasets.Value("string"),
        "label": datasets.ClassLabel(names=["good", "poor"]),
    }
    rows = {"text": ["so glad", "oh no", "not bad"], "label": [0, 1, 0]}
    whole = datasets.Dataset.from_dict(rows, datasets.Features(features))
    splits = datasets.DatasetDict(train=whole.select([0, 1]), test=whole.select([2]))
    splits.save_to_disk(tmp_path / "set", num_shards={"train": 2, "test": 1})
    datasets.load_from_disk(tmp_path / "set").map(lambda row: {"text": "cached"})
    found = read(shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "set"))
    save_dataset(found.dataset, tmp_path / "copy")
    for each in found, read(load_dataset(tmp_path / "copy")):
        assert (each.samples, each.splits) == (rows["text"], ["train", "train", "test"])
        assert each.labels == [("good",), ("poor",), ("good",)]


@pytest.mark.parametrize(
    ("about", "labels"),
    [
        (FEATURES, ["good", "no", "poor"]),
        ("- config_name: a\n" + FEATURES, ["good", "no", "poor"]),
        (f"- config_name: a\n{FEATURES}- config_name: b\n{FEATURES.replace('good', 'bad')}", "12"),
        ("  features: [unclosed\n", "12"),
    ],
)
def test_a_card_names_the_classes_unless_it_leaves_them_in_doubt(write, tmp_path, about, labels):
    write("README.md", f"---\ndataset_info:\n{about}---\n# Remarks\n".replace("\n", "\r\n"))
    write("data/train.jsonl", '{"text": "a b", "label": 1}\n{"text": "c d", "label": 2}\n')
    assert list(inspect_dataset(tmp_path).labels["label"]) == list(labels)
