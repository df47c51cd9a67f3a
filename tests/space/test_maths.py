import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from labelspace.space.extend.calibration import fit_rating
from labelspace.space.labels import scoring
from labelspace.space.labels.gaussians import Gaussians, combine
from labelspace.space.labels.placement import place
from labelspace.space.labels.priors import Precedent
from labelspace.space.labels.targets import Targets
from labelspace.space.manifest import Label, Layer
from labelspace.space.translate.association import deconvolve

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)


def random_layer(rng, labels, axes):
    correlation = np.atleast_2d(np.corrcoef(rng.normal(size=(axes, axes + 6))))
    drawn = zip(rng.normal(size=(labels, axes)), rng.uniform(0.2, 2, (labels, axes)), strict=True)
    placed = [
        Label(name=str(at), mean=list(mean), sd=list(sd), count=int(rng.integers(50)))
        for at, (mean, sd) in enumerate(drawn)
    ]
    return Layer(attribute="a", labels=placed, correlation=correlation.tolist())


@seeded
@given(seeds, st.integers(2, 40), st.integers(1, 5))
def test_densities_and_probabilities_agree_with_scipy(seed, labels, axes):
    rng = np.random.default_rng(seed)
    layer, points = random_layer(rng, labels, axes), rng.normal(size=(7, axes))
    expected = np.column_stack(
        [
            stats.multivariate_normal(e.mean, np.outer(e.sd, e.sd) * layer.correlation).pdf(points)
            for e in layer.labels
        ]
    )
    gaussians = Gaussians(layer)
    np.testing.assert_allclose(np.exp(gaussians.log_density(points)), expected, rtol=1e-6)
    uniform = expected / expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(gaussians.probabilities(points, "uniform"), uniform, atol=1e-8)
    joint = expected * [each.count + 1 for each in layer.labels]
    observed = joint / joint.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(gaussians.probabilities(points), observed, atol=1e-8)


@seeded
@given(st.floats(-2, 2), st.floats(0.3, 2), st.floats(-2, 2), st.floats(0.3, 2))
def test_a_sample_and_its_label_combine_as_a_product_of_densities(mean, sd, other, other_sd):
    line = np.linspace(-15, 15, 6001)
    product = stats.norm.pdf(line, mean, sd) * stats.norm.pdf(line, other, other_sd)
    centre = np.average(line, weights=product)
    spread = np.sqrt(np.average((line - centre) ** 2, weights=product))
    assert combine(mean, sd, other, other_sd) == pytest.approx((centre, spread), abs=1e-6)


def test_several_labels_are_an_even_mixture():
    labels = [Label(name="a", mean=[-1], sd=[1]), Label(name="b", mean=[3], sd=[1])]
    mean, sd = Gaussians(Layer(attribute="a", labels=labels)).mixture(np.array([[0, 1], [1, -1]]))
    np.testing.assert_allclose(mean[:, 0], [1, 3])
    np.testing.assert_allclose(sd[:, 0], [np.sqrt(5), 1])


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


def test_placing_recovers_the_gaussians_in_spite_of_wrong_labels():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 3, 3000)
    points = (np.array([-2.0, 0, 2])[codes] + 0.25 * rng.normal(size=3000))[:, None]
    given_codes = np.where(rng.random(3000) < 0.15, rng.integers(0, 3, 3000), codes)
    layer = place(Targets("t", "a", list("abc"), given_codes[:, None]), points)
    np.testing.assert_allclose([each.mean[0] for each in layer.labels], [-2, 0, 2], atol=0.05)
    np.testing.assert_allclose([each.sd[0] for each in layer.labels], 0.25, atol=0.05)
    assert layer.readout.floor == pytest.approx(0.15, abs=0.04)
    assert layer.scores.calibration_error < 0.03


def test_em_recovers_a_table_of_labels_that_no_row_has_both_of():
    rng = np.random.default_rng(0)
    truth = np.array([[0.9, 0.2], [0.1, 0.8]])  # p(source | target); targets are equally likely
    target = rng.integers(0, 2, 60_000)
    source = (rng.random(len(target)) < truth[1, target]).astype(int)
    points = 2 * target - 1 + rng.normal(size=len(target))
    second = 1 / (1 + np.exp(-2 * points))
    seen = np.stack([np.column_stack([1 - second, second])[source == s][:20_000] for s in (0, 1)])
    np.testing.assert_allclose(deconvolve(seen, truth.mean(axis=1), 200), truth, atol=0.02)


def test_precedent_improves_means_from_few_rows_and_leaves_those_from_many():
    rng = np.random.default_rng(0)
    known = rng.normal(size=(12, 16)) * np.geomspace(1, 0.02, 16)
    true = known[:8] + 0.03 * rng.normal(size=(8, 16))
    seen = true + rng.normal(size=true.shape) / np.sqrt(10)
    precedent = Precedent(np.eye(16), known, np.ones((8, 12)))
    shrunk = precedent.shrink(seen, np.full(8, 10.0))
    assert np.square(shrunk - true).sum() < 0.6 * np.square(seen - true).sum()
    np.testing.assert_allclose(precedent.shrink(seen, np.full(8, 1e6)), seen, atol=1e-2)


def test_a_ratings_scores_are_those_of_rows_left_out():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 2))
    values = points @ [3.0, -1.0] + 7 + 0.5 * rng.normal(size=40)
    rating = fit_rating("v", points, values)
    left_out = cross_val_predict(Ridge(1e-3), points, values, cv=LeaveOneOut())
    assert [*rating.weights, rating.offset] == pytest.approx([3, -1, 7], abs=0.25)
    assert rating.rmse == pytest.approx(np.sqrt(np.mean((left_out - values) ** 2)), rel=0.02)
    assert rating.r == pytest.approx(np.corrcoef(left_out, values)[0, 1], abs=1e-3)
