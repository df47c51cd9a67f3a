"""What a backbone's embedding says about registered labels, beyond what the axes say.

The axes hold only the distinctions that the fitted taxonomies drew. A new one may draw others.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from labelspace.space.gaussians import softmax
from labelspace.space.manifest import Detail
from labelspace.space.targets import Floats

# Prior variances of a weight, for embeddings of length 1. Held-out rows choose among them.
STRENGTHS = (0.5, 2.0, 8.0)
MOST_LABELS = 200  # each adds an embedding's worth of numbers to the manifest
_ITERATIONS = 12


class DetailFitter:
    """Ridge logistic regression on `embeddings`, on top of the log `odds` that the axes give."""

    def __init__(self, odds: Floats, embeddings: Floats, shares: Floats) -> None:
        self._odds, self._shares = odds, shares
        self._centre = embeddings.mean(axis=0)
        centred = embeddings - self._centre
        # On principal components each weight's curvature is easy to guess, so few steps are needed.
        scatter, self._basis = np.linalg.eigh(centred.T @ centred)
        self._features = centred @ self._basis
        known = softmax(odds)
        self._curvature = np.outer(np.maximum(scatter, 0), (known * (1 - known)).mean(axis=0))

    def __call__(self, strength: float) -> Detail:
        unit = 1 / np.sqrt(self._curvature + 1 / strength)  # (width, labels)

        def loss(flat: Floats) -> tuple[float, Floats]:
            weights = flat.reshape(unit.shape) * unit
            logs = log_softmax(self._odds + self._features @ weights, axis=1)
            value = np.square(weights).sum() / (2 * strength) - (self._shares * logs).sum()
            slope = self._features.T @ (np.exp(logs) - self._shares) + weights / strength
            return float(value), (slope * unit).ravel()

        options = {"maxiter": _ITERATIONS, "ftol": 1e-4}
        best = minimize(loss, np.zeros(unit.size), jac=True, method="L-BFGS-B", options=options).x
        weights = (self._basis @ (best.reshape(unit.shape) * unit)).T.round(4)
        return Detail(weights=weights.tolist(), bias=(-weights @ self._centre).tolist())
