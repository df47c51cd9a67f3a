"""Scores of label probabilities against known labels."""

from dataclasses import dataclass

import numpy as np

from labelspace.arrays import Floats, Indices, Mask
from labelspace.labels.records import Layer, Scores, changed

_TOLERANCE = 0.2  # of the classes' loss or gain, whichever is less: what fewer axes may lose


@dataclass(frozen=True)
class Predicted:
    """One layer's label probabilities for some `rows`, each from a fit without its fold."""

    rows: Indices
    folds: Indices
    probabilities: Floats

    def take(self, rows: Mask) -> "Predicted":
        return Predicted(self.rows[rows], self.folds[rows], self.probabilities[rows])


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


def nearly_as_good(loss: float, class_loss: float, base_loss: float) -> bool:
    """Whether fewer axes explain left-out labels about as well as any number of them do."""
    return loss <= class_loss + _TOLERANCE * max(0, min(class_loss, base_loss - class_loss))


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


def scored(layer: Layer, probabilities: Floats, shares: Floats, prior: Floats) -> Layer:
    """`layer`, with the scores of these `probabilities` for held-out rows, if there are any."""
    if not len(shares):
        return layer
    f1 = label_f1(balanced_choice(probabilities, prior), shares)
    layer = layer.with_labels(f1=[None if np.isnan(value) else float(value) for value in f1])
    return changed(layer, scores=score(probabilities, shares, prior))
