"""A survey weight is no feature."""

import numpy as np
import pandas as pd
import pytest

from labelspace.config.project import load_project
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset, open_spec
from labelspace.data.inspect.first_project import write_project
from labelspace.data.inspect.inspection import inspect_dataset

LABELS = {"a": "label"}


@pytest.mark.parametrize("sample", [None, "*", ["a", "b", "w"]])
def test_weights_follow_their_rows_and_leave_the_sample(write, sample):
    path = write("a.csv", "a;b;w;label\n1;2;0,5;x\n3;4;;y\n5;6;-1;y\n7;8;1,250;x\n")
    options = ReaderOptions(labels=LABELS, weight="W", sample=sample)
    (batch,) = open_dataset(path, options, modality="table").batches()
    assert (batch.samples, batch.weights.tolist()) == (
        [{"a": 1, "b": 2}, {"a": 7, "b": 8}],
        [0.5, 1.25],
    )
    assert ["the weight is" in row.reason for row in batch.rejected] == [True, True]
    assert batch.take([1]).weights.tolist() == [1.25]
    assert next(open_dataset(path, ReaderOptions(labels=LABELS)).batches()).weights is None


@pytest.mark.parametrize(
    ("name", "mean", "is_weight"),
    [("sample_weight", 2, True), ("fnlwgt", 2e5, True), ("Weight", 1, True), ("Weight", 70, False)],
)
def test_inspect_proposes_a_survey_weight_and_not_a_body_weight(tmp_path, name, mean, is_weight):
    weights = np.linspace(0.4, 1.6, 30) * mean
    frame = pd.DataFrame({"a": range(30), "b": 0.5, name: weights, "label": ["x", "y"] * 15})
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    write_project([(inspect_dataset(path), path)], tmp_path / "p.yaml")
    (spec,) = load_project(tmp_path / "p.yaml").datasets
    assert (spec.weight == name, name in spec.sample) == (is_weight, not is_weight)
    if is_weight:
        assert next(open_spec(spec).batches()).weights == pytest.approx(weights)
