"""A standard normal between two bounds, in log space so that far tails stay exact."""

import numpy as np
import scipy

from labelspace.arrays import Floats, Indices

FAR = 1e4  # stands for an open end
QUANTILES = np.array([0.5, 0.05, 0.95])  # an estimate, and the ends of its 90% interval


def band_edges(cuts: Floats, order: Indices, far: float = FAR) -> Floats:
    """(2, labels): each label's lower and upper edge. `order` has their positions, lowest first."""
    edges, rank = np.concatenate([[-far], cuts, [far]]), np.argsort(order)
    return np.stack([edges[rank], edges[rank + 1]])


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


def truncated_quantiles(low: Floats, high: Floats) -> Floats:
    """(rows, 3): the median and the 90% interval of a standard normal between each row's bounds."""
    mirrored = low + high > 0  # the left tail is the one that floats resolve
    start, share = np.where(mirrored, -high, low), np.where(mirrored, 1 - QUANTILES, QUANTILES)
    logs = np.logaddexp(scipy.special.log_ndtr(start), np.log(share) + log_mass(low, high))
    return np.asarray(np.where(mirrored, -1, 1) * scipy.special.ndtri_exp(np.minimum(logs, -1e-16)))
