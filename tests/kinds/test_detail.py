import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from labelspace.arrays import softmax
from labelspace.kinds.classes.detail import STRENGTH, DetailFitter
from labelspace.kinds.classes.placement import place
from labelspace.kinds.classes.readout import calibrated
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.records import Detail, Label, Layer, Readout
from labelspace.labels.sides import Sampled
from tests.merges import side


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.sampled_from([12, 200]))
def test_it_is_ridge_logistic_regression_on_standardised_features(seed, width):
    rng = np.random.default_rng(seed)
    codes = np.arange(90) % 3
    embeddings = rng.normal(size=(3, width))[codes] + 2 * rng.normal(size=(90, width))
    embeddings = (embeddings / embeddings.std(axis=0)).astype(np.float32)
    detail = DetailFitter(0.1 * embeddings + 0.3, np.eye(3)[codes])()
    standard = (embeddings - embeddings.mean(axis=0)) / np.sqrt(width)
    plain = LogisticRegression(C=STRENGTH, tol=1e-8).fit(standard, codes)
    odds = (0.1 * embeddings + 0.3) @ np.transpose(detail.weights) + detail.bias
    np.testing.assert_allclose(odds, plain.decision_function(standard), atol=0.15)


def test_a_row_that_is_held_out_teaches_nothing():
    rng = np.random.default_rng(0)
    embeddings, codes = rng.normal(size=(60, 200)).astype(np.float32), np.arange(60) % 3
    out = np.arange(60) < 12
    relabelled = np.where(out, (codes + 1) % 3, codes)
    first, second = (DetailFitter(embeddings, np.eye(3)[each]) for each in (codes, relabelled))
    np.testing.assert_array_equal(first.held_out(out), second.held_out(out))


def test_the_weights_that_made_the_labels_are_found():
    rng = np.random.default_rng(0)
    parts, prior = rng.normal(size=(2, 4000, 3)), np.array([0.6, 0.3, 0.1])
    shares = rng.multinomial(1, softmax(1.5 * parts[0] + 0.2 * parts[1] + np.log(prior)))
    labels = [Label(name=str(p), mean=[0], sd=[1], frequency=p) for p in prior]
    layer = Layer(attribute="a", labels=labels, readout=Readout(detail=Detail()))
    readout = calibrated(layer, parts, shares)[0].readout
    np.testing.assert_allclose([readout.sharpness, readout.detail.scale], [1.5, 0.2], atol=0.1)


def test_detail_is_taken_only_where_held_out_rows_gain_from_it():
    rng = np.random.default_rng(0)
    codes = np.arange(1200) % 4
    points = (codes // 2)[:, None] + 0.3 * rng.normal(size=(1200, 1))  # blind to odd and even
    noise = (rng.normal(size=(1200, 64)) / 8).astype(np.float32)
    telling = noise + np.float32(0.5) * np.eye(64, dtype=np.float32)[codes % 2]
    plain, layer = (
        place(side("abcd", codes[:200], points[:200], each[:200]), embedded=True)
        for each in (noise, telling)
    )
    assert plain.readout.detail is None
    found = (
        Gaussians(layer)
        .probabilities(Sampled(points[200:], points[200:], telling[200:]))
        .argmax(axis=1)
    )
    assert (found == codes[200:]).mean() > 0.85  # the axis alone gets under half
    assert (found % 2 == codes[200:] % 2).mean() > 0.9  # what only the embedding holds is found
    by_axis = ((points[200:, 0] > 0.5) == codes[200:] // 2).mean()  # the best rule there is
    assert (found // 2 == codes[200:] // 2).mean() > by_axis - 0.02  # and the axis still counts
    assert abs(layer.scores.accuracy - (found == codes[200:]).mean()) < 0.05


def test_without_its_sample_a_point_is_as_sure_as_the_axes_alone_make_it():
    rng = np.random.default_rng(0)
    codes = np.arange(600) % 2
    points = codes[:, None] + rng.normal(size=(600, 1))
    # These hold all that the axis does and more, so the axis gets little weight beside them.
    embeddings = np.column_stack([points, codes + rng.normal(size=600)]).astype(np.float32)
    alone, both = (
        place(side("ab", codes, points, embeddings), embedded=each) for each in (False, True)
    )
    assert both.readout.sharpness < 0.7 * alone.readout.sharpness
    expected = Gaussians(alone).probabilities(Sampled(points, points))
    np.testing.assert_allclose(
        Gaussians(both).probabilities(Sampled(points, points)), expected, atol=0.05
    )
