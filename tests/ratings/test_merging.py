"""Datasets of labels and datasets of numbers, in one merge."""

import warnings

import numpy as np
import pandas as pd
import pytest
import yaml

import labelspace
from tests import merges
from tests.merges import COLUMNS, READER
from tests.service.harness import Site

RATED = {"sample": COLUMNS, "ratings": {"y": {"age": "truth"}}}
NAMED = {"young": "under 25", "middle": "25 to 65", "old": "65 or more"}


def fit(*datasets):
    with warnings.catch_warnings(record=True, action="always") as caught:
        space = labelspace.fit({"modality": "vector", "datasets": datasets}, progress=False)
    return space, " ".join(str(each.message) for each in caught)


def rated(name, rows, **reader):
    return {"name": name, "data": rows.drop(columns=["census", "survey"]), **RATED, **reader}


@pytest.fixture(scope="module")
def sides():
    return merges.ages(noise=14, rows=400)


@pytest.mark.parametrize("names", [NAMED, {}], ids=["ranges", "words"])
def test_bands_and_numbers_each_get_the_other(sides, names):
    census, survey = (each.replace({"census": names}) for each in sides.values())
    banded = {"name": "census", "data": merges.own({"census": census}, "census"), **READER}
    space, _ = fit(banded, rated("survey", survey))
    rows = space.merge(to="census").to_pandas()
    ours, theirs, truth = rows[:400], rows[400:].reset_index(), census.truth
    alone = space.project(census[COLUMNS]).ratings["y"]["age"]
    assert np.abs(ours.y_age - truth).mean() < 0.85 * np.abs(alone - truth).mean()
    assert 0.85 < truth.between(ours.y_age_low, ours.y_age_high).mean() < 0.95
    np.testing.assert_allclose(theirs.y_age, survey.truth, atol=1e-5)
    assert np.mean(theirs.y_label == survey.census) > (0.999 if names else 0.92)
    spread = space.crosswalk("census", "survey").attributes["y"][names.get("old", "old")].ratings
    assert spread["age"].mean == pytest.approx(truth[truth >= 65].mean(), abs=3)
    assert space.verdict.grade == "good"


def test_classes_lie_on_two_rated_axes_and_a_rating_helps_to_find_the_class(tmp_path):
    sides, rng = (
        merges.classes({"a": list("pqrs"), "b": list("pqrs")}, spread=0.8),
        np.random.default_rng(0),
    )
    places = np.array([[1, 1], [1, 5], [5, 1], [5, 5]])
    numbers = places[sides["b"].truth] + rng.normal(0, 0.5, (300, 2))
    data = sides["b"][COLUMNS].assign(v=numbers[:, 0], w=numbers[:, 1])
    both = {"sample": COLUMNS, "ratings": {"y": {"v": "v", "w": "w"}}}
    space, _ = fit(
        {"name": "a", "data": merges.own(sides, "a"), **READER}, {"name": "b", "data": data, **both}
    )
    rows = space.merge(to="a", abstain_below=0).to_pandas()
    alone = space.project(data[COLUMNS], taxonomy="a")
    assert (
        np.mean(rows.y_label[300:].to_numpy() == sides["b"].a)
        > np.mean(alone.labels["y"] == sides["b"].a) + 0.1
    )
    truth, guessed = (
        places[sides["a"].truth, 0],
        space.project(sides["a"][COLUMNS]).ratings["y"]["v"],
    )
    assert np.abs(rows.y_v[:300] - truth).mean() < 0.8 * np.abs(guessed - truth).mean()
    space.report(tmp_path / "r.html")
    assert "<title>a: q</title>" in (tmp_path / "r.html").read_text()
    space.save(tmp_path / "saved")
    assert labelspace.load(tmp_path / "saved").project(data[COLUMNS]).ratings["y"][
        "w"
    ] == pytest.approx(alone.ratings["y"]["w"])


@pytest.mark.parametrize(("times", "plus"), [(1, 0), (0.1, -3), (-2, 100)])
def test_two_scales_are_linked_and_one_scale_is_left_alone(times, plus):
    first, second = merges.ages(noise=6, rows=400).values()
    other = second.assign(truth=times * second.truth + plus)
    space, warned = fit(rated("first", first), rated("second", other))
    rows = space.merge().to_pandas()[400:].reset_index()
    assert np.abs(rows.y_age - second.truth).mean() < (1e-5 if times == 1 else 1.5)
    assert ("on another scale" in warned and "rests on their samples" in warned) == (times != 1)
    np.testing.assert_allclose(rows.truth, other.truth)


