import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from labelspace.kinds.classes.placement import place
from labelspace.kinds.classes.priors import MeanPrior
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.records import Label, Layer
from labelspace.labels.sides import Sampled
from tests.merges import side
from tests.seeded import seeded, seeds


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
    np.testing.assert_allclose(
        gaussians.probabilities(Sampled(points, points), "uniform"), uniform, atol=1e-8
    )
    joint = expected * [each.count + 1 for each in layer.labels]
    observed = joint / joint.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(
        gaussians.probabilities(Sampled(points, points)), observed, atol=1e-8
    )


@seeded
@given(st.floats(-2, 2), st.floats(0.3, 2), st.floats(-2, 2), st.floats(0.3, 2))
def test_a_sample_and_its_label_combine_as_a_product_of_densities(mean, sd, other, other_sd):
    line = np.linspace(-15, 15, 6001)
    product = stats.norm.pdf(line, mean, sd) * stats.norm.pdf(line, other, other_sd)
    centre = np.average(line, weights=product)
    spread = np.sqrt(np.average((line - centre) ** 2, weights=product))
    layer = Gaussians(Layer(attribute="a", labels=[Label(name="x", mean=[other], sd=[other_sd])]))
    found = layer.locate(Sampled(np.array([[mean]]), np.array([[sd]])), np.array([[0]]))
    assert np.ravel(found) == pytest.approx((centre, spread), abs=1e-6)


def test_several_labels_are_an_even_mixture():
    labels = [Label(name="a", mean=[-1], sd=[1]), Label(name="b", mean=[3], sd=[1])]
    mean, sd = Gaussians(Layer(attribute="a", labels=labels)).mixture(np.array([[0, 1], [1, -1]]))
    np.testing.assert_allclose(mean[:, 0], [1, 3])
    np.testing.assert_allclose(sd[:, 0], [np.sqrt(5), 1])


def test_placing_recovers_the_gaussians_in_spite_of_wrong_labels():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 3, 3000)
    points = (np.array([-2.0, 0, 2])[codes] + 0.25 * rng.normal(size=3000))[:, None]
    given_codes = np.where(rng.random(3000) < 0.15, rng.integers(0, 3, 3000), codes)
    layer = place(side("abc", given_codes, points))
    np.testing.assert_allclose([each.mean[0] for each in layer.labels], [-2, 0, 2], atol=0.05)
    np.testing.assert_allclose([each.sd[0] for each in layer.labels], 0.25, atol=0.05)
    assert layer.readout.floor == pytest.approx(0.15, abs=0.04)
    assert layer.scores.calibration_error < 0.03


def test_precedent_improves_means_from_few_rows_and_leaves_those_from_many():
    rng = np.random.default_rng(0)
    known = rng.normal(size=(12, 16)) * np.geomspace(1, 0.02, 16)
    true = known[:8] + 0.03 * rng.normal(size=(8, 16))
    seen = true + rng.normal(size=true.shape) / np.sqrt(10)
    mean_prior = MeanPrior(np.eye(16), known, np.ones((8, 12)))
    shrunk = mean_prior.shrink(seen, np.full(8, 10.0))
    assert np.square(shrunk - true).sum() < 0.6 * np.square(seen - true).sum()
    np.testing.assert_allclose(mean_prior.shrink(seen, np.full(8, 1e6)), seen, atol=1e-2)
