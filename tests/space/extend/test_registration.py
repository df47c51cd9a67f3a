import numpy as np
import pytest

import labelspace
from tests.levels import READER, rows, vectors

HALVES = {"lower": {"fifths": ["one", "two"]}, "upper": {"fifths": ["three", "four", "five"]}}


def labels_at(space, taxonomy, levels):
    return space.project(vectors(levels), taxonomy=taxonomy).labels["level"]


def test_examples_place_new_labels_and_move_no_coordinate(space):
    probes = vectors([0.1, 0.5, 0.9])
    before = space.project(probes).coordinates["level"]
    taxonomy = space.register("quarters", rows(120, list("wxyz"), 5), **READER)
    assert labels_at(space, "quarters", [0.1, 0.38, 0.62, 0.9]) == list("wxyz")
    assert all(label.f1 > 0.8 and label.examples for label in taxonomy.layer("level").labels)
    assert (space.revision, taxonomy.warnings) == (1, [])
    np.testing.assert_array_equal(space.project(probes).coordinates["level"], before)


def test_labels_that_the_space_cannot_tell_apart_get_a_warning(space):
    data = rows(300, ["a", "b"], 5)
    with pytest.warns(UserWarning, match="cannot tell these level labels apart"):
        space.register("random", data | {"label": np.resize(["a", "b"], 300)}, **READER)
    twins = np.where(data["label"] == "a", "a", np.resize(["b", "c"], 300))
    with pytest.warns(UserWarning, match="'b' from 'c'"):
        space.register("twins", data | {"label": twins}, **READER)


def test_a_label_with_one_example_is_named_and_never_nan(space):
    data = rows(60, ["aaaa", "bbbb"], 5)
    data["label"][0] = "solo"
    with pytest.warns(UserWarning, match=r"'solo' \(1\)"):
        space.register("rare", data, **READER)
    found = space.project(vectors([0.2]), taxonomy="rare").probabilities["level"]
    assert sum(found.values()) == pytest.approx(1)


def test_test_rows_place_no_label(space):
    data = rows(200, ["a", "b"], 5)
    split = np.where(np.arange(200) < 150, "train", "test")
    taxonomy = space.register("halves", data | {"split": split}, split="split", **READER)
    assert sum(label.count for label in taxonomy.layer("level").labels) == 150


def test_links_group_labels_exactly(space):
    space.register("halves", links={"level": HALVES})
    assert labels_at(space, "halves", [0.05, 0.33, 0.47, 0.95]) == ["lower"] * 2 + ["upper"] * 2
    entries = space.crosswalk("fifths", "halves").attributes["level"]
    assert entries["two"].probabilities == {"lower": pytest.approx(1), "upper": 0}
    assert entries["three"].best == "upper"


def test_a_link_places_a_label_that_no_example_has(space):
    data = rows(200, ["a", "b", "c"], 5)
    seen = {name: column[data["label"] != "c"] for name, column in data.items()}
    with pytest.warns(UserWarning, match=r"'c' \(0\)"):
        space.register("most", seen, links={"level": {"c": {"thirds": "high"}}}, **READER)
    ours = space.project_labels("most", "level", "c").coordinates["level"]
    theirs = space.project_labels("thirds", "level", "high").coordinates["level"]
    np.testing.assert_allclose(ours, theirs, atol=0.2)


def test_stated_gaussians_are_kept_and_a_far_one_has_no_counterpart(space):
    stated = {"near": {"mean": 0, "sd": 0.2}, "far": {"mean": [40], "sd": [0.5]}}
    space.register("stated", gaussians={"level": stated})
    placed = space.project_labels("stated", "level", ["far"])
    assert (placed.coordinates["level"].item(), placed.sd["level"].item()) == (40, 0.5)
    entries = space.crosswalk("stated", "thirds").attributes["level"]
    assert (entries["near"].best, entries["far"].best) == ("mid", None)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("thirds", {"links": {"level": HALVES}}, "already has a taxonomy 'thirds'"),
        ("new", {"links": {"levle": HALVES}}, "Did you mean 'level'"),
        ("new", {"links": {"level": {"a": {"fifths": "fuor"}}}}, "Did you mean 'four'"),
        ("new", {"gaussians": {"level": {"a": {"mean": [0, 1], "sd": 1}}}}, "has 1 axes"),
        ("new", {"gaussians": {"level": {"a": {"mean": 0, "sd": 0}}}}, "sd"),
        ("new", {"gaussians": {"level": {"a": {"mean": float("nan"), "sd": 1}}}}, "mean"),
        ("new", {"data": rows(9, ["same"], 5), **READER}, r"only the label 'same' \(9 rows\)"),
        ("new", {}, "Give labelled `data`"),
    ],
)
def test_a_bad_registration_is_named_and_adds_nothing(space, name, given, message):
    with pytest.raises(labelspace.LabelspaceError, match=message):
        space.register(name, **given)
    assert space.revision == 0


def test_calibrating_gives_units_that_survive_saving(space, tmp_path):
    space.calibrate(rows(30, ["a"], 6), sample="vector", attribute="level", ratings="truth")
    space.save(tmp_path / "saved")
    loaded = labelspace.load(tmp_path / "saved")
    probes = vectors([0.2, 0.7])
    np.testing.assert_allclose(loaded.project(probes).ratings["level"]["truth"], [20, 70], atol=4)
    np.testing.assert_allclose(loaded.relabel(probes).table["level_truth"], [20, 70], atol=4)


def test_ratings_that_are_no_numbers_are_refused(space):
    data = rows(30, ["a"], 6)
    with pytest.raises(labelspace.InputError, match="'grade' is 'a', which is no number"):
        space.calibrate(
            data | {"grade": data["label"]}, sample="vector", attribute="level", ratings="grade"
        )


def test_a_mistyped_rating_suggests_the_column(space):
    with pytest.raises(labelspace.InputError, match="Did you mean 'truth'"):
        space.calibrate(rows(9, ["a"], 6), sample="vector", attribute="level", ratings="truht")
