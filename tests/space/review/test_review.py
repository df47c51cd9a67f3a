"""Asking about a few rows, and what their answers change."""

import json

import numpy as np
import pytest
from scipy.stats import binomtest

import labelspace
from labelspace.space.review.applying import _measured
from tests import merges
from tests.merges import accuracy, translated


@pytest.fixture(scope="module")
def fitted():
    sides = merges.ages(noise=4, shift=10)
    sides["survey"]["x0"] += 6 * np.sign(sides["survey"].x0 - 50)
    return merges.fit(sides, as_is=["x1"], use_names=False), sides


@pytest.fixture
def space(fitted):
    return merges.view(fitted[0])


def answered(space, sides, to, rows):
    sheet = space.review(to, rows).to_pandas()
    truth = [sides[each.dataset][to][each.row - 1] for each in sheet.itertuples()]
    return sheet.assign(answer=[label or "(none)" for label in truth])


def test_answers_correct_their_rows_and_improve_all_others(space, fitted):
    sides = fitted[1]
    before = translated(space, "census", "survey", abstain_below=0).y_label
    sheet = answered(space, sides, "survey", 100)
    assert sheet.picked.value_counts().to_dict() == {"chosen": 70, "random": 30}
    first = sides["census"].loc[sheet.row[0] - 1, merges.COLUMNS].to_list()
    assert json.loads(sheet["sample"][0]) == pytest.approx(first, rel=1e-5)
    (measured,) = space.apply_review("survey", sheet).measured
    rows, truth = translated(space, "census", "survey", abstain_below=0), sides["census"].survey
    asked = rows.index.isin(sheet.row - 1)
    assert (space.revision, set(rows.y_decided_by[asked])) == (1, {"review"})
    assert (rows.y_label[asked] == truth[asked]).all()
    now = np.mean((rows.y_label == truth)[~asked])
    assert now > np.mean((before == truth)[~asked]) + 0.03
    assert measured.rows == 30
    assert measured.low < now < measured.high
    assert not set(space.review("survey", 100).to_pandas().row) & set(sheet.row)


@pytest.mark.parametrize(("right", "rows"), [(0, 1), (9, 10), (10, 10), (21, 30), (950, 1000)])
def test_the_measured_interval_is_the_exact_one(right, rows):
    measured = _measured("y", [(1.0, True, at < right) for at in range(rows)])
    exact = binomtest(right, rows).proportion_ci()
    assert (measured.low, measured.high) == pytest.approx(exact, abs=2e-4)


def test_applying_a_sheet_twice_teaches_no_more(space, fitted):
    sheet = answered(space, fitted[1], "survey", 30)
    first, second = (space.apply_review("survey", sheet) for _ in range(2))
    assert (first.translations, first.measured) == (second.translations, second.measured)


def test_answers_can_say_that_a_label_has_no_counterpart():
    sides = merges.classes({"a": ["p", "q", "r"], "b": ["s", "t", "u"]})
    space = merges.fit(sides)
    sides["a"].loc[sides["a"].a == "r", "b"] = ""
    space.apply_review("b", answered(space, sides, "b", 30))
    assert accuracy(space, sides, "a", "b") > 0.98
    assert space.crosswalk("a", "b").attributes["y"]["r"].relations == {}


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"answer": "fifth"}, "'fifth'.* is no label of 'survey'"),
        ({"answer": None}, "no answers"),
        ({"id": "nobody", "key": None}, "no one row with the id 'nobody'"),
        ({"key": "k0"}, "no one row with the id .* and the sample that was asked about"),
        ({"dataset": "survey"}, "'survey', which is no dataset to translate"),
        ({"id": "1", "row": 1, "key": None, "answer": ["first", "second"] * 2}, "two answers"),
    ],
)
def test_a_wrong_sheet_is_refused_by_name_and_changes_nothing(space, fitted, changes, named):
    with pytest.raises(labelspace.InputError, match=named):
        space.apply_review("survey", answered(space, fitted[1], "survey", 4).assign(**changes))
    assert space.revision == 0


@pytest.mark.parametrize(("separator", "encoding"), [(";", "cp1252"), ("\t", "utf-16")])
def test_a_sheet_saved_another_way_gives_the_same(fitted, tmp_path, separator, encoding):
    sheet = answered(fitted[0], fitted[1], "survey", 12)
    sheet.loc[:2, "answer"] = None
    clean = merges.view(fitted[0]).apply_review("survey", sheet)
    typed = sheet.assign(answer=" " + sheet.answer.str.upper(), attribute="Y")
    typed = typed.rename(columns=str.title)
    typed.to_csv(
        path := tmp_path / "r.csv", sep=separator, encoding=encoding, decimal=",", index=False
    )
    assert len(clean.answers) == 9
    assert merges.view(fitted[0]).apply_review("survey", path, encoding=encoding) == clean
