import numpy as np
import pytest
import torch

import labelspace
from labelspace.training.network.export import checked
from tests import levels
from tests.levels import READER, THIRDS, project, rows, vectors

pytestmark = pytest.mark.filterwarnings("ignore:weak", "ignore:do-not-use")
TRUTH = np.linspace(0, 1, 200)


def coordinates(space):
    return space.project(vectors(TRUTH, seed=9)).coordinates["level"]


def one_dataset(data, **reader):
    return {"modality": "vector", "datasets": [{"name": "only", "data": data, **READER, **reader}]}


def test_two_taxonomies_give_one_continuous_axis():
    space = levels.space()
    assert (space.axes, space.verdict.grade) == ({"level": 1}, "good")
    assert abs(np.corrcoef(coordinates(space)[:, 0], TRUTH)[0, 1]) > 0.995


@pytest.mark.parametrize(("method", "count"), [("default", 300), ("paper", 60)])
def test_a_seed_fixes_the_result_and_leaves_the_callers_random_state(method, count):
    """The default method draws nothing until it has more rows than landmarks."""
    state = torch.random.get_rng_state()
    first, again, other = (
        coordinates(labelspace.fit(project(count), seed=s, method=method)) for s in (3, 3, 4)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(torch.random.get_rng_state(), state)


def test_test_rows_and_unlabelled_rows_change_nothing():
    data = rows(150, THIRDS, 1) | {"split": np.repeat(["train", "dev", "test"], [90, 30, 30])}
    data["label"][:5] = ""
    changed = {name: column.copy() for name, column in data.items()}
    changed["vector"][:5] = changed["vector"][120:] = 99
    changed["label"][120:] = "low"
    first, second = (labelspace.fit(one_dataset(each, split="split")) for each in (data, changed))
    np.testing.assert_array_equal(coordinates(first), coordinates(second))
    assert first.manifest.datasets[0].rows == {"train": 85, "dev": 30, "test": 30, "unlabelled": 5}


@pytest.mark.parametrize("method", ["paper", "baseline"])
def test_the_papers_methods_learn_the_labels_on_the_stated_axes(method):
    space = labelspace.fit(project(200, attributes={"level": {"axes": 2}}), method=method)
    assert space.axes == {"level": 2}
    assert (space.manifest.format_version, len(space.taxonomy("fifths").translations)) == (3, 2)
    assert space.project(vectors([0.1, 0.5, 0.9]), taxonomy="thirds").labels["level"] == list(
        THIRDS
    )


def test_a_grid_of_labels_takes_two_of_four_axes_and_lines_them_up():
    rng = np.random.default_rng(0)
    truth = rng.random((900, 2))
    data = {"vector": truth @ rng.normal(size=(2, 8)), "label": (3 * truth).astype(int) @ [3, 1]}
    space = labelspace.fit(one_dataset(data) | {"attributes": {"level": {"axes": 4}}})
    assert (space.axes, len(space.attribute("level").unused)) == ({"level": 2}, 2)
    found = space.project(data["vector"]).coordinates["level"]
    assert np.abs(np.corrcoef(found.T, truth.T)[:2, 2:]).max(axis=0).min() > 0.97


def test_same_aligns_datasets_whose_samples_share_nothing():
    first, second = rows(300, THIRDS, 1), rows(300, ["a", "b", "c"], 2)
    first["vector"] = np.pad(first["vector"], [(0, 0), (0, 12)])
    second["vector"] = np.pad(second["vector"], [(0, 0), (12, 0)])
    datasets = [{"name": n, "data": d, **READER} for n, d in (("one", first), ("two", second))]
    pairs = {"low": "c", "mid": "b", "high": "a"}
    same = [{"attribute": "level", "labels": {"one": a, "two": b}} for a, b in pairs.items()]
    space = labelspace.fit({"modality": "vector", "datasets": datasets, "same": same})
    ours = space.project_labels("one", "level", list(pairs)).coordinates["level"]
    theirs = space.project_labels("two", "level", list(pairs.values())).coordinates["level"]
    np.testing.assert_allclose(ours[:, 0], theirs[:, 0], atol=0.3)


def test_shuffled_labels_get_do_not_use():
    data = rows(600, THIRDS, 1)
    with pytest.warns(UserWarning, match="do-not-use: only, level: the samples do not predict"):
        labelspace.fit(one_dataset(data | {"label": np.sort(data["label"])}))


def test_wrong_labels_head_the_suspects():
    data = rows(500, THIRDS, 1)
    wrong = np.flatnonzero(data["truth"] < 20)[:8]
    data["label"][wrong] = "high"
    suspects = labelspace.fit(one_dataset(data)).manifest.findings.suspects[:8]
    assert {(int(each.example.id), each.suggested) for each in suspects} == {
        (row, "low") for row in wrong
    }


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (one_dataset(rows(20, ["same"], 1)), r"only the label 'same' \(20 rows\)"),
        (one_dataset(rows(20, THIRDS, 1) | {"s": ["test"] * 20}, split="s"), "no labelled row"),
        (
            project(20, same=[{"attribute": "level", "labels": {"thirds": "lo", "fifths": "one"}}]),
            "Did you mean 'low'",
        ),
        (project(20, tune_backbone=True), "Only a text backbone"),
    ],
)
def test_what_cannot_be_fitted_is_named_and_leaves_nothing(document, message, tmp_path):
    with pytest.raises(labelspace.InputError, match=message):
        labelspace.fit(document, tmp_path / "space")
    assert not list(tmp_path.iterdir())


def test_an_export_that_differs_from_its_network_fails(tmp_path):
    network, example = torch.nn.Linear(3, 2), {"input": torch.ones(4, 3)}
    checked.export_graph(network, example, ["output"], tmp_path / "graph.onnx", plain=True)
    network.bias.data += 0.01
    with pytest.raises(labelspace.FitError, match="differs from its network"):
        checked.check_parity(network, example, tmp_path / "graph.onnx")
    assert not list(tmp_path.iterdir())
