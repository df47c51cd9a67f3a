"""The plain classifier that a space is set beside: logistic regression on the same inputs."""

import numpy as np
import scipy

from labelspace.arrays import Floats, Indices, softmax
from labelspace.labels.scoring import balanced_choice, macro_f1

MOST_CELLS = 6_000_000  # rows times features, which bounds its time to a few seconds
_STRENGTH = 2.0  # scikit-learn's C, on features of unit length


def plain_macro_f1(features: Floats, shares: Floats, folds: Indices) -> float:
    """Each fold is predicted from the other rows, and scored as a space is, by `balanced_choice`.

    A row of fold -1 is only learnt from.
    """
    features = features - features.mean(axis=0)
    features /= np.sqrt(np.square(features).sum(axis=1).mean()) + 1e-12
    prior = (shares.sum(axis=0) + 1) / (shares.sum(axis=0) + 1).sum()
    probabilities, held = np.zeros_like(shares), folds >= 0
    for out in (folds == fold for fold in np.unique(folds[held])):
        weights = logistic_regression(features[~out], shares[~out])
        probabilities[out] = softmax(features[out] @ weights[:-1] + weights[-1])
    return macro_f1(balanced_choice(probabilities[held], prior), shares[held])


def logistic_regression(features: Floats, shares: Floats) -> Floats:
    """(features + 1, labels), the biases last. scikit-learn's takes no shares of labels, and
    longer to import than a small fit takes."""
    features = np.column_stack([features, np.ones(len(features))]).astype(np.float32)
    mass = shares.sum(axis=0) + 1
    precision = np.append(np.full(features.shape[1] - 1, 1 / _STRENGTH), 1e-3)[:, None]
    unit = 1 / np.sqrt(np.outer(np.square(features).sum(axis=0), mass / mass.sum()) + precision)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(unit.shape) * unit
        logs = scipy.special.log_softmax(features @ weights.astype(np.float32), axis=1)
        slope = features.T @ (np.exp(logs) - shares).astype(np.float32) + precision * weights
        return (precision * weights**2).sum() / 2 - (shares * logs).sum(), (slope * unit).ravel()

    start = np.zeros(unit.shape)
    start[-1] = np.log(mass / mass.mean()) / unit[-1]
    options = {"maxiter": 30, "ftol": 1e-4}
    best = scipy.optimize.minimize(
        loss, start.ravel(), jac=True, method="L-BFGS-B", options=options
    ).x
    return np.asarray(best.reshape(unit.shape) * unit)
