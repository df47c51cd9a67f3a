"""What a space's own labels say about where a new label lies, before its few rows are seen."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy

from labelspace.arrays import Floats, softmax

_STRAYS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # as shares of the variance between known labels
_SCATTERS = (0.002, 0.02, 0.2)  # as shares of the variance within a label
_ROUNDS = 4


@dataclass(frozen=True)
class MeanPrior:
    spread: Floats  # (axes, axes): the usual covariance within a label
    known: Floats  # (known labels, axes): their means
    affinity: Floats  # (new labels, known labels): the prior odds that one resembles the other

    def shrink(self, means: Floats, rows: Floats) -> Floats:
        """The posterior of new labels' means, given their sample `means` from so many `rows`.

        A new mean is some known mean, plus an offset that its whole dataset shares, plus a stray.
        How far means stray is chosen by marginal likelihood.
        """
        between = np.atleast_2d(np.cov(self.known.T, ddof=0))
        variances, basis = scipy.linalg.eigh(between, self.spread)  # in which both are diagonal
        known, seen = self.known @ basis, means @ basis
        noise = 1 / np.maximum(rows, 1e-6)[:, None]  # (new labels, 1)
        strays = (a * np.maximum(variances, 0) + b for a, b in product(_STRAYS, _SCATTERS))
        fits = [self._posterior(seen, noise, known, stray) for stray in strays]
        return np.asarray(max(fits, key=lambda each: each[0])[1] @ np.linalg.inv(basis))

    def _posterior(
        self, seen: Floats, noise: Floats, known: Floats, stray: Floats
    ) -> tuple[float, Floats]:
        """The log marginal likelihood, and the posterior means."""
        log_affinity = np.log(self.affinity / self.affinity.sum(axis=1, keepdims=True))
        precision, offset = 1 / (stray + noise), np.zeros(seen.shape[1])
        for _ in range(_ROUNDS):
            centred = seen - offset
            logits = log_affinity + (centred * precision) @ known.T - 0.5 * precision @ known.T**2
            logits += 0.5 * (np.log(precision) - precision * centred**2).sum(axis=1, keepdims=True)
            expected = softmax(logits) @ known
            offset = (precision * (seen - expected)).sum(axis=0) / precision.sum(axis=0)
        expected += offset
        posterior = expected + stray * precision * (seen - expected)
        return scipy.special.logsumexp(logits, axis=1).sum(), posterior
