"""What the user declares of labels is a constraint, and contradictions are refused by name."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labelspace
from labelspace.config.declarations import Declared, shared_length
from tests import merges
from tests.merges import AGES, DECADES, READER

SHIFTS = {
    "thirds": {"night": [22, 6], "early": [6, 14], "late": [14, 22]},
    "quarters": {
        "small hours": [0, 6],
        "morning": [6, 12],
        "afternoon": [12, 18],
        "evening": [18, 24],
    },
}
DECLARED = {"census": {"y": {"ranges": AGES}}, "survey": {"y": {"ranges": DECADES}}}


@pytest.fixture(scope="module")
def fitted():
    sides = merges.ages(noise=12)
    return merges.fit(sides, taxonomies=DECLARED), sides


@pytest.fixture
def space(fitted):
    return merges.view(fitted[0])


@pytest.mark.parametrize(
    ("declared", "named"),
    [
        ({"ranges": {"young": [None, 30], "middle": [25, 65]}}, "'young' and 'middle' overlap"),
        ({"ranges": {"young": [25, 25]}}, "'young', 25 up to 25, holds nothing"),
        ({"ranges": {"yuong": [0, 25]}}, "'yuong', which is no label.*Did you mean 'young'"),
        ({"definitions": {"ancient": "Very old"}}, "'ancient', which is no label"),
        ({"order": ["young", "old"]}, "leaves out 'middle'"),
        ({"order": ["young", "Young", "old"]}, "'young' twice"),
        ({"order": ["old", "middle", "young"], "ranges": AGES}, "'old' before 'middle'"),
        ({"parents": {"young": "old", "old": "young"}}, "cycle: 'young', 'old', 'young'"),
        ({"parents": {"young": "young"}}, "cycle"),
        ({"parents": {"infant": "young"}}, "'infant', which is no label"),
    ],
)
def test_a_contradiction_is_refused_by_name_and_changes_nothing(space, declared, named, tmp_path):
    sides = merges.ages()
    project = merges.project(sides, taxonomies={"census": {"y": declared}})
    with pytest.raises(labelspace.InputError, match=named):
        labelspace.fit(project, tmp_path / "space")
    by_attribute = {key: {"y": value} for key, value in declared.items()}
    with pytest.raises(labelspace.InputError, match=named):
        space.register("again", merges.own(sides, "census"), **by_attribute, **READER)
    assert (space.revision, list(tmp_path.iterdir())) == (0, [])


def test_a_declaration_for_no_taxonomy_or_attribute_is_refused():
    for taxonomies, named in (({"censsu": {}}, "'censsu'"), ({"census": {"age": {}}}, "'age'")):
        with pytest.raises(labelspace.InputError, match=named):
            merges.fit(merges.ages(), taxonomies=taxonomies)


def test_no_translation_is_impossible_whatever_the_sample_says(fitted):
    space, sides = fitted
    contrary = merges.own(sides, "census").assign(label="young")
    rows = space.relabel(contrary, taxonomy="census", to="survey", abstain_below=0, **READER)
    rows = rows.to_pandas()
    assert set(rows.y_label) == {"first"}
    assert rows.y_high.max() <= 25


def test_estimates_beat_midpoints_and_their_intervals_hold(fitted):
    space, sides = fitted
    rows, truth = space.merge().to_pandas(), pd.concat(sides.values()).truth.to_numpy()
    middles = {"young": 20, "middle": 45, "old": 72, "first": 22, "second": 40, "third": 55}
    midpoints = np.array([(middles | {"fourth": 70})[label] for (label,) in rows.y_original])
    assert np.abs(rows.y_estimate - truth).mean() < 0.9 * np.abs(midpoints - truth).mean()
    assert 0.85 < np.mean((rows.y_low <= truth) & (truth <= rows.y_high)) < 0.95


def test_a_row_with_only_a_label_or_only_a_sample_gets_an_estimate(space):
    alone = {"sample": [], "labels": {"y": "label"}, "taxonomy": "census"}
    rows = space.relabel({"label": ["middle", ""]}, **alone).to_pandas()
    assert 25 <= rows.y_low[0] < 32 < rows.y_estimate[0] < 58 < rows.y_high[0] <= 65
    assert np.isnan(rows.y_estimate[1])
    unseen = merges.ages(noise=12, seed=5)["census"]
    rows = space.relabel(unseen, sample=READER["sample"]).to_pandas()
    assert 0.82 < np.mean((rows.y_low <= unseen.truth) & (unseen.truth <= rows.y_high)) < 0.97


def test_an_order_holds_where_samples_say_nothing():
    orders = {"census": {"y": {"order": list(AGES)}}, "survey": {"y": {"order": list(DECADES)}}}
    space = merges.fit(merges.ages(noise=500), taxonomies=orders)
    entries = space.crosswalk("survey", "census").attributes["y"]
    assert (space.axes, entries["second"].best) == ({"y": 1}, "middle")
    assert entries["first"].probabilities["old"] < 0.05 > entries["fourth"].probabilities["young"]


def test_ranges_give_exact_relations(space):
    entries = space.crosswalk("census", "survey").attributes["y"]
    assert entries["young"].relations == {"first": "narrower"}
    expected = {"first": "overlaps", "second": "broader", "third": "broader", "fourth": "overlaps"}
    assert entries["middle"].relations == expected
    assert entries["young"].evidence["first"].confidence == 1


def test_the_report_says_what_is_a_union_and_what_is_unverified(space, tmp_path):
    space.merge(union=True)
    with pytest.warns(UserWarning, match="unverified"):
        space.register("halves", ranges={"y": {"junior": [None, 45], "senior": [45, None]}})
    space.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert 'y in union <span class="note">a union of others' in page
    assert 'y in halves <span class="note">registered from names alone, unverified' in page


def test_ranges_alone_register_a_taxonomy_until_examples_verify_it(space, fitted):
    rows = fitted[1]["census"]
    halves = {"y": {"junior": [None, 45], "senior": [45, None]}}
    with pytest.warns(UserWarning, match="unverified"):
        assert space.register("halves", ranges=halves).origin == "names"
    truth = np.where(rows.truth < 45, "junior", "senior")
    merged = space.merge(to="halves", abstain_below=0).to_pandas()
    assert np.mean(merged.y_label[merged.dataset == "census"] == truth) > 0.8
    verified = space.register("halves", rows.assign(label=truth), **READER)
    assert (verified.origin, space.revision) == ("examples", 2)
    assert verified.layer("y").declared.ranges == halves["y"]


def test_only_texts_can_be_placed_by_meaning(space):
    with pytest.raises(labelspace.InputError, match="Only a space of texts"):
        space.register("words", definitions={"y": {"a": "One thing", "b": "Another"}})


def test_a_parent_that_the_other_taxonomy_has_is_a_constraint():
    sides = merges.classes({"a": ["p", "p", "q", "r"], "b": ["p1", "p2", "q", "r"]})
    space = merges.fit(sides, taxonomies={"b": {"y": {"parents": {"p1": "P", "r": "p"}}}})
    rows = space.merge(to="a").to_pandas()
    assert set(rows.y_label[(rows.dataset == "b") & (rows.y_original.str[0] == "r")]) == {"p"}
    assert space.crosswalk("b", "a").attributes["y"]["r"].relations == {"p": "narrower"}


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 35), min_size=4, max_size=4, unique=True))
def test_arcs_share_the_steps_that_both_hold(ends):
    first, second = (
        {(low + step) % 36 for step in range((high - low) % 36)}
        for low, high in (ends[:2], ends[2:])
    )
    assert shared_length(ends[:2], ends[2:], 36) == len(first & second)


def test_a_range_runs_through_zero_only_on_a_circle():
    declared = Declared(ranges={"night": [22, 6], "day": [6, 22]})
    assert declared.checked(["day", "night"], "it", 24) == declared
    with pytest.raises(labelspace.InputError, match="'night', 22 up to 6, holds nothing"):
        declared.checked(["day", "night"], "it")


def hours(seed):
    """Two sets of shifts around the clock, and sensors that follow the hour."""
    rng, sides = np.random.default_rng(seed), {}
    for name in SHIFTS:
        hour, numbers = 24 * rng.random(400), rng.normal(0, 0.15, (400, 6))
        numbers[:, :2] += np.column_stack(
            [np.cos(hour * np.pi / 12), 3 * np.sin(hour * np.pi / 12)]
        )
        sides[name] = pd.DataFrame(numbers, columns=merges.COLUMNS).assign(truth=hour)
        for each, ranges in SHIFTS.items():
            for label, (low, high) in ranges.items():
                sides[name].loc[(hour - low) % 24 < (high - low) % 24, each] = label
    return sides


@pytest.mark.parametrize("ranged", [False, True])
def test_a_circular_attribute_is_a_ring(ranged):
    sides, declared = hours(0), {name: {"y": {"ranges": each}} for name, each in SHIFTS.items()}
    keys = {
        "attributes": {"y": {"circular": True, "period": 24}},
        "taxonomies": declared if ranged else {},
    }
    space = merges.fit(sides, **keys)
    rows, truth = space.merge().to_pandas(), pd.concat(sides.values()).truth.to_numpy()
    found = (rows.y_0 + 1j * rows.y_1).to_numpy()
    turns = max(
        (np.exp(1j * truth * np.pi / 12) / each * abs(each) for each in (found, found.conj())),
        key=lambda each: abs(each.mean()),
    )
    assert np.median(np.abs(np.angle(turns / turns.mean(), deg=True))) < 12
    assert merges.accuracy(space, sides, "thirds", "quarters") > 0.85
    if ranged:
        assert np.median(np.abs((rows.y_estimate - truth + 12) % 24 - 12)) < 0.6
        assert np.mean((truth - rows.y_low) % 24 <= (rows.y_high - rows.y_low) % 24) > 0.8
        night = space.crosswalk("thirds", "quarters").attributes["y"]["night"]
        assert night.relations == {"small hours": "broader", "evening": "overlaps"}
