"""Seeded properties of the maths behind bands and classes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import truncnorm

from labelspace.space.kernels.kernel import likeness, squared_distances
from labelspace.space.kernels.ridge import exact_ridge, landmark_ridge, ridge_path
from labelspace.space.labels.bands.cuts import Graded, fit_cuts
from labelspace.space.labels.bands.truncation import moments
from labelspace.space.labels.bands.units import Units, truncated_quantiles
from labelspace.space.labels.names import stated_order, stated_range
from labelspace.space.labels.targets import Targets
from labelspace.space.translate.estimation.mixtures import Seen, mixture

seeded = settings(max_examples=15, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)


@seeded
@given(seeds, st.floats(0.01, 10))
def test_a_left_out_prediction_is_that_of_a_fit_without_the_row(seed, penalty):
    rng = np.random.default_rng(seed)
    points, outputs = rng.normal(size=(25, 3)), rng.normal(size=(25, 2))
    gram = likeness(squared_distances(points, points), 4.0)
    expected = gram[0, 1:] @ np.linalg.solve(gram[1:, 1:] + penalty * np.eye(24), outputs[1:])
    for ridge in (
        exact_ridge(gram.copy(), outputs, penalty),
        *ridge_path(gram, outputs, np.array([penalty])),
        landmark_ridge(points, points, 4.0, outputs, penalty),
    ):
        np.testing.assert_allclose(ridge.left_out[0], expected, atol=2e-3)


@seeded
@given(st.floats(-30, 30), st.floats(0.01, 20))
def test_a_cut_off_normal_is_exact_far_into_the_tails(low, width):
    bounds, exact = (np.array([[low]]), np.array([[low + width]])), truncnorm(low, low + width)
    assert moments(*bounds)[0].item() == pytest.approx(exact.mean(), abs=1e-6)
    np.testing.assert_allclose(
        truncated_quantiles(*bounds)[0], exact.ppf([0.5, 0.05, 0.95]), atol=1e-6
    )


@seeded
@given(seeds)
def test_cuts_and_noise_are_found_again(seed):
    rng = np.random.default_rng(seed)
    mean, cuts = rng.normal(size=4000), np.cumsum(rng.uniform(0.4, 0.8, 3)) - 1.2
    codes = np.digitize(mean + rng.normal(0, 0.5, 4000), cuts)[:, None]
    graded = Graded.of(Targets("t", "a", list("wxyz"), codes), np.arange(4))
    found = fit_cuts([graded], mean, np.zeros(4000))
    np.testing.assert_allclose(found.cuts[0], cuts, atol=0.07)
    assert np.exp(found.noise[0]) == pytest.approx(0.5, abs=0.04)


@seeded
@given(seeds)
def test_a_mixture_is_found_again_though_its_parts_overlap(seed):
    rng = np.random.default_rng(seed)
    weights, centres = rng.dirichlet(np.ones(3)), np.array([-2.0, 0, 2])
    samples = rng.choice(centres, 3000, p=weights) + rng.normal(size=3000)
    densities = np.exp(-0.5 * (samples[:, None] - centres) ** 2)
    seen = Seen(np.zeros(3000, int), np.ones(3000), densities, 1)
    np.testing.assert_allclose(
        mixture(seen, np.full((1, 3), 1 / 3), 0.1, 200)[0], weights, atol=0.05
    )


@seeded
@given(seeds, st.booleans())
def test_units_rise_through_their_cuts_and_can_be_undone(seed, logarithmic):
    cuts, values = np.random.default_rng(seed).uniform(0.2, 1, (2, 4)).cumsum(axis=1)
    units, points = Units(cuts, values, logarithmic, (-np.inf, np.inf)), np.linspace(-2, 6, 50)
    np.testing.assert_allclose(units(cuts), values)
    assert (np.diff(units(points)) > 0).all()
    np.testing.assert_allclose(units.place(units(points)), points, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("25 to 44", (25, 44)),
        ("25\u201344 years", (25, 44)),
        ("age_25_44", (25, 44)),
        ("65+", (65, np.inf)),
        ("Under $1,000", (-np.inf, 1000)),
        ("[0.5, 1.5)", (0.5, 1.5)),
        ("10k or more", (10_000, np.inf)),
        ("a227", None),
        ("44 to 25", None),
    ],
)
def test_a_name_states_its_range(name, expected):
    assert stated_range(name) == expected


def test_grades_give_an_order_and_other_words_none():
    assert stated_order(["Good", "very poor", "poor", "OK"]) == [1, 2, 3, 0]
    assert stated_order(["good", "cat"]) is None
