"""A standard normal between two bounds, in log space so that far tails stay exact."""

import numpy as np
import scipy

from labelspace.arrays import Floats

FAR = 1e4  # stands for an open end


def log_mass(low: Floats, high: Floats) -> Floats:
    """log P(low < z < high); minus infinity where the interval is empty."""
    mirrored = low + high > 0  # the left tail is the one that floats resolve
    lower, upper = np.where(mirrored, -high, low), np.where(mirrored, -low, high)
    bottom, top = scipy.special.log_ndtr(lower), scipy.special.log_ndtr(upper)
    with np.errstate(divide="ignore"):
        return np.asarray(top + np.log(-np.expm1(np.minimum(bottom - top, 0))))


def log_density(z: Floats) -> Floats:
    return np.asarray(-0.5 * z**2 - 0.5 * np.log(2 * np.pi))


def moments(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The mean and the variance of z, given that low < z < high."""
    high = np.maximum(high, low + 1e-6)
    mass = log_mass(low, high)
    at_low, at_high = np.exp(log_density(low) - mass), np.exp(log_density(high) - mass)
    mean = at_low - at_high
    variance = 1 + low * at_low - high * at_high - mean**2
    return np.clip(mean, low, high), np.clip(variance, 1e-12, np.minimum(1, (high - low) ** 2 / 12))
