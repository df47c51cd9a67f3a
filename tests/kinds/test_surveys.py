"""Surveys as they come: refusals among the bands, ranges in the names, and weights."""

import warnings

import numpy as np
import pandas as pd
import pytest

import labelspace
from labelspace.kinds.bands.off_scale import off_scale
from labelspace.labels.targets import Targets

AGES = ["Under 18", "18-34", "35-64", "65+"]
OTHER = ["Under 25", "25-49", "50+"]
READER = {"sample": ["x", "z"], "labels": {"y": "label"}}


def survey(names, cuts, refusals=(), seed=0, rows=300, noise=5):
    rng = np.random.default_rng(seed)
    truth = rng.uniform(0, 90, rows)
    label = np.take(names, np.digitize(truth, cuts)).astype(object)
    for at, name in enumerate(refusals):
        label[at::9] = name
    columns = {"x": truth + rng.normal(0, noise, rows), "z": rng.normal(size=rows)}
    return pd.DataFrame(columns).assign(label=label, truth=truth)


def fit(first, second, reader=READER, **keys):
    datasets = [{"name": n, "data": rows, **reader} for n, rows in (("a", first), ("b", second))]
    with warnings.catch_warnings(record=True, action="always") as caught:
        space = labelspace.fit({"modality": "table", "datasets": datasets, **keys}, progress=False)
    return space, " ".join(str(each.message) for each in caught)


def found_off_scale(rows, noise):
    """With the probabilities that a perfect classifier of the labels' neighbourhoods would give."""
    targets = Targets.of("t", "y", [(each,) for each in rows.label])
    near = np.exp(-((rows.x.to_numpy()[:, None] - rows.x.to_numpy()) ** 2) / (2 * noise**2))
    near -= np.eye(len(rows))
    predicted = near @ targets.shares() + 1e-9
    return off_scale(targets, predicted / predicted.sum(axis=1, keepdims=True), use_names=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("names", "refusals", "noise"),
    [
        (AGES, ["Prefer not to say"], 200),
        (AGES, ["Ei halua vastata"], 200),  # the ranges leave it no room
        (["1", "2", "3", "4"], ["-9", "98", "99"], 200),
        (["1", "2", "3", "4"], ["9"], 5),
        (["Poor", "Fair", "Good", "Excellent"], ["Don\u2019t know", "Refused"], 200),
        (["huono", "tyydyttävä", "hyvä", "erinomainen"], ["en osaa sanoa", "ei vastausta"], 5),
        (["None", "1-2", "3-5", "6+"], [], 5),
        (["-2", "-1", "1", "2"], [], 200),
        (["6", "7", "8", "9"], [], 200),
        (["q", "w", "e", "r"], [], 30),
        (["q", "w", "e", "r"], [], 200),
    ],
)
def test_names_or_else_rows_show_what_is_off_the_scale(names, refusals, noise, seed):
    rows = survey(names, [18, 35, 65], refusals, seed, noise=noise)
    assert sorted(found_off_scale(rows, noise)) == sorted(refusals)


@pytest.fixture(scope="module")
def refused():
    sides = survey(AGES, [18, 35, 65], ["Prefer not to say"]), survey(OTHER, [25, 50], seed=1)
    return *fit(*sides), sides


def test_a_refusal_takes_no_rows_and_its_own_are_placed_by_their_samples(refused):
    space, warned, sides = refused
    assert "'Prefer not to say': off the scale" in warned
    rows, truth = space.merge(to="a").to_pandas(), pd.concat(sides).truth.to_numpy()
    right = rows.y_label == np.take(AGES, np.digitize(truth, [18, 35, 65]))
    refusing = rows.y_original == ("Prefer not to say",)
    assert set(rows.y_label.dropna()) == set(AGES)
    assert right[rows.dataset == "b"].mean() > 0.85
    assert refusing.sum() == 34
    assert right[refusing].mean() > 0.75
    assert set(rows.y_source[refusing]) == {"sample"}
    assert rows.y_low.min() >= 0


