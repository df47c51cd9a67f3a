"""The paper's equations, each against a slow calculation with SciPy."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from labelspace.training.network import sampling
from labelspace.training.network.coordinates import Frame
from labelspace.training.network.objectives import content_kl, squared_correlations

seeded = settings(max_examples=20, derandomize=True, deadline=None, database=None)
layers = given(st.integers(0, 2**32), st.integers(2, 5), st.integers(1, 3))


def drawn(seed, labels, axes):
    rng = np.random.default_rng(seed)
    return rng, rng.normal(size=(labels, axes)), rng.uniform(0.5, 2, (labels, axes))


def densities(point, means, sds):
    return np.array([stats.norm.pdf(point, m, s).prod() for m, s in zip(means, sds, strict=True)])


def log_densities(points, means, sds):
    return sampling.log_density(torch.tensor(points), torch.tensor(means), torch.tensor(sds).log())


@seeded
@layers
def test_equations_1_2_4_and_7(seed, labels, axes):
    rng, means, sds = drawn(seed, labels, axes)
    point, prior = rng.normal(size=axes), rng.dirichlet(np.ones(labels))
    ours, expected = log_densities(point[None], means, sds)[0], densities(point, means, sds)
    full = stats.multivariate_normal(means[0], np.diag(sds[0] ** 2)).pdf(point)
    assert ours[0].exp() == pytest.approx(full)
    np.testing.assert_allclose(sampling.log_posterior(ours).exp(), expected / expected.sum())
    with_prior = sampling.log_posterior(ours, torch.tensor(prior).log()).exp()
    np.testing.assert_allclose(with_prior, expected * prior / (expected @ prior))


@seeded
@layers
def test_equations_3_and_6(seed, labels, axes):
    rng, means, sds = drawn(seed, labels, axes)
    draws = rng.normal(means, sds)
    right = [(each := densities(draws[j], means, sds))[j] / each.sum() for j in range(labels)]
    ours = sampling.classification_loss(*map(torch.tensor, (draws, means, np.log(sds))))
    assert ours == pytest.approx(-np.mean(np.log(right)))


@seeded
@layers
def test_equation_5(seed, labels, axes):
    rng, means, sds = drawn(seed, labels, axes)
    own, draws = rng.normal(means[0], sds[0]), rng.normal(means, sds)
    posterior = rng.dirichlet(np.ones(labels))
    expected = own + sum(draws[i] * posterior[i] for i in range(labels))
    ours = sampling.resample(*(torch.tensor(each)[None] for each in (own, draws, posterior)))
    np.testing.assert_allclose(ours[0], expected)


def test_the_content_terms():
    mean, sd = torch.tensor([[0.5, -1.0]]), torch.tensor([[0.3, 2.0]])
    normal = torch.distributions.Normal
    expected = torch.distributions.kl_divergence(normal(mean, sd), normal(0, 1)).sum()
    assert content_kl(mean, 2 * sd.log()) == pytest.approx(float(expected))
    columns = np.random.default_rng(0).normal(size=(50, 3))
    ours = squared_correlations(*torch.tensor(columns).split([1, 2], dim=1))
    assert ours == pytest.approx(np.square(np.corrcoef(columns.T)[0, 1:]).sum(), rel=1e-3)


@seeded
@given(st.integers(0, 2**32))
def test_a_frame_interpolates_between_its_knots_and_can_be_undone(seed):
    rng = np.random.default_rng(seed)
    frame = Frame(np.zeros(1), np.eye(1), np.eye(1))
    frame.values[0], frame.bent = torch.tensor(rng.uniform(0.1, 1, 17).cumsum()), True
    style = torch.linspace(-3, 3, 25)[:, None]
    inside = style[style.abs() <= 2]
    expected = np.interp(inside, frame.knots[0], frame.values[0])
    np.testing.assert_allclose(frame(inside[:, None])[:, 0], expected, atol=1e-4)
    np.testing.assert_allclose(frame.style(frame(style)), style, atol=1e-3)
