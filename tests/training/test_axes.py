import numpy as np

from labelspace.kinds.axes.counting import AxisJudge
from labelspace.labels.targets import Targets


def test_coarse_taxonomies_do_not_outvote_the_axis_that_a_fine_one_needs():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 4, 8000)
    means = np.array([[-1.5, -0.25, 0], [-1.5, 0.25, 0], [1.5, -0.25, 0], [1.5, 0.25, 0]])
    points = means[codes] + rng.normal(size=(8000, 3))
    fine = Targets("fine", "a", list("abcd"), codes[:, None])
    coarse = [Targets(f"coarse{n}", "a", list("ab"), codes[:, None] // 2) for n in range(9)]
    rows = np.split(np.arange(8000), 2)
    assert AxisJudge(points, coarse, *rows).leading(3) == [0]
    assert AxisJudge(points, [*coarse, fine], *rows).leading(3) == [0, 1]
