"""From a ridge regression's scores to log odds."""

from dataclasses import dataclass

import numpy as np
import scipy

from labelspace.arrays import Floats

_MOST_CELLS = 100_000  # rows times labels that the four numbers are fitted on
# Where each of the four lies, and how far it strays, before any row is seen: the logarithms of
# the height and the gain, the power of the rarity, and the weight of the log prior.
_USUAL, _STRAY = np.array([1.0, 1.5, 0.4, 1.0]), np.array([1.5, 1.0, 0.4, 0.5])


@dataclass(frozen=True)
class Link:
    """log odds = height * asinh(gain * score) + bias. A rare label's scores are small, so its
    gain is larger."""

    height: float
    gain: Floats  # (labels,)
    bias: Floats  # (labels,)
    loss: float  # nats a row, on the scores that it was fitted to

    def __call__(self, scores: Floats) -> Floats:
        return np.asarray(self.height * np.arcsinh(self.gain * scores) + self.bias)


def fit_link(scores: Floats, shares: Floats, prior: Floats, rounds: int = 30) -> Link:
    """`scores` are left-out predictions of `shares - prior`; both are (rows, labels).

    A row's shares sum to its weight.
    """
    stride = -(-scores.size // max(_MOST_CELLS, 1000 * len(prior)))
    scores, shares = scores[::stride], shares[::stride]
    rarity = -np.log(prior * len(prior))

    def loss(numbers: Floats) -> tuple[float, Floats]:
        height, inner = np.exp(numbers[0]), np.exp(numbers[1] + numbers[2] * rarity) * scores
        outer = height * np.arcsinh(inner)
        logs = scipy.special.log_softmax(outer - numbers[3] * rarity, axis=1)
        slope = np.exp(logs) * shares.sum(axis=1, keepdims=True) - shares
        by_gain = height * (slope * inner / np.sqrt(1 + inner**2)).sum(axis=0)
        slopes = (slope * outer).sum(), by_gain.sum(), by_gain @ rarity, -slope.sum(0) @ rarity
        stray = (numbers - _USUAL) / _STRAY
        value = stray @ stray / 2 - (shares * logs).sum()
        return value / len(shares), (np.array(slopes) + stray / _STRAY) / len(shares)

    options = {"maxiter": rounds, "ftol": 1e-5}
    best = scipy.optimize.minimize(loss, _USUAL, jac=True, method="L-BFGS-B", options=options)
    numbers = best.x
    gain = np.exp(numbers[1] + numbers[2] * rarity)
    return Link(float(np.exp(numbers[0])), gain, -numbers[3] * rarity, float(best.fun))
