"""What a backbone's embedding says about registered labels, and its weight beside the axes.

The axes hold only the distinctions that the fitted taxonomies drew. A new one may draw others.
The two are fitted apart and their log odds added: fitted on top of the axes, detail would learn
only from the few examples that they get wrong.
"""

import numpy as np

from labelspace.arrays import Floats, Mask, Numbers, normalised
from labelspace.labels.records import Detail
from labelspace.regression.linear import logistic_regression

MOST_LABELS = 200  # each adds an embedding's worth of numbers to the manifest
STRENGTH = 3.0  # the prior variance of a weight, on features whose variances sum to 1
_MOST_ROWS = 20_000
_MOST_CELLS = 600_000  # rows times labels
_LEAST_SPREAD = 0.1  # of the mean: a feature that hardly varies is not blown up
_ITERATIONS = 15


class DetailFitter:
    """Ridge logistic regression on standardised `embeddings`, for any subset of their rows."""

    def __init__(self, embeddings: Numbers, shares: Floats) -> None:
        stride = max(-(-len(shares) // _MOST_ROWS), -(-shares.size // _MOST_CELLS))
        self._embeddings, self._some = embeddings, slice(None, None, stride)
        self._shares, some = shares[self._some], embeddings[self._some]
        self._centre = some.mean(axis=0)
        spread = some.std(axis=0)
        spread += _LEAST_SPREAD * spread.mean() + 1e-9
        spread *= np.sqrt((some / spread).var(axis=0).sum()) + 1e-9
        # On principal components each weight's curvature is easy to guess, so few steps are needed.
        left, lengths, basis = np.linalg.svd((some - self._centre) / spread, full_matrices=False)
        self._features, self._basis = left * lengths, basis / spread

    def __call__(self, rows: Mask | None = None) -> Detail:
        """Log odds beyond those of the labels' frequencies, learnt from `rows`."""
        used = slice(None) if rows is None else rows[self._some]
        prior = normalised(self._shares[used].sum(axis=0) + 1)
        best = logistic_regression(
            self._features[used],
            self._shares[used],
            precisions=(1 / STRENGTH, 1.0),
            curvature=prior * (1 - prior),
            rounds=_ITERATIONS,
            offset=np.log(prior),
        )
        weights = (best[:-1].T @ self._basis).round(4)
        return Detail(weights=weights.tolist(), bias=(best[-1] - weights @ self._centre).tolist())

    def held_out(self, rows: Mask) -> Floats:
        """The log odds of `rows`, learnt from all the others."""
        detail = self(~rows)
        return np.asarray(self._embeddings[rows] @ np.transpose(detail.weights) + detail.bias)
