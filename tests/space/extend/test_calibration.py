import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from labelspace.space.extend.calibration import fit_rating


def test_a_ratings_scores_are_those_of_rows_left_out():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 2))
    values = points @ [3.0, -1.0] + 7 + 0.5 * rng.normal(size=40)
    rating = fit_rating("v", points, values)
    left_out = cross_val_predict(Ridge(1e-3), points, values, cv=LeaveOneOut())
    assert [*rating.weights, rating.offset] == pytest.approx([3, -1, 7], abs=0.25)
    assert rating.rmse == pytest.approx(np.sqrt(np.mean((left_out - values) ** 2)), rel=0.02)
    assert rating.r == pytest.approx(np.corrcoef(left_out, values)[0, 1], abs=1e-3)
