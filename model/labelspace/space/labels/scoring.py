"""Scores of label probabilities against known labels."""

import numpy as np

from labelspace.space.labels.targets import Floats, Indices
from labelspace.space.manifest import Scores


def label_f1(predicted: Indices, shares: Floats) -> Floats:
    """Each label's F1, NaN where it has no rows.

    A prediction is right if it is any of the row's labels; a wrong one misses each in part.
    """
    right = shares[np.arange(len(shares)), predicted] > 0
    labels = shares.shape[1]
    hits = np.bincount(predicted[right], minlength=labels)
    errors = np.bincount(predicted[~right], minlength=labels) + shares[~right].sum(axis=0)
    f1 = 2 * hits / np.maximum(2 * hits + errors, 1e-12)
    return np.where(shares.any(axis=0), f1, np.nan)


def macro_f1(predicted: Indices, shares: Floats) -> float:
    return float(np.nanmean(label_f1(predicted, shares)))


def balanced_choice(probabilities: Floats, prior: Floats) -> Indices:
    """The label to name for a macro score: halfway between the observed and a uniform prior.

    The observed prior hardly ever names a rare label; a uniform one names it far too often.
    """
    return np.asarray((probabilities / np.sqrt(prior)).argmax(axis=1))


def log_loss(probabilities: Floats, shares: Floats) -> float:
    return float(-(shares * np.log(np.maximum(probabilities, 1e-12))).sum() / len(shares))


def calibration_error(probabilities: Floats, shares: Floats, bins: int = 15) -> float:
    """Expected calibration error of the top label, over bins of equal width."""
    confidence = probabilities.max(axis=1)
    right = shares[np.arange(len(shares)), probabilities.argmax(axis=1)]
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, confidence - right)).sum() / len(shares))


def score(probabilities: Floats, shares: Floats, prior: Floats) -> Scores:
    return Scores(
        rows=len(shares),
        accuracy=float((shares[np.arange(len(shares)), probabilities.argmax(axis=1)] > 0).mean()),
        macro_f1=macro_f1(balanced_choice(probabilities, prior), shares),
        log_loss=log_loss(probabilities, shares),
        base_log_loss=log_loss(np.broadcast_to(prior, shares.shape), shares),
        calibration_error=calibration_error(probabilities, shares),
    )
