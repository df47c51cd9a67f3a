"""The log of the standard normal's distribution function, and its inverse.

Relabelling needs no more of SciPy than these two, so the light install has slower ones of its own.
"""

import math
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from labelspace.space.labels.targets import Floats

LOG_ROOT_TAU = 0.5 * np.log(2 * np.pi)
_TAIL = -30.0  # erfc underflows at -38; from here on, the series is exact to double precision
_SERIES = [-135135, 10395, -945, 105, -15, 3, -1, 1]  # in 1 / z^2: Mills' ratio times -z
_NEWTON_STEPS = 6  # each doubles the digits, and the first guess is off by 1.2 at most
_ERFC = np.frompyfunc(math.erfc, 1, 1)


@cache
def _special() -> Any:
    return find_spec("scipy") and import_module("scipy.special")


def log_ndtr(z: Floats) -> Floats:
    return np.asarray(_special().log_ndtr(z) if _special() else plain_log_ndtr(z))


def ndtri_exp(logs: Floats) -> Floats:
    return np.asarray(_special().ndtri_exp(logs) if _special() else plain_ndtri_exp(logs))


def plain_log_ndtr(z: Floats) -> Floats:
    z = np.asarray(z, float)
    beyond = 0.5 * np.asarray(_ERFC(np.abs(z) / math.sqrt(2)), float)
    far = np.minimum(z, _TAIL)
    with np.errstate(divide="ignore"):
        tail = np.log(np.polyval(_SERIES, far**-2) / -far) - 0.5 * far**2 - LOG_ROOT_TAU
        left = np.where(z < _TAIL, tail, np.log(beyond))
        return np.asarray(np.where(z > 0, np.log1p(-beyond), left))


def plain_ndtri_exp(logs: Floats) -> Floats:
    """For finite `logs` below 0. Solved in the left tail, which is the one that floats resolve."""
    upper = logs > -math.log(2)
    wanted = np.where(upper, np.log(-np.expm1(logs)), logs)
    z = -np.sqrt(-2 * wanted)
    for _ in range(_NEWTON_STEPS):
        here = plain_log_ndtr(z)
        # Far out, the slope's two terms cancel, and its limit is the better figure.
        near = np.maximum(z, _TAIL)
        slope = np.exp(-0.5 * near**2 - LOG_ROOT_TAU - plain_log_ndtr(near))
        z = z + (wanted - here) / np.where(z < _TAIL, -z - 1 / np.minimum(z, _TAIL), slope)
    return np.asarray(np.where(upper, -z, z))
