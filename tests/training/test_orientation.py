import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from labelspace.kinds.axes.orientation import orient
from labelspace.labels.targets import Targets


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32))
def test_any_linear_mix_of_a_grid_comes_out_the_same_way_round(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random((3000, 2))
    cells = rng.permutation(9)[(3 * truth).astype(int) @ [3, 1]]
    targets = Targets("grid", "position", list("abcdefghi"), cells[:, None])
    mixing = np.linalg.qr(rng.normal(size=(2, 2)))[0] * rng.uniform(0.5, 2, 2)
    points = (truth - truth.mean(axis=0)) @ mixing
    axes = points @ orient(points, [targets], truth @ [2, 1], sharp=True)
    np.testing.assert_allclose(np.corrcoef(axes.T, truth.T)[:2, 2:], np.eye(2), atol=0.06)
    np.testing.assert_allclose(np.cov(axes.T), np.eye(2), atol=0.01)


def test_the_axis_on_which_labels_differ_most_comes_first():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 4, 4000)
    means = np.array([[0, 0.3, -1], [0, -0.3, -1], [0, 0.3, 1], [0, -0.3, 1]])
    points = means[codes] + rng.normal(size=(4000, 3)) * [2, 1, 1]
    targets = Targets("t", "a", list("abcd"), codes[:, None])
    axes = points @ orient(points, [targets], points[:, 1:].sum(axis=1), sharp=False)
    assert np.corrcoef(axes.T, points[:, ::-1].T)[:2, 3:5].diagonal().min() > 0.8
