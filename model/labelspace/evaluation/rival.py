"""The plain classifier that a space is set beside: logistic regression on the same inputs."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from labelspace.space.scoring import balanced_choice, macro_f1
from labelspace.space.targets import Floats

MOST_CELLS = 6_000_000  # rows times features, which bounds its time to a few seconds


def plain_macro_f1(train: Floats, shares: Floats, held: Floats, held_shares: Floats) -> float:
    """Scored as a space is, by `balanced_choice`."""
    row, label = np.nonzero(shares)
    prior = (shares.sum(axis=0) + 1) / (shares.sum(axis=0) + 1).sum()
    probabilities = np.zeros_like(held_shares)
    centre = train.mean(axis=0)
    length = np.sqrt(np.square(train - centre).sum(axis=1).mean()) + 1e-12
    if len(set(label)) < 2:
        probabilities[:, label[:1]] = 1
    else:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(C=2.0, max_iter=60, tol=1e-3)
            model.fit((train[row] - centre) / length, label, shares[row, label])
        probabilities[:, model.classes_] = model.predict_proba((held - centre) / length)
    return macro_f1(balanced_choice(probabilities, prior), held_shares)