def test_rows_with_both_show_what_a_label_says_beyond_its_sample():
    rows, rng = (
        merges.classes({"a": list("pqrs")}, spread=2.5, rows=600)["a"],
        np.random.default_rng(0),
    )
    truth = rows.truth + rng.normal(0, 0.3, 600)
    data = merges.own({"a": rows}, "a").assign(truth=truth[:200])
    space, _ = fit({"name": "a", "data": data, **READER, **RATED})
    found, truth = space.merge(force=True).to_pandas()[200:], truth[200:]
    assert np.abs(found.y_age - truth).mean() < 0.3  # 0.24 is the noise; samples alone give 0.9
    assert 0.85 < truth.between(found.y_age_low, found.y_age_high).mean() < 0.97
    new = space.relabel(data[:200].assign(truth=1.5), **RATED, to="a", force=True).to_pandas()
    assert set(new.y_label) <= {"q", "r"}  # and none abstains


def test_a_name_places_a_label_with_few_rows_and_samples_outweigh_it():
    rows = merges.classes({"a": ["terrible", "excellent", "x", "y"]}, rows=500)["a"]
    rare = rows.truth.isin([0, 1]) & (rows.groupby("truth").cumcount() < 3)
    noise = np.random.default_rng(1).normal(size=500)
    numbers = rows[COLUMNS].assign(truth=rows.x2 - rows.x3 + noise)

    def gap(labelled, **keys):
        datasets = [
            {"name": "a", "data": merges.own({"a": labelled}, "a"), **READER},
            {"name": "b", "data": numbers + 0.01, **RATED},
        ]
        with warnings.catch_warnings(action="ignore"):
            space = labelspace.fit(
                {"modality": "vector", "datasets": datasets, **keys}, progress=False
            )
        entries = space.crosswalk("a", "b").attributes["y"]
        return entries["excellent"].ratings["age"].mean - entries["terrible"].ratings["age"].mean

    few = rows[rare | (rows.truth > 1)]
    assert gap(few) > gap(few, use_names=False) + 0.05
    assert gap(rows.replace({"a": {"x": "terrible", "terrible": "x"}})) < -1


def test_raters_give_a_mean_and_a_bad_rating_rejects_its_row(sides):
    rows = sides["survey"]
    noise = np.random.default_rng(0).normal(0, 8, (2, 400))
    rows = rows.assign(r1=(rows.truth + noise[0]).astype(object), r2=rows.truth + noise[1])
    rows.loc[:2, "r1"] = ["old", 999, None]
    rows = rows.assign(r1=rows.r1.map(str, na_action="ignore"))
    reader = {"ratings": {"y": {"age": ["r1", "r2"]}}, "scales": {"age": [-50, 150]}}
    space, _ = fit(rated("panel", rows, **reader))
    with pytest.warns(UserWarning, match="2 rows were rejected"):
        merged = space.merge()
    assert "is 'old', which is no number" in merged.rejected[0].reason
    assert "outside its scale of -50 to 150" in merged.rejected[1].reason
    expected = [rows.r2[2], rows.truth[3] + noise[:, 3].mean()]
    assert merged.table["y_age"].to_pylist()[:2] == pytest.approx(expected, abs=1e-5)
    assert space.manifest.ratings[0].ratings[0].ceiling == pytest.approx(
        17 / np.hypot(17, 5.66), abs=0.02
    )


def test_a_constant_rating_is_refused_by_name(sides):
    with pytest.raises(
        labelspace.InputError, match=r"'age' of 'flat' holds 400 numbers, 1 of them"
    ):
        fit(rated("flat", sides["survey"].assign(truth=3)))


def test_inspect_proposes_a_rating_and_the_store_keeps_it_through_a_new_fit(sides, tmp_path):
    census, survey = (each.round(2) for each in sides.values())
    census[COLUMNS].assign(label=census.census).to_csv(tmp_path / "census.csv", index=False)
    survey[COLUMNS].assign(score=survey.truth).to_csv(tmp_path / "survey.csv", index=False)
    with Site(tmp_path) as site:
        site.cli(
            "inspect",
            tmp_path / "census.csv",
            tmp_path / "survey.csv",
            "-o",
            project := tmp_path / "ages.yaml",
        )
        assert yaml.safe_load(project.read_text())["datasets"][1]["ratings"] == {
            "label": {"score": "score"}
        }
        site.cli("fit", project)
        site.cli("space", "refit", "ages")
        site.cli("merge", "ages@2", "--union", "-o", tmp_path / "m.parquet")
        shown = site.run("crosswalk", "ages", "census", "survey").stdout
        assert " to " in shown and "same as" not in shown
    rows = pd.read_parquet(tmp_path / "m.parquet")
    assert rows.label_score[400:].tolist() == pytest.approx(survey.truth.tolist())
    assert rows.label_score[:400].corr(census.truth) > 0.8
    assert np.mean(rows.label_label[400:].to_numpy() == survey.census) > 0.92
