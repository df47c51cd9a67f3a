import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from labelspace.space.detail import DetailFitter
from labelspace.space.gaussians import Gaussians
from labelspace.space.placement import place
from labelspace.space.targets import Targets


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.sampled_from([0.5, 8.0]))
def test_with_nothing_known_it_is_ridge_logistic_regression(seed, strength):
    rng = np.random.default_rng(seed)
    codes = np.arange(90) % 3
    embeddings = 0.2 * (rng.normal(size=(3, 12))[codes] + 2 * rng.normal(size=(90, 12))) + 0.3
    detail = DetailFitter(np.zeros((90, 3)), embeddings, np.eye(3)[codes])(strength)
    centred = embeddings - embeddings.mean(axis=0)
    plain = LogisticRegression(C=strength, fit_intercept=False, tol=1e-8).fit(centred, codes)
    odds = embeddings @ np.transpose(detail.weights) + detail.bias
    np.testing.assert_allclose(odds, plain.decision_function(centred), atol=0.15)


def test_detail_is_taken_only_where_held_out_rows_gain_from_it():
    rng = np.random.default_rng(0)
    codes = np.arange(1200) % 4
    points = (codes // 2)[:, None] + 0.3 * rng.normal(size=(1200, 1))  # blind to odd and even
    noise = (rng.normal(size=(1200, 64)) / 8).astype(np.float32)
    telling = noise + np.float32(0.5) * np.eye(64, dtype=np.float32)[codes % 2]
    targets = Targets("t", "a", list("abcd"), codes[:200, None])
    assert place(targets, points[:200], embeddings=noise[:200]).readout.detail is None
    layer = place(targets, points[:200], embeddings=telling[:200])
    found = Gaussians(layer).probabilities(points[200:], embeddings=telling[200:]).argmax(axis=1)
    assert (found == codes[200:]).mean() > 0.9
    assert abs(layer.scores.accuracy - (found == codes[200:]).mean()) < 0.05
