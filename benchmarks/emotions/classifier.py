"""The one classifier that every arm trains: logistic regression on the backbone's embeddings."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from labelspace.arrays import softmax
from labelspace.labels.scoring import macro_f1

PENALTIES = (1.0, 0.125)  # 1 / C
TILTS = (
    0.0,
    0.25,
    0.5,
    0.75,
    1.0,
)  # how far the decision moves from the observed prior to an even one
_STRETCH = 20.0  # embeddings have length 1; this only conditions the optimiser


@dataclass(frozen=True)
class Classifier:
    weights: np.ndarray
    centre: np.ndarray
    prior: np.ndarray
    tilt: float = 0.0

    def probabilities(self, embeddings: np.ndarray) -> np.ndarray:
        logits = _STRETCH * (embeddings - self.centre) @ self.weights[:-1] + self.weights[-1]
        return softmax(logits.astype(float))

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        return tilted(self.probabilities(embeddings), self.prior, self.tilt)


def tilted(probabilities: np.ndarray, prior: np.ndarray, tilt: float) -> np.ndarray:
    return (probabilities / prior**tilt).argmax(axis=1)


def best_tilt(
    probabilities: np.ndarray, prior: np.ndarray, shares: np.ndarray
) -> tuple[float, float]:
    """The best macro-F1 on dev rows, and the tilt that gives it."""
    return max((macro_f1(tilted(probabilities, prior, tilt), shares), tilt) for tilt in TILTS)


def train(embeddings: np.ndarray, mass: np.ndarray, penalty: float) -> Classifier:
    """`mass` (rows, labels) holds each row's label probabilities times its weight.

    scikit-learn would need a copy of every row for every label to take such targets.
    """
    mass, total = mass.astype(np.float32), mass.sum()
    centre, row_mass = embeddings.mean(axis=0), mass.sum(axis=1, keepdims=True)
    features = np.column_stack([_STRETCH * (embeddings - centre), np.ones(len(mass), np.float32)])
    ridge = np.append(np.full(len(centre), penalty * _STRETCH**2), 1e-3)[:, None]
    prior = (mass.sum(axis=0) + 1) / (total + mass.shape[1])
    unit = 1 / np.sqrt(total * prior + ridge)  # each weight's rough curvature

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(unit.shape) * unit
        logits = features @ weights.astype(np.float32)
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(logits)
        totals = odds.sum(axis=1, keepdims=True)
        value = (mass * (np.log(totals) - logits)).sum(dtype=float) + (ridge * weights**2).sum() / 2
        gradient = features.T @ (odds * (row_mass / totals) - mass) + ridge * weights
        return value, (gradient * unit).ravel()

    start = np.zeros(unit.shape)
    start[-1] = np.log(prior) / unit[-1]
    options = {"maxiter": 50, "ftol": 1e-5}
    best = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
    return Classifier(best.reshape(unit.shape) * unit, centre, prior)


def tuned(
    embeddings: np.ndarray, masses: Iterable[np.ndarray], dev: np.ndarray, dev_shares: np.ndarray
) -> tuple[Classifier, float]:
    """The best on dev over `masses`, `PENALTIES` and `TILTS`, and its macro-F1 there."""
    tried = []
    for mass in masses:
        used = mass.any(axis=1)
        for penalty in PENALTIES:
            model = train(embeddings[used], mass[used], penalty)
            score, tilt = best_tilt(model.probabilities(dev), model.prior, dev_shares)
            tried.append((Classifier(model.weights, model.centre, model.prior, tilt), score))
    return max(tried, key=lambda each: each[1])
