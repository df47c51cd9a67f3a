"""Seeded properties of the maths behind bands."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import truncnorm

from labelspace.kinds.bands.cuts import Graded, fit_cuts
from labelspace.kinds.bands.ordinal import fit_ordinal
from labelspace.kinds.bands.truncation import moments, truncated_quantiles
from labelspace.kinds.bands.units import BandUnits
from labelspace.labels.targets import Targets
from labelspace.regression.kernel import Kernel
from tests.seeded import seeded, seeds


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
@given(seeds, st.booleans())
def test_units_rise_through_their_cuts_and_can_be_undone(seed, logarithmic):
    cuts, values = np.random.default_rng(seed).uniform(0.2, 1, (2, 4)).cumsum(axis=1)
    units, points = BandUnits(cuts, values, logarithmic, (-np.inf, np.inf)), np.linspace(-2, 6, 50)
    np.testing.assert_allclose(units(cuts), values)
    assert (np.diff(units(points)) > 0).all()
    np.testing.assert_allclose(units.place(units(points)), points, atol=1e-9)


def test_the_ordinal_models_cavities_are_fits_without_the_row():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(120, 24))
    noisy = values[:, 0] - 0.6 * values[:, 1] + rng.normal(0, 0.5, 120)
    codes = np.digitize(noisy, [-0.6, 0.6])[:, None]
    graded = Graded.of(Targets("t", "a", list("xyz"), codes), np.arange(3))
    kernel, every = Kernel.of(values, shared_units=False), np.arange(120)
    whole, slow, seen = fit_ordinal(kernel, values, [graded], every, 120, 14, rng), [], []
    for row in range(12):
        without = fit_ordinal(
            kernel, values[every != row], [graded.take(every != row)], every[:-1], 119, 14, rng
        )
        point = kernel.scaled(values[[row]])
        slow.append(without(point, kernel(point, without.basis.landmarks))[0].item())
        seen.append(whole(point, kernel(point, whole.basis.landmarks))[0].item())
    np.testing.assert_allclose(whole.mean[:12], slow, atol=0.08)
    assert np.abs(whole.mean[:12] - slow).mean() < np.abs(np.subtract(seen, slow)).mean()
