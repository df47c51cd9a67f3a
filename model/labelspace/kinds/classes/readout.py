"""From the log odds that a layer's parts give to probabilities that hold."""

import numpy as np
import scipy

from labelspace.arrays import Floats, softmax
from labelspace.kinds.gaussians import Gaussians, lead
from labelspace.labels.records import Layer, Readout, changed
from labelspace.labels.scoring import scored

_UNCLEAR = 0.03  # the share of held-out rows that may be taken to fit no label
_WEIGHT_PRECISION = 30.0  # keeps the readout at the Gaussians until many rows say otherwise
_BIAS_PRECISION = 10.0


def calibrated(layer: Layer, parts: Floats, shares: Floats) -> tuple[Layer, Floats]:
    """`layer`, tuned to and scored on held-out rows, and those rows' probabilities.

    `parts` (1 or 2, rows, labels) are their log odds by the axes, and by any detail. Each half of
    the rows is scored under the weights that the other half gives.
    """
    if not len(shares):
        return layer, shares
    prior, probabilities = Gaussians(layer).prior, np.empty_like(shares)
    odd = np.arange(len(shares)) % 2 == 1
    for half in (odd, ~odd):
        weights, floor = _weigh(parts[:, ~half], shares[~half], prior)
        sharp = softmax(np.tensordot(weights, parts[:, half], 1) + np.log(prior))
        probabilities[half] = (1 - floor) * sharp + floor * prior
    (weights, floor), old = _weigh(parts, shares, prior), layer.readout
    detail, leads = old.detail, lead(np.tensordot(weights, parts, 1))
    if detail:
        absent = _weigh(parts[:1], shares, prior)[0][0] / weights[0]
        detail = changed(detail, scale=weights[1] * detail.scale, absent=absent)
    readout = Readout(
        sharpness=weights[0] * old.sharpness,
        weights=old.weights and (weights[0] * np.array(old.weights)).tolist(),
        bias=old.bias and (weights[0] * np.array(old.bias)).tolist(),
        floor=floor,
        detail=detail,
        least_lead=float(np.quantile(leads, _UNCLEAR)) if len(prior) > 2 else None,
    )
    layer = changed(layer, readout=readout)
    return scored(layer, probabilities, shares, prior), probabilities


def _label_loss(
    logits: Floats, floor: float, shares: Floats, prior: Floats
) -> tuple[float, Floats, float]:
    """The log loss, if a share `floor` of labels is random. With its slopes by each logit and by
    the logarithm of the floor."""
    row, label = np.nonzero(shares > 0)
    share, sharp = shares[row, label], softmax(logits + np.log(prior))
    kept = (1 - floor) * sharp[row, label]
    likelihood = kept + floor * prior[label]
    credit = share * kept / likelihood
    slope = sharp * np.bincount(row, credit, len(shares))[:, None]
    slope[row, label] -= credit
    by_floor = -(share * floor * (prior[label] - sharp[row, label]) / likelihood).sum()
    return -float(share @ np.log(likelihood)), slope, by_floor


def _weigh(parts: Floats, shares: Floats, prior: Floats) -> tuple[Floats, float]:
    """The parts' weights, and the share of labels taken to be random, that best predict `shares`.

    Before any row is seen, the weights are about even and sum to 1.
    """
    parts = np.maximum(parts - parts.max(axis=2, keepdims=True), -1e4)
    usual = np.append(np.full(len(parts), -np.log(len(parts))), -5)

    def loss(logs: Floats) -> tuple[float, Floats]:
        weights, stray = np.exp(logs[:-1]), (logs - usual)[:-1]
        logits, floor = np.tensordot(weights, parts, 1), np.exp(logs[-1])
        value, slope, by_floor = _label_loss(logits, floor, shares, prior)
        by_weights = weights * np.tensordot(parts, slope, 2) + stray
        return stray @ stray / 2 + value, np.append(by_weights, by_floor)

    bounds = [(-7, 4)] * len(parts) + [(-9, -0.6)]
    best = scipy.optimize.minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.exp(best[:-1]), float(np.exp(best[-1]))


def fit_readout(evidence: Floats, points: Floats, shares: Floats, prior: Floats) -> Readout:
    """Maximise the label likelihood under weak priors, by L-BFGS."""
    rows, labels = evidence.shape
    evidence = np.maximum(evidence - evidence.max(axis=1, keepdims=True), -1e4)
    features = np.column_stack([points, np.ones(rows)])
    precision = np.append(np.full(points.shape[1], _WEIGHT_PRECISION), _BIAS_PRECISION)
    # Scaling a label's parameters by their rough curvature lets rare labels converge too.
    unit = 1 / np.sqrt(rows * prior[:, None] + precision)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        log_sharpness, log_floor = parameters[:2] / (np.sqrt(rows), 10)
        sharpness, floor = np.exp(log_sharpness), np.exp(log_floor - 5)
        linear = parameters[2:].reshape(labels, -1) * unit
        logits = sharpness * evidence + features @ linear.T
        value, slope, by_floor = _label_loss(logits, floor, shares, prior)
        by_sharpness = sharpness * (slope * evidence).sum() + log_sharpness
        by_linear = (slope.T @ features + precision * linear) * unit
        value += 0.5 * (log_sharpness**2 + (precision * linear**2).sum())
        gradient = [by_sharpness / np.sqrt(rows), by_floor / 10, *by_linear.ravel()]
        return float(value), np.array(gradient)

    start = np.zeros(2 + unit.size)
    bounds = [(-6 * np.sqrt(rows), 4 * np.sqrt(rows)), (-40, 44)] + [(None, None)] * unit.size
    best = scipy.optimize.minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}
    ).x
    linear = best[2:].reshape(labels, -1) * unit
    return Readout(
        sharpness=float(np.exp(best[0] / np.sqrt(rows))),
        weights=linear[:, :-1].tolist(),
        bias=linear[:, -1].tolist(),
        floor=float(np.exp(best[1] / 10 - 5)),
    )
