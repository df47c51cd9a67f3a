"""How each label's rows divide among another taxonomy's labels, though few or none have both.

A label's samples are a mixture of the other labels' samples, and EM finds its weights.
"""

from dataclasses import dataclass

import numpy as np

from labelspace.space.labels.gaussians import softmax
from labelspace.space.labels.targets import Floats, Indices, Mask
from labelspace.space.lazy_scipy import csr_array

_STRENGTHS = (0.1, 1.0, 4.0, 16.0, 64.0)  # in rows: what the prior on the weights may be worth
_NAME_WEIGHTS = (0.0, 2.0, 4.0, 8.0, 12.0)  # the log odds that equal names may add
_LINK_WEIGHT = 4.0  # the log odds that a declared link adds
_ROUNDS, _FOLDS = 25, 3
_MOST_CELLS = 60_000  # rows times labels, on which settings are chosen
_STRAY = 1e-3  # the share of rows that no mixture explains


@dataclass(frozen=True)
class Seen:
    """The source's rows as the target's layer sees them. A row has an entry for each label."""

    label: Indices
    weight: Floats
    ratios: Floats  # (entries, target labels): p(target label | sample) / p(target label)
    labels: int

    def take(self, entries: Mask | Indices) -> "Seen":
        return Seen(self.label[entries], self.weight[entries], self.ratios[entries], self.labels)

    def totals(self, values: Floats) -> Floats:
        """(entries, columns) -> (source labels, columns)"""
        where = self.label, np.arange(len(self.label))
        return np.asarray(csr_array((self.weight, where), (self.labels, len(self.label))) @ values)

    @property
    def rows(self) -> Floats:
        return np.asarray(np.bincount(self.label, self.weight, self.labels))

    def log_likelihood(self, weights: Floats) -> Floats:
        return np.asarray(np.log(np.einsum("et,et->e", weights[self.label], self.ratios) + _STRAY))


def posterior(odds: Floats, ratios: Floats) -> Floats:
    joint = odds * ratios + 1e-300
    return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def mixture(seen: Seen, expected: Floats, strength: float, rounds: int = _ROUNDS) -> Floats:
    """(source labels, target labels), with a prior of `strength` rows divided as `expected`."""
    weights, rows = expected, seen.rows[:, None] + strength
    for _ in range(rounds):
        counts = seen.totals(posterior(weights[seen.label], seen.ratios))
        weights = (counts + strength * expected) / rows
    return weights


def fit_mixture(seen: Seen, prior: Floats, likeness: Floats, linked: Mask) -> Floats:
    """`mixture`, with the weight of the names' `likeness` and the prior's strength chosen by how
    well they predict rows that were left out."""
    # Whole labels are left out of the choice: thinning their rows would make a prior look better.
    some = seen.take(seen.label % -(-seen.ratios.size // _MOST_CELLS) == 0)
    if len(set(some.label.tolist())) < min(8, seen.labels):
        some = seen.take(np.arange(0, len(seen.label), -(-seen.ratios.size // (4 * _MOST_CELLS))))
    say = some.weight / np.sqrt(some.rows[some.label])  # a rare label is where a prior matters

    def expected(name_weight: float) -> Floats:
        return softmax(np.log(prior) + name_weight * likeness + _LINK_WEIGHT * linked)

    def held_out(strength: float) -> float:
        fold, total = np.arange(len(say)) % _FOLDS, 0.0
        for out in (fold == each for each in range(_FOLDS)):
            weights = mixture(some.take(~out), chosen, strength, _ROUNDS // 2)
            total += say[out] @ some.take(out).log_likelihood(weights)
        return total

    chosen = max(map(expected, _NAME_WEIGHTS), key=lambda each: say @ some.log_likelihood(each))
    return mixture(seen, chosen, max(_STRENGTHS, key=held_out))
