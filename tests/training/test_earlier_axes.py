"""A fit that replaces a version keeps its axes' order and direction."""

import numpy as np
import pytest
import torch
from scipy.stats import ortho_group

from labelspace.api import _open_project
from labelspace.kinds.axes.earlier import EarlierAxes
from labelspace.labels.targets import Targets
from labelspace.training.fitting import fit_space
from labelspace.training.network.coordinates import Frame

MEANS = np.random.default_rng(0).normal(size=(9, 3))
NAMES, CODES = list("abcdefghi"), np.arange(90) % 9
LAYERS = [Targets("t", "a", NAMES, CODES[:, None])]
EARLIER = EarlierAxes({("t", "a"): dict(zip(NAMES[:-1], MEANS[:-1].tolist(), strict=True))})


def test_rotated_axes_are_turned_back():
    points = MEANS[CODES] @ ortho_group.rvs(3, random_state=1)
    np.testing.assert_allclose(points @ EARLIER.turn(points, LAYERS), MEANS[CODES], atol=1e-4)
    assert set(np.abs(EARLIER.turn(points, LAYERS, rotate=False)).ravel()) == {0, 1}


def test_a_new_axis_comes_last_and_a_lost_one_leaves_the_others_in_order():
    points = np.column_stack([np.arange(90) // 9 - 4.5, -MEANS[CODES][:, ::-1]])
    np.testing.assert_allclose((points @ EARLIER.turn(points, LAYERS))[:, :3], MEANS[CODES])
    two = points[:, [1, 3]]
    np.testing.assert_allclose(two @ EARLIER.turn(two, LAYERS), MEANS[CODES][:, [0, 2]])


def test_with_no_label_in_common_nothing_is_turned():
    strangers = [Targets("t", "a", list("rstuvwxyz"), CODES[:, None])]
    assert np.array_equal(EARLIER.turn(-MEANS[CODES], strangers), np.eye(3))


def _fit(truth, codes, mixing, folder, **options):
    noise = np.random.default_rng(1).normal(0, 0.02, (len(truth), len(mixing.T)))
    data = {"vector": truth @ mixing + noise, "label": np.take(list("qwfpgjluy"), codes)}
    dataset = {"name": "only", "data": data, "sample": "vector", "labels": {"a": "label"}}
    axes = {"a": {"axes": truth.shape[1]}}
    project, (member,) = _open_project(
        {"modality": "vector", "datasets": [dataset], "attributes": axes}
    )
    space = fit_space(project, {"only": member.dataset}, folder, **options)
    return space, space.project(data["vector"]).coordinates["a"]


@pytest.mark.parametrize(
    ("method", "axes", "width"),
    [("default", 1, 4), ("default", 2, 4), ("default", 2, 40), ("paper", 2, 4)],
    ids=["bands", "straight", "bent", "network"],
)
def test_a_fit_follows_the_earlier_axes(method, axes, width, tmp_path):
    """The earlier version is this same fit, with its axes swapped and one reversed."""
    rng = np.random.default_rng(0)
    truth = rng.random((120, axes))
    given = truth, (3 * truth).astype(int) @ [1, 3][:axes], rng.normal(size=(axes, width))
    first, points = _fit(*given, tmp_path / "first", method=method)
    turn = np.array([[0, -1], [1, 0]]) if axes == 2 else -np.eye(1)
    earlier = first.taxonomies["only"].model_copy(deep=True)
    for label in earlier.layers[0].labels:
        label.mean[:] = label.mean @ turn
    second, turned = _fit(*given, tmp_path / "second", method=method, earlier={"only": earlier})
    np.testing.assert_allclose(turned, points @ turn, atol=0.02)
    means = [label.mean for label in earlier.layers[0].labels]
    np.testing.assert_allclose(second.gaussians("only", "a").means, means, atol=0.02)


def test_a_bent_frame_is_turned_whole():

    frame, style = Frame(np.ones(2), 2 * np.eye(2), np.eye(2) / 2), torch.rand(20, 2)
    frame.values[0], frame.bent = frame.knots[0].exp(), True
    before, turn = frame(style), np.array([[0.0, -1], [1, 0]])
    frame.turn(slice(0, 2), turn)
    np.testing.assert_allclose(frame(style), before.numpy() @ turn, atol=1e-4)
    np.testing.assert_allclose(frame.style(frame(style)), style, atol=1e-4)