def test_a_registered_taxonomy_leaves_out_its_refusals_too(refused):
    rows = survey(["0-29", "30-59", "60+"], [30, 60], ["Refused"], seed=2)
    with pytest.warns(UserWarning, match="'Refused': off the scale"):
        refused[0].register("c", rows, **READER)
    assert set(refused[0].merge(to="c").to_pandas().y_label.dropna()) == {"0-29", "30-59", "60+"}


def test_a_declared_order_keeps_a_label_on_the_scale():
    names = ["No", "Don't know", "Yes", "Certainly"]
    sides = survey(names, [30, 33, 60], noise=15), survey(OTHER, [25, 50], seed=1)
    space, warned = fit(*sides, taxonomies={"a": {"y": {"order": names}}})
    assert "off the scale" not in warned
    assert {each.name for each in space.taxonomy("a").layer("y").labels} == set(names)


def test_estimates_stay_inside_ranges_that_are_stated_in_different_units():
    months = {"Less than 6 months": (0, 6), "6-23 months": (6, 24), "24+ months": (24, np.inf)}
    years = {"Under 1 year": (0, 12), "1-2 years": (12, 36), "3 years or more": (36, np.inf)}
    space, _ = fit(survey([*months], [6, 24]), survey([*years], [12, 36], seed=1))
    rows = space.merge().to_pandas()
    low, high = np.array([(months | years)[name] for (name,) in rows.y_original]).T
    assert ((low <= rows.y_estimate) & (rows.y_estimate <= high)).all()


def test_ranges_that_overlap_are_said_not_to_be_read():
    sides = survey(["0-30", "20-60", "50-90"], [25, 55]), survey(OTHER, [25, 50], seed=1)
    assert "were not read as ranges" in fit(*sides)[1]


@pytest.mark.parametrize("bands", [True, False])
def test_weights_undo_the_oversampling_of_a_label(bands):
    """One label was sampled five times as often as the rest. Unweighted, it takes too many."""

    def population(seed, rows):
        if bands:
            return survey(["p", "q", "r"], [30, 60], seed=seed, rows=rows, noise=20)
        rng = np.random.default_rng(seed)
        code = rng.integers(3, size=rows)
        x, z = 1.3 * np.array([np.cos(2.1 * code), np.sin(2.1 * code)]) + rng.normal(size=(2, rows))
        return pd.DataFrame({"x": x, "z": z, "label": np.take(["p", "q", "r"], code)})

    first = population(0, 1500)
    first = first[(first.label == "r") | (first.index % 5 == 0)]
    first = first.assign(w=np.where(first.label == "r", 100, 500))
    second, shares = population(1, 300).assign(w=1), []
    for reader in (READER, READER | {"weight": "w"}):
        space, _ = fit(first, second, reader)
        given = space.relabel(population(2, 1000), sample=["x", "z"], to="a").to_pandas()
        shares.append(np.mean([each["r"] for each in given.y_probabilities]))
    assert shares[0] > 0.5
    assert shares[1] == pytest.approx(1 / 3, abs=0.05)
    assert space.merge().to_pandas().w[: len(first)].tolist() == first.w.tolist()


@pytest.mark.parametrize("modality", ["table", "vector"])
def test_a_row_number_that_gives_the_label_away_is_not_learnt_from(modality):
    sides = [
        survey(names, [30, 60], seed=seed, noise=1e4)
        .sort_values("label")
        .assign(record_no=range(300))
        for seed, names in enumerate((["p", "q", "r"], ["s", "t", "u"]))
    ]
    reader = READER | {"sample": ["x", "z", "record_no"]}
    if modality == "vector":
        with pytest.raises(labelspace.InputError, match=r"'record_no'.* only numbers the rows"):
            fit(*sides, reader, modality=modality)
    else:
        space, warned = fit(*sides, reader)
        assert "'record_no' is not used" in warned
        assert space.verdict.grade == "do-not-use"
