"""How alike two labels' samples are, whatever the styles of their datasets."""

from dataclasses import dataclass

import numpy as np

from labelspace.arrays import Floats, Mask, Numbers, some_of_each
from labelspace.labels.sides import Side
from labelspace.regression.kernel import cauchy_kernel
from labelspace.regression.linear import inverse_cholesky

_WIDE = 64, 2048  # so many numbers are taken as they are. Fewer or more go through a kernel.
_LANDMARKS, _WIDTH = 256, 2.0
_SURVEYED = 2500  # rows of each side, from which the scatter within labels is taken
_DIRECTIONS = 1000  # a direction with over one part in this many of the variance is flattened
_BORROWED = 4  # rows: what the usual scatter is worth beside a label's own
_ONE_STYLE, _CLEARLY = 0.9, 0.05  # cosines about a common middle, and their lead, that show it
_LEAST_SIGNAL = 0.15  # of a mean's squared length: what is left when its noise is taken off


@dataclass(frozen=True)
class Likeness:
    """Cosines between labels' means, as endless rows would give them."""

    across: Floats  # (first's labels, second's labels)
    variance: Floats  # of each of those, for want of rows
    within: Floats  # of every two labels of one dataset, which are known to differ
    chance: float  # the variance of a cosine between two directions that share nothing
    gap: float  # the squared distance between the datasets' means, over a typical label's length


class _Directions:
    """Two sides' centred `means` at unit length, once the `errors` in their squares are off."""

    def __init__(self, means: list[Floats], errors: list[Floats]) -> None:
        self.units, self.signals, self.noises = [], [], []
        for mean, noise in zip(means, errors, strict=True):
            length = np.square(mean).sum(axis=1)
            signal = np.maximum(length - noise, _LEAST_SIGNAL * np.maximum(length, noise)) + 1e-30
            self.units.append(mean / np.sqrt(signal)[:, None])
            self.signals.append(signal)
            self.noises.append(np.minimum(noise / signal, 1 / _LEAST_SIGNAL))
        self.cosines = self.units[0] @ self.units[1].T
        self.agreement = float(self.cosines[mutual_best(self.cosines)].clip(max=1).mean())


def compare_means(first: Side, second: Side) -> Likeness:
    """Each dataset is centred on its own middle, which takes off its style. Directions in which
    rows scatter whatever their label, such as a text's topic, then count for less."""
    sides = first, second
    features, shares = _features(sides), [side.targets.shares() for side in sides]
    rows = [each.sum(axis=0) + 1e-9 for each in shares]
    means = [s.T @ f / n[:, None] for s, f, n in zip(shares, features, rows, strict=True)]
    # By the root of their rows, so that one dominant label is not the middle itself.
    middles = [np.average(m, 0, np.sqrt(n)) for m, n in zip(means, rows, strict=True)]
    middles = [middles[at if len(means[at]) > 1 else 1 - at] for at in (0, 1)]
    rng, residuals, members = np.random.default_rng(0), [], []
    for side, own, share, mean in zip(sides, features, shares, means, strict=True):
        some = some_of_each(side.targets.codes[:, 0], _SURVEYED, rng)
        residuals.append(own[some] - share[some] @ mean)
        members.append(share[some])
    centred = [(m - c) * (n > 1e-6)[:, None] for m, c, n in zip(means, middles, rows, strict=True)]
    every = np.concatenate(residuals)
    scatter = every.T @ every
    between = sum(m.sum(0) @ np.square(c).sum(1) for m, c in zip(members, centred, strict=True))
    scatter[np.diag_indices_from(scatter)] += (scatter.trace() + between) / _DIRECTIONS + 1e-12
    whitener = inverse_cholesky(scatter).T
    white, means = [each @ whitener for each in residuals], [each @ whitener for each in means]
    errors = [_scatter(w, m, n) / n for w, m, n in zip(white, members, rows, strict=True)]
    found = _Directions([each @ whitener for each in centred], errors)
    # Where one lacks a common label, their middles differ for that reason, and not by style.
    middle = np.average(np.concatenate(means), 0, np.sqrt(np.concatenate(rows)))
    together = [(m - middle) * (n > 1e-6)[:, None] for m, n in zip(means, rows, strict=True)]
    as_one = _Directions(together, errors)
    if one_style := as_one.agreement > max(_ONE_STYLE, found.agreement + _CLEARLY):
        found = as_one
    spreads = [each.T @ each for each in white if each.any()]
    chance = np.exp(np.mean([np.log(np.square(e).sum() / e.trace() ** 2) for e in spreads] or -5))
    shift = (features[0].mean(axis=0) - features[1].mean(axis=0)) @ whitener
    scattered = np.square(np.concatenate(white)).sum(axis=1).mean()
    by_rows = scattered * (1 / len(first) + 1 / len(second))
    gap = (shift @ shift - by_rows) / np.median(np.concatenate(found.signals))
    return Likeness(
        across=found.cosines,
        variance=(np.outer(1 + found.noises[0], 1 + found.noises[1]) - 1) * chance,
        within=np.concatenate([(u @ u.T)[np.triu_indices(len(u), 1)] for u in found.units]),
        chance=float(chance),
        gap=float(min(gap, 2 * (1 - found.agreement)) if one_style else gap),
    )


def mutual_best(cosines: Floats) -> Mask:
    """The pairs that are each other's best."""
    best = cosines.max(axis=0), cosines.max(axis=1, keepdims=True)
    return np.asarray((cosines == best[0]) & (cosines == best[1]))


def _features(sides: tuple[Side, Side]) -> list[Numbers]:
    """A mean of a few numbers hides how a label lies among the others, and one of a kernel's
    features does not. Where a side has only coordinates, those stand for the samples."""
    found = [side.scaled for side in sides if side.scaled is not None]
    if len(found) < 2:
        found = [side.samples.points for side in sides]
    if _WIDE[0] <= found[0].shape[1] <= _WIDE[1]:
        return found
    every = np.concatenate(found).astype(float)
    count = max(_LANDMARKS, min(_WIDE[1], 2 * sum(len(side.targets.names) for side in sides)))
    landmarks = every[np.random.default_rng(0).permutation(len(every))[:count]]
    width = _WIDTH * every.var(axis=0).sum() + 1e-12
    own = cauchy_kernel(landmarks, landmarks, width) + 1e-6 * np.eye(len(landmarks))
    whitener = inverse_cholesky(own).T
    return [cauchy_kernel(each.astype(float), landmarks, width) @ whitener for each in found]


def _scatter(residuals: Floats, members: Floats, rows: Floats) -> Floats:
    """Each label's expected squared distance of a new row from its mean. The whitening has seen
    these rows, which shortens each by its own leverage."""
    company = members @ rows
    free = np.maximum(1 - 1 / company, 0)  # a label's mean takes up one of its rows
    leverage = np.square(residuals).sum(axis=1) / np.maximum(free, 0.5)
    squares = free * leverage / (1 - np.minimum(leverage, 0.9))
    usual = squares.sum() / max(free.sum(), 1e-9)
    return np.asarray((squares @ members + _BORROWED * usual) / (free @ members + _BORROWED))
