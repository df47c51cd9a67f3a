"""The light install's own normal functions, against SciPy's."""

import numpy as np
from scipy import special

from labelspace.space.labels.bands.normal import plain_log_ndtr, plain_ndtri_exp

FAR = np.geomspace(1e-3, 1e7, 2000)


def test_the_log_of_the_distribution_function_is_exact_in_both_tails():
    z = np.concatenate([-FAR, FAR, [0, -30, -np.inf, np.inf]]).reshape(-1, 2)
    np.testing.assert_allclose(plain_log_ndtr(z), special.log_ndtr(z), rtol=1e-12, atol=1e-300)


def test_its_inverse_is_exact_from_far_out_to_nearly_certain():
    logs = -np.geomspace(1e-16, 1e14, 3000)
    np.testing.assert_allclose(plain_ndtri_exp(logs), special.ndtri_exp(logs), 1e-11, 1e-13)
