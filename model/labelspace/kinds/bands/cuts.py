"""Where ordered labels cut an axis: an ordered probit on rows' left-out coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from labelspace.arrays import Floats, Indices, Mask
from labelspace.kinds.bands.truncation import FAR, log_density, log_mass
from labelspace.labels.targets import Targets

WRONG = 0.005  # the share of labels taken to be random, so that a wrong one pulls on nothing
_NOISE_STRAY = np.array([10.0, 0.2, 0.1])  # the prior sd of each term of the log noise


@dataclass(frozen=True)
class Graded:
    """One layer's labelled rows, with each label as its rank. A row has an entry for each label."""

    order: Indices  # the labels' positions, from the lowest to the highest
    row: Indices
    rank: Indices
    weight: Floats  # the entries of a row sum to its weight

    @classmethod
    def of(cls, targets: Targets, order: Indices) -> "Graded":
        row, label = targets.entries()
        return cls(order, row, np.argsort(order)[label], targets.entry_weights())

    def take(self, rows: Mask) -> "Graded":
        kept = rows[self.row]
        row = (np.cumsum(rows) - 1)[self.row[kept]]
        return Graded(self.order, row, self.rank[kept], self.weight[kept])

    @property
    def prior(self) -> Floats:
        counts = np.bincount(self.rank, self.weight, len(self.order)) + 0.5
        return np.asarray(counts / counts.sum())

    def quantiles(self) -> Floats:
        """The cuts of a standard normal that give each label its share of the rows."""
        return np.asarray(scipy.special.ndtri(np.cumsum(self.prior)[:-1]))

    def bounds(self, cuts: Floats) -> tuple[Floats, Floats]:
        edges = np.concatenate([[-FAR], cuts, [FAR]])
        return edges[self.rank], edges[self.rank + 1]


@dataclass(frozen=True)
class Cuts:
    cuts: list[Floats]  # of each layer, rising
    covariances: list[Floats]  # of those
    noise: Floats  # see `noise_sd`
    losses: list[float]  # of each layer, in nats a row


def _bounded(mean: Floats) -> Floats:
    found: Floats = mean / np.sqrt(1 + mean * mean / 4)
    return found


def noise_sd(noise: Floats, mean: Floats) -> Floats:
    """What a sample leaves unsaid. It may grow or shrink along the axis."""
    along = _bounded(mean)
    found: Floats = np.exp(noise[0] + along * (noise[1] + along * noise[2]))
    return found


def fit_cuts(
    layers: Sequence[Graded],
    mean: Floats,
    variance: Floats,
    start: Cuts | None = None,
    *,
    terms: int = 1,
    rounds: int = 50,
) -> Cuts:
    """The likeliest cuts, if a row lies at `mean`, give or take `variance` and some noise.

    The noise has 0 to 3 `terms`: none, the same everywhere, or changing along the axis.
    """
    features = _bounded(mean)[:, None] ** np.arange(terms)
    ends = np.cumsum([len(layer.order) - 1 for layer in layers])

    def unpack(numbers: Floats) -> tuple[list[Floats], Floats]:
        """For each layer, its first cut and the steps to the next ones. Also the noise."""
        *parts, noise = np.split(numbers, ends)
        return [np.append(part[0], np.exp(part[1:])) for part in parts], noise

    def spreads(noise: Floats) -> tuple[Floats, Floats]:
        unsaid = np.exp(2 * features @ noise) if terms else np.zeros_like(mean)
        return unsaid, np.sqrt(variance + unsaid)

    def loss(numbers: Floats) -> tuple[float, Floats]:
        steps, noise = unpack(numbers)
        unsaid, sd = spreads(noise)
        value, slopes = (noise / _NOISE_STRAY[:terms]) @ (noise / _NOISE_STRAY[:terms]) / 2, []
        by_noise = noise / _NOISE_STRAY[:terms] ** 2
        for layer, step in zip(layers, steps, strict=True):
            logs, by_low, by_high, by_log_sd = _entries(layer, step.cumsum(), mean, sd)
            value -= layer.weight @ logs
            by_cut = np.bincount(layer.rank, layer.weight * by_low, len(layer.order))[1:]
            by_cut += np.bincount(layer.rank, layer.weight * by_high, len(layer.order))[:-1]
            slopes.append(-np.cumsum(by_cut[::-1])[::-1] * np.append(1, step[1:]))
            pull = layer.weight * by_log_sd * (unsaid / sd**2)[layer.row]
            by_noise = by_noise - pull @ features[layer.row]
        return value / len(mean), np.concatenate([*slopes, by_noise]) / len(mean)

    if start is None:
        start = Cuts([_first_cuts(layer, mean) for layer in layers], [], np.array([-0.7, 0, 0]), [])
    packed = [np.append(c[0], np.log(np.maximum(np.diff(c), 1e-4))) for c in start.cuts]
    numbers = np.concatenate([*packed, start.noise[:terms]])
    bounds = [(-12, 12)] * ends[-1] + [(-6, 3), (-1, 1), (-0.5, 0.5)][:terms]
    options = {"maxiter": rounds, "ftol": 1e-7}
    numbers = scipy.optimize.minimize(
        loss, numbers, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    steps, noise = unpack(numbers)
    cuts, sd = [step.cumsum() for step in steps], spreads(noise)[1]
    entries = [_entries(layer, own, mean, sd) for layer, own in zip(layers, cuts, strict=True)]
    return Cuts(
        cuts,
        [_covariance(layer, *each[1:3]) for layer, each in zip(layers, entries, strict=True)],
        np.pad(noise, (0, 3 - terms)),
        [-np.average(e[0], weights=layer.weight) for layer, e in zip(layers, entries, strict=True)],
    )


def _first_cuts(layer: Graded, mean: Floats) -> Floats:
    own = mean[layer.row]
    return np.asarray(own.mean() + layer.quantiles() * np.hypot(own.std(), 0.5))


def _entries(
    layer: Graded, cuts: Floats, mean: Floats, sd: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each entry's log likelihood, and its slopes by the lower cut, the upper cut and log sd."""
    sd = sd[layer.row]
    low, high = ((bound - mean[layer.row]) / sd for bound in layer.bounds(cuts))
    logs = np.logaddexp(log_mass(low, high), np.log(WRONG * layer.prior)[layer.rank])
    at_low, at_high = np.exp(log_density(low) - logs), np.exp(log_density(high) - logs)
    return logs - np.log1p(WRONG), -at_low / sd, at_high / sd, low * at_low - high * at_high


def _covariance(layer: Graded, by_low: Floats, by_high: Floats) -> Floats:
    """The inverse of the Fisher information, in which only neighbouring cuts meet."""
    low, high, both = (
        np.bincount(layer.rank, layer.weight * each, len(layer.order))
        for each in (by_low**2, by_high**2, by_low * by_high)
    )
    information = np.diag(1 + low[1:] + high[:-1]) + np.diag(both[1:-1], 1)
    return np.asarray(np.linalg.inv(information + np.diag(both[1:-1], -1)))
