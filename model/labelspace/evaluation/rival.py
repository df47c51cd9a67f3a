"""The plain classifier that a space is set beside: logistic regression on the same inputs."""

import numpy as np

from labelspace.arrays import Floats, Indices, normalised, softmax
from labelspace.labels.scoring import balanced_choice, macro_f1
from labelspace.regression.linear import logistic_regression

MOST_CELLS = 6_000_000  # rows times features, which bounds its time to a few seconds
_STRENGTH = 2.0  # scikit-learn's C, on features of unit length


def plain_macro_f1(features: Floats, shares: Floats, folds: Indices) -> float:
    """Each fold is predicted from the other rows, and scored as a space is, by `balanced_choice`.

    A row of fold -1 is only learnt from.
    """
    features = features - features.mean(axis=0)
    features /= np.sqrt(np.square(features).sum(axis=1).mean()) + 1e-12
    prior = normalised(shares.sum(axis=0) + 1)
    probabilities, held = np.zeros_like(shares), folds >= 0
    for out in (folds == fold for fold in np.unique(folds[held])):
        mass = shares[~out].sum(axis=0) + 1
        weights = logistic_regression(
            features[~out].astype(np.float32),
            shares[~out],
            precisions=(1 / _STRENGTH, 1e-3),
            curvature=normalised(mass),
            rounds=30,
            biases=np.log(mass / mass.mean()),
        )
        probabilities[out] = softmax(features[out] @ weights[:-1] + weights[-1])
    return macro_f1(balanced_choice(probabilities[held], prior), shares[held])
