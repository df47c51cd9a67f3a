"""A stored space in a notebook: frames in and out, and as a step of a pipeline."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import labelspace
import labelspace_service
from tests.sensors import FIFTHS, READER, SAMPLE, THIRDS, measured


@pytest.fixture(scope="module")
def space(gauges):
    return labelspace_service.load("gauges", home=gauges / "home")


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(100, 40, -1),
        pd.Index([f"row {number}" for number in range(60)], name="key"),
        pd.MultiIndex.from_product([range(6), range(10)], names=["day", "hour"]),
    ],
    ids=["numbers", "named", "levels"],
)
def test_a_column_can_be_assigned_back_past_a_rejected_row(space, index):
    frame = measured(THIRDS, 9, 60).set_axis(index)
    frame.iloc[7, 0] = np.nan
    with pytest.warns(UserWarning, match="1 rows were rejected"):
        rows = space.relabel(frame, taxonomy="thirds", to="thirds", **READER).to_pandas()
    frame["same"] = rows["level_label"]
    assert list(np.flatnonzero(frame["same"] != frame["label"])) == [7]
    if index.name:
        assert len(rows.groupby("key")) == 59


def test_original_labels_can_be_grouped_by(space):
    rows = space.merge(to="thirds").to_pandas()
    counts = rows[rows.dataset == "fifths"].groupby("level_original").size()
    expected = measured(FIFTHS, 2).label.value_counts()
    assert counts.to_dict() == {(name,): count for name, count in expected.items()}
    assert rows.level_original[0].tolist() == [rows.level_original.str[0][0]]


def test_projections_and_crosswalks_are_frames(space):
    frame = measured(THIRDS, 9, 60).set_axis(range(60, 0, -1))
    projected = space.project(frame, taxonomy="thirds")
    assert isinstance(projected, labelspace.Projection)
    assert (projected.to_pandas().level_label == frame.label).mean() > 0.9
    assert list(space.project_labels("thirds", "level", THIRDS).to_pandas().index) == THIRDS
    table = space.crosswalk("fifths", "thirds").to_pandas()
    assert list(table.idxmax(axis=1)[["one", "three", "five"]]) == THIRDS
    with pytest.raises(labelspace.InputError, match="'level'"):
        space.crosswalk("fifths", "thirds").to_pandas("levl")


def test_a_name_that_is_no_folder_points_to_the_store(gauges):
    with pytest.raises(labelspace.NotFoundError, match=r"labelspace_service\.load"):
        labelspace.load("gauges")
    with pytest.raises(labelspace.NotFoundError, match="Did you mean 'gauges'"):
        labelspace_service.load("gauge", home=gauges / "home")


def test_a_space_is_a_step_of_a_pipeline(space, tmp_path):
    frame = measured(THIRDS, 9)
    pipeline = make_pipeline(labelspace.SpaceTransformer(space), LinearRegression())
    assert cross_val_score(pipeline, frame[SAMPLE], frame.percent, cv=3).min() > 0.85

    space.save(tmp_path / "saved")
    step = labelspace.SpaceTransformer(tmp_path / "saved", "thirds").set_output(transform="pandas")
    shares = step.fit_transform(frame[SAMPLE])
    assert (shares.idxmax(axis=1) == "level_" + frame.label).mean() > 0.9
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(step)).transform(frame[SAMPLE]), shares)
