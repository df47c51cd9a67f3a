import numpy as np
import pytest
from hypothesis import given
from scipy.stats import truncnorm
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from labelspace.labels.sides import Sampled
from labelspace.ratings.fitting import ceiling, fit_rating
from labelspace.ratings.labels import RatedLabels
from labelspace.ratings.records import Rating
from labelspace.ratings.scale import Scale
from tests.seeded import seeded, seeds


def test_a_ratings_scores_are_those_of_rows_left_out():
    rng = np.random.default_rng(0)
    points = rng.uniform(-2, 2, size=(40, 2))
    values = points @ [3.0, -1.0] + 7 + 0.5 * rng.normal(size=40)
    rating = fit_rating("v", Sampled(points, points), values, np.ones(2))
    left_out = cross_val_predict(Ridge(1e-3), points, values, cv=LeaveOneOut())
    left_out = left_out.clip(values.min(), values.max())
    assert [*rating.weights, rating.offset] == pytest.approx([3, -1, 7], abs=0.25)
    assert rating.rmse == pytest.approx(np.sqrt(np.mean((left_out - values) ** 2)), rel=0.02)
    assert rating.r == pytest.approx(np.corrcoef(left_out, values)[0, 1], abs=1e-3)


@seeded
@given(seeds)
def test_a_band_cuts_off_a_samples_normal(seed):
    mean, cut = np.random.default_rng(seed).uniform(-1, 1, 2)
    scale = Scale(Rating(name="v", weights=[0.6], offset=0, rows=9, r=0.6, rmse=0.8))
    edges, limits = np.array([[-np.inf, cut], [cut, np.inf]]), np.tile([[-9], [9]], 2)
    labels = RatedLabels(scale, np.array([0.5, 0.5]), (0, 1), edges, 1e-9, limits)
    found = labels.estimate(Sampled(*np.full((2, 1, 1), mean / 0.6)), np.array([[1]]))
    expected = truncnorm.ppf([0.5, 0.05, 0.95], (cut - mean) / 0.8, np.inf, mean, 0.8)
    np.testing.assert_allclose(found[:, 0], expected, atol=0.05)


def test_the_ceiling_is_how_well_the_raters_mean_follows_the_truth():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(4000, 1))
    raters = truth + 1.5 * rng.normal(size=(4000, 3))
    assert ceiling([raters]) == pytest.approx(np.corrcoef(truth.T, raters.mean(1))[0, 1], abs=0.02)
    assert ceiling([raters[:, :1]]) is None
