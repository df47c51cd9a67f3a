"""Tables as people have them: mixed columns, gaps, and datasets that do not quite agree."""

import json

import numpy as np
import pandas as pd
import pytest

import labelspace
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.data.inspect.inspection import inspect_dataset
from tests.modalities.houses import COLUMNS, houses, project

pytestmark = pytest.mark.filterwarnings("ignore:weak")


@pytest.fixture(scope="module")
def space():
    return labelspace.fit(project(houses(0), houses(1)), progress=False)


def _warnings(*frames, stated=None, **options):
    document = project(*frames, **options)
    document["datasets"][1] |= stated or {}
    space = labelspace.fit(document, progress=False)
    return space, " ".join(space.manifest.findings.warnings)


def test_every_kind_of_column_moves_a_row_the_right_way(space):
    usual = {"area": 90, "town": "Bath", "sold": "2015-06-01", "note": "a plain house by the road"}
    changes = [{"area": 200}, {"town": "York"}, {"sold": "2023-06-01"}]
    changes.append({"note": "a splendid house by the road"})
    place = space.project([usual, *(usual | each for each in changes)]).coordinates["price"][:, 0]
    unseen = houses(2)
    r = np.corrcoef(space.project(unseen).coordinates["price"][:, 0], unseen.truth)[0, 1]
    assert abs(r) > 0.9
    assert (np.sign(r) * (place[1:] - place[0]) > 0.2).all()


def test_a_merge_keeps_rows_with_gaps_and_beats_a_dictionary(space):
    rows, truth = space.merge(to="a", abstain_below=0).to_pandas(), houses(1)
    rows = rows[rows.dataset == "b"]
    assert truth.area.isna().any() and len(rows) == len(truth)
    dictionary = pd.crosstab(truth.b, truth.a).max(axis=1).sum() / len(truth)
    assert np.mean(rows.price_label.to_numpy() == truth.a.to_numpy()) > dictionary + 0.05
    assert json.loads(rows["sample"].iloc[0])["town"] == truth.town[0]


def test_a_spreadsheet_s_way_of_saving_gives_the_same_coordinates(space, tmp_path):
    clean = houses(2)[COLUMNS]
    saved = clean.assign(sold=clean.sold.dt.strftime("%d/%m/%Y"), town=" " + clean.town.str.upper())
    saved = saved[COLUMNS[::-1]].rename(columns=str.title)
    path = tmp_path / "saved.csv"
    saved.to_csv(path, sep=";", decimal=",", na_rep="NA", index=False, encoding="utf-16")
    expected = space.project(clean).coordinates["price"][:, 0]
    assert space.relabel(path, encoding="utf-16").to_pandas().price_0.to_numpy() == pytest.approx(
        expected, abs=1e-5
    )


def test_a_new_category_is_projected_and_a_wrong_cell_is_named(space):
    assert np.isfinite(space.project({"area": 80, "town": "Oslo"}).coordinates["price"]).all()
    for row, cause in (
        ({"area": "large"}, "'area' holds 'large', which is not a number"),
        ({"sold": "1/2/2020"}, "not a date such as 2024-12-31"),
        ({"aera": 80, "town": "York"}, "no column 'aera'"),
        ({"area": None}, "has nothing in"),
        ([80, "York"], "by name"),
    ):
        with pytest.raises(labelspace.SampleError, match=cause):
            space.project([row])
    with pytest.raises(labelspace.InputError, match="has none of the columns 'area'"):
        space.relabel(pd.DataFrame({"x": [1], "y": [2]}))


def test_a_column_may_be_renamed_and_one_that_a_dataset_lacks_is_left_out():
    renamed = houses(1).rename(columns={"area": "m2", "town": "TOWN", "sold": "visits"})
    renamed["visits"] = np.arange(len(renamed)) % 7
    columns = ["m2", "TOWN", "visits", "note"]
    with pytest.raises(labelspace.InputError, match=r"`rename: \{m2: area\}`"):
        _warnings(houses(0), renamed, second=columns)
    space, warned = _warnings(houses(0), renamed, second=columns, stated={"rename": {"m2": "area"}})
    assert space.manifest.inputs.vector_columns == ["area", "town", "note"]
    assert "'sold' is not used: 'b' has nothing in it" in warned
    one, other = space.project([{"area": 200}, {"m2": 200}]).coordinates["price"]
    assert one == other and len(space.merge()) == 2 * len(renamed)


def test_columns_that_give_away_the_label_or_the_dataset_are_named(space):
    first, second = houses(0).assign(office="north"), houses(1).assign(office="south")
    columns = [*COLUMNS, "truth", "office"]
    warned = _warnings(first, second, first=columns, second=columns)[1]
    assert "'truth' alone gives away the price label" in warned
    assert "'office' is not used" in warned
    assert "alone" not in " ".join(space.manifest.findings.warnings)


def test_inspect_proposes_a_table_where_vectors_would_lose_columns_or_rows():
    frame = houses(0).rename(columns={"a": "label"}).assign(rooms=3, floor=1)
    found = inspect_dataset(frame[["area", "town", "rooms", "label"]])
    assert (found.modality, found.sample, found.rejected) == ("table", ["area", "town", "rooms"], 0)
    assert inspect_dataset(frame[["area", "rooms", "label"]]).modality == "table"
    assert inspect_dataset(frame[["floor", "rooms", "label"]]).modality == "vector"
    assert open_dataset(frame[["floor", "rooms", "b"]]).modality == "vector"  # `b` may be labels
    assert inspect_dataset(frame[["note", "rooms", "label"]]).modality == "text"


def test_of_many_columns_of_categories_inspect_takes_the_last_for_the_labels():
    found = inspect_dataset(houses(0)[["area", "town", "b", "a"]].assign(rooms=3))
    assert (found.label_columns, found.sample) == ({"a": "a"}, ["area", "town", "b", "rooms"])


def test_a_pattern_leaves_out_the_labels_and_the_ids():
    frame = houses(0)[["area", "town", "a"]].assign(id=1)
    dataset = open_dataset(frame, ReaderOptions(sample="*", labels={"p": "a"}), modality="table")
    assert list(next(dataset.batches()).samples[0]) == ["area", "town"]
