"""A review whose answers are ratings, and one that labels rated rows."""

import numpy as np
import pandas as pd
import pytest
import yaml

import labelspace
from tests import merges
from tests.merges import COLUMNS, READER
from tests.ratings.test_merging import RATED, fit, rated
from tests.service.harness import Site


@pytest.fixture(scope="module")
def shifted():
    """The survey is of other people, whose samples overstate their ages by 12 years."""
    sides = merges.ages(noise=6, rows=400)
    sides["survey"][["x0", "x1"]] += [12, 1.5]
    banded = {"name": "census", "data": merges.own(sides, "census"), **READER}
    return fit(banded, rated("survey", sides["survey"]))[0], sides


def answered(space, to, rows, truth):
    sheet = space.review(to, rows).to_pandas()
    return sheet.assign(answer=truth.to_numpy()[sheet.row - 1])


def test_ratings_as_answers_stay_on_their_rows_and_move_the_others(shifted):
    space, truth = merges.view(shifted[0]), shifted[1]["census"].truth
    before = space.merge().to_pandas()[:400]
    sheet = answered(space, "age", 50, truth)
    assert set(sheet.dataset) == {"census"} and set(sheet.picked) == {"random"}
    assert sheet.suggested.astype(float).tolist() == pytest.approx(
        before.y_age[sheet.row - 1].tolist(), abs=1e-3
    )
    assert "Review some of them into y.age" in space.verdict.reasons[0]
    (measured,) = space.apply_review("y.age", sheet).measured
    assert space.verdict.grade == "good"
    after = space.merge().to_pandas()[:400]
    for column in ("y_age", "y_age_low", "y_age_high"):
        np.testing.assert_allclose(after[column][sheet.row - 1], sheet.answer, atol=1e-5)
    errors = [np.abs(each.y_age - truth).drop(sheet.row - 1).mean() for each in (before, after)]
    assert errors[1] < 0.5 * errors[0]
    assert [measured.error_before, measured.error] == pytest.approx(errors, rel=0.3)
    assert truth.between(after.y_age_low, after.y_age_high).drop(sheet.row - 1).mean() > 0.85
    assert not set(space.review("survey", 400).to_pandas().row) & set(sheet.row)
    with pytest.raises(labelspace.InputError, match="give the column another name"):
        data = shifted[1]["survey"].assign(age=truth / 10)
        space.calibrate(data, sample=COLUMNS, attribute="y", ratings=["age"])


def test_labels_for_rated_rows_move_the_cuts(shifted):
    space, truth = merges.view(shifted[0]), shifted[1]["survey"].census
    before = merges.translated(space, "survey", "census")
    sheet = answered(space, "census", 60, truth)
    assert sheet.original[0] == f"age {shifted[1]['survey'].truth[sheet.row[0] - 1]:g}"
    (measured,) = space.apply_review("census", sheet).measured
    after = merges.translated(space, "survey", "census")
    assert set(after.y_decided_by[sheet.row - 1]) == {"review"}
    assert after.y_label[sheet.row - 1].tolist() == sheet.answer.tolist()
    wrong = [(each.y_label != truth).drop(sheet.row - 1).mean() for each in (before, after)]
    assert wrong[1] < 0.5 * wrong[0]
    assert measured.low <= 1 - wrong[1] <= measured.high


@pytest.mark.parametrize("answer", ["old", "4500", "(none)", "inf"])
def test_an_answer_that_is_no_rating_refuses_the_sheet(shifted, answer):
    space = merges.view(shifted[0])
    sheet = space.review("age", 2).to_pandas().assign(answer=["40", answer])
    with pytest.raises(labelspace.InputError, match="no number on the scale of 'age', which runs"):
        space.apply_review("age", sheet)
    assert space.revision == 0
    with pytest.raises(labelspace.InputError, match=r"no one rating.*y\.age"):
        space.review("y.ag")


def test_a_sheet_with_decimal_commas_is_stored_and_survives_a_new_fit(shifted, tmp_path):
    merges.own(shifted[1], "census").to_csv(tmp_path / "census.csv", index=False)
    shifted[1]["survey"][[*COLUMNS, "truth"]].to_csv(tmp_path / "survey.csv", index=False)
    datasets = [
        {"name": "census", "path": "census.csv", **READER},
        {"name": "survey", "path": "survey.csv", **RATED},
    ]
    project, path = tmp_path / "ages.yaml", tmp_path / "review.csv"
    project.write_text(yaml.safe_dump({"name": "ages", "modality": "vector", "datasets": datasets}))
    with Site(tmp_path) as site:
        site.cli("fit", project)
        site.cli("review", "ages", "--to", "age", "--rows", 5, "-o", path)
        sheet = pd.read_csv(path).assign(answer=[41.5, 7.25, 60, None, 33.5])
        sheet.to_csv(path, sep=";", decimal=",", index=False)
        assert site.cli("review", "ages", "--to", "age", "--apply", path)["answers"] == 4
        site.cli("space", "refit", "ages")
        site.cli("merge", "ages@2", "-o", tmp_path / "m.parquet")
    rows, sheet = pd.read_parquet(tmp_path / "m.parquet"), sheet.dropna(subset="answer")
    assert rows.y_age_low[sheet.row - 1].tolist() == [41.5, 7.25, 60, 33.5]
