import numpy as np
import pytest
from hypothesis import given
from sklearn import metrics

from labelspace.labels import scoring
from tests.seeded import seeded, seeds


@seeded
@given(seeds)
def test_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, probabilities = np.arange(60) % 4, rng.dirichlet(np.ones(4), 60)
    shares, predicted = np.eye(4)[truth], probabilities.argmax(axis=1)
    expected = metrics.f1_score(truth, predicted, average="macro")
    assert scoring.macro_f1(predicted, shares) == pytest.approx(expected)
    assert scoring.log_loss(probabilities, shares) == pytest.approx(
        metrics.log_loss(truth, probabilities)
    )


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    probabilities = np.array([[0.9, 0.1]] * 10 + [[0.4, 0.6]] * 10)
    shares = np.eye(2)[[0] * 7 + [1] * 3 + [1] * 7 + [0] * 3]
    assert scoring.calibration_error(probabilities, shares) == pytest.approx((0.2 + 0.1) / 2)
