"""Placing labels on frozen axes: Gaussians from labelled points, and a calibrated readout."""

from collections.abc import Callable
from functools import partial

import numpy as np

from labelspace.space.labels.embedding_readout import MOST_LABELS, DetailFitter, weigh
from labelspace.space.labels.gaussians import Embeddings, Gaussians, lead, softmax
from labelspace.space.labels.priors import Precedent
from labelspace.space.labels.scoring import balanced_choice, label_f1, score
from labelspace.space.labels.targets import Floats, Mask, Targets
from labelspace.space.lazy_scipy import minimize
from labelspace.space.manifest import Label, Layer, Readout

MIN_SD = 0.02  # axes have a standard deviation of 1
UNCLEAR = 0.03  # the share of held-out rows that may be taken to fit no label
_FOLDS = 5
_READOUT_CELLS = 600_000  # rows times labels that a readout is fitted on, at most
_WEIGHT_PRECISION = 30.0  # keeps the readout at the Gaussians until many rows say otherwise
_BIAS_PRECISION = 10.0
_DETAIL_GAIN = 1.0  # nats, over all held-out rows: what detail must add to be kept


def place(
    targets: Targets,
    points: Floats,
    *,
    held_out: tuple[Targets, Floats] | None = None,
    precedent: Precedent | None = None,
    embeddings: Embeddings = None,
) -> Layer:
    """A layer from labelled `points` (rows, axes).

    It is calibrated and scored on `held_out`, or else by cross-validation. That also decides
    how much detail to take from the rows' `embeddings`, if any.
    """
    if held_out is not None and len(held_out[1]):
        layer = _fit(targets, points, precedent)
        return calibrated(layer, Gaussians(layer).evidence(held_out[1]), held_out[0].shares())
    fitter = None
    if embeddings is not None and len(targets.names) <= MOST_LABELS:
        fitter = DetailFitter(embeddings, targets.shares())
    # Detail is a linear correction already, and a second one on the axes would only add noise.
    fit = partial(_bare if fitter else _fit, precedent=precedent)
    layer = fit(targets, points)
    shares, parts = _cross_validate(targets, points, fit, fitter.held_out if fitter else None)
    alone = calibrated(layer, parts[0], shares)
    if fitter is None or alone.scores is None:
        return alone
    weights = weigh(parts, shares, Gaussians(layer).prior)
    detail = fitter().model_copy(update={"scale": float(weights[1])})
    readout = Readout(sharpness=weights[0], detail=detail)
    both = calibrated(
        layer.model_copy(update={"readout": readout}), np.tensordot(weights, parts, 1), shares
    )
    return _better(alone, both)


def place_with_odds(targets: Targets, points: Floats, weights: Floats, bias: Floats) -> Layer:
    """A layer whose own classifier's log odds are `points @ weights.T + bias`.

    Its Gaussians also read the axes that other taxonomies brought. Cross-validation weighs the two.
    """
    fit = partial(_bare, precedent=None)
    layer = fit(targets, points)
    prior = Gaussians(layer).prior
    bias = bias - np.log(prior)
    shares, parts = _cross_validate(
        targets, points, fit, lambda out: points[out] @ weights.T + bias
    )
    say = weigh(parts, shares, prior) if len(shares) else np.array([0.1, 1.0])
    readout = Readout(
        sharpness=say[0], weights=(say[1] * weights).tolist(), bias=(say[1] * bias).tolist()
    )
    layer = layer.model_copy(update={"readout": readout})
    return calibrated(layer, np.tensordot(say, parts, 1), shares)


def _better(alone: Layer, both: Layer) -> Layer:
    """`both` if its detail earns its place. Without a sample it is then as sure as `alone`."""
    detail = both.readout.detail
    if not (detail and alone.scores and both.scores):
        return alone
    if (alone.scores.log_loss - both.scores.log_loss) * both.scores.rows < _DETAIL_GAIN:
        return alone
    detail = detail.model_copy(update={"absent": alone.readout.sharpness / both.readout.sharpness})
    return both.model_copy(update={"readout": both.readout.model_copy(update={"detail": detail})})


def calibrated(layer: Layer, evidence: Floats, shares: Floats) -> Layer:
    """`layer`, with its readout tuned to, and scored on, its `evidence` for held-out rows."""
    if not len(shares):
        return layer
    prior = Gaussians(layer).prior
    tuned = fit_readout(evidence, np.empty((len(shares), 0)), shares, prior)
    old, scale = layer.readout, tuned.sharpness
    evidence = scale * evidence + np.array(tuned.bias)
    readout = Readout(
        sharpness=scale * old.sharpness,
        weights=old.weights and (scale * np.array(old.weights)).tolist(),
        bias=(scale * np.array(old.bias or 0.0) + np.array(tuned.bias)).tolist(),
        floor=tuned.floor,
        detail=old.detail and old.detail.model_copy(update={"scale": scale * old.detail.scale}),
        least_lead=float(np.quantile(lead(evidence), UNCLEAR)) if len(prior) > 2 else None,
    )
    probabilities = (1 - tuned.floor) * softmax(evidence + np.log(prior)) + tuned.floor * prior
    return scored(layer.model_copy(update={"readout": readout}), probabilities, shares)


def scored(layer: Layer, probabilities: Floats, shares: Floats) -> Layer:
    """`layer`, with the scores of these `probabilities` for held-out rows."""
    prior = Gaussians(layer).prior
    f1 = label_f1(balanced_choice(probabilities, prior), shares)
    labels = [
        label.model_copy(update={"f1": None if np.isnan(value) else float(value)})
        for label, value in zip(layer.labels, f1, strict=True)
    ]
    scores = score(probabilities, shares, prior)
    return layer.model_copy(update={"labels": labels, "scores": scores})


def within_covariance(layers: list[Layer]) -> Floats:
    """The usual covariance of a label, over some layers of one attribute."""
    total = [
        np.einsum("l,li,lj->ij", each.prior, each.sds, each.sds) * each.correlation
        for each in map(Gaussians, layers)
    ]
    return np.asarray(np.mean(total, axis=0))


def estimate_gaussians(
    targets: Targets, points: Floats, weights: Floats, precedent: Precedent | None
) -> Layer:
    """Weighted moments, (rows, labels) `weights`; few rows lean on what all labels share."""
    axes = points.shape[1]
    mass = weights.sum(axis=0)[:, None]  # (labels, 1)
    # A label without rows sits at the origin, the mean of the space.
    means = weights.T @ points / np.maximum(mass, 1e-9)
    scatter = (points * weights.sum(axis=1)[:, None]).T @ points - (means * mass).T @ means
    expected, trust = (precedent.spread, 10.0 * axes) if precedent else (np.eye(axes), 0.1)
    pooled = (scatter + trust * expected) / (max(mass.sum() - len(means), 0) + trust)
    pooled += MIN_SD**2 * np.eye(axes)
    own = np.maximum(weights.T @ points**2 - mass * means**2, 0)
    # A spread of its own on each axis costs a label more rows the more axes there are.
    borrowed = 10.0 * axes
    sds = np.sqrt((own + borrowed * pooled.diagonal()) / (np.maximum(mass - 1, 0) + borrowed))
    scale = np.sqrt(pooled.diagonal())
    if precedent:
        means = precedent.shrink(means, mass[:, 0])
    return Layer(
        attribute=targets.attribute,
        labels=[
            Label(name=name, mean=mean.tolist(), sd=np.maximum(sd, MIN_SD).tolist(), count=count)
            for name, mean, sd, count in zip(
                targets.names, means, sds, targets.counts().tolist(), strict=True
            )
        ],
        correlation=(pooled / np.outer(scale, scale)).tolist(),
    )


def _bare(targets: Targets, points: Floats, precedent: Precedent | None) -> Layer:
    return estimate_gaussians(targets, points, targets.shares(), precedent)


def _fit(targets: Targets, points: Floats, precedent: Precedent | None) -> Layer:
    """Gaussians and readout. Rows that look mislabelled are discounted, and both fitted again."""
    shares = targets.shares()
    stride = -(-shares.size // _READOUT_CELLS)
    weights = shares
    for _ in range(3):
        layer = estimate_gaussians(targets, points, weights, precedent)
        gaussians, some = Gaussians(layer), points[::stride]
        readout = fit_readout(gaussians.log_density(some), some, shares[::stride], gaussians.prior)
        layer = layer.model_copy(update={"readout": readout})
        if not 0.003 < readout.floor < 0.5 or points.shape[1] > 4:
            break  # on many axes the labels overlap, and a stray row is no sign of a mistake
        stray = readout.floor * gaussians.prior / Gaussians(layer).probabilities(points)
        weights = shares * np.clip(1 - stray, 1e-6, 1)
    return layer


def _cross_validate(
    targets: Targets,
    points: Floats,
    fit: Callable[[Targets, Floats], Layer],
    second: Callable[[Mask], Floats] | None,
) -> tuple[Floats, Floats]:
    """Shares and out-of-fold evidence of the rows whose label has another row to learn from.

    The evidence is (parts, rows, labels): that of the axes, then any that `second` gives.
    """
    first = targets.codes[:, 0]
    order = np.lexsort((np.random.default_rng(0).random(len(first)), first))
    folds = np.empty(len(first), dtype=int)
    folds[order] = np.arange(len(first)) % _FOLDS
    usable = targets.counts()[first] > 1
    evidence = np.zeros((2 if second else 1, len(first), len(targets.names)))
    done = np.zeros(len(first), dtype=bool)
    for fold in range(_FOLDS):
        out = (folds == fold) & usable
        if out.any() and done.sum() < 4000:  # enough to calibrate and score with
            layer = fit(targets.take(~out), points[~out])
            evidence[0, out] = Gaussians(layer).evidence(points[out])
            if second:
                evidence[1, out] = second(out)
            done |= out
    return targets.take(done).shares(), evidence[:, done]


def fit_readout(evidence: Floats, points: Floats, shares: Floats, prior: Floats) -> Readout:
    """Maximise the label likelihood under weak priors, by L-BFGS."""
    rows, labels = evidence.shape
    evidence = np.maximum(evidence - evidence.max(axis=1, keepdims=True), -1e4)
    features = np.column_stack([points, np.ones(rows)])
    precision = np.append(np.full(points.shape[1], _WEIGHT_PRECISION), _BIAS_PRECISION)
    # Scaling a label's parameters by their rough curvature lets rare labels converge too.
    unit = 1 / np.sqrt(rows * prior[:, None] + precision)
    row, label = np.nonzero(shares)
    share = shares[row, label]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        log_sharpness, log_floor = parameters[:2] / (np.sqrt(rows), 10)
        sharpness, floor = np.exp(log_sharpness), np.exp(log_floor - 5)
        linear = parameters[2:].reshape(labels, -1) * unit
        sharp = softmax(sharpness * evidence + features @ linear.T + np.log(prior))
        kept = (1 - floor) * sharp[row, label]
        likelihood = kept + floor * prior[label]
        credit = share * kept / likelihood
        slope = sharp * np.bincount(row, credit, rows)[:, None]  # by each logit
        slope[row, label] -= credit
        by_floor = -(share * floor * (prior[label] - sharp[row, label]) / likelihood).sum()
        by_sharpness = sharpness * (slope * evidence).sum() + log_sharpness
        by_linear = (slope.T @ features + precision * linear) * unit
        value = -(share * np.log(likelihood)).sum()
        value += 0.5 * (log_sharpness**2 + (precision * linear**2).sum())
        gradient = [by_sharpness / np.sqrt(rows), by_floor / 10, *by_linear.ravel()]
        return float(value), np.array(gradient)

    start = np.zeros(2 + unit.size)
    bounds = [(-6 * np.sqrt(rows), 4 * np.sqrt(rows)), (-40, 44)] + [(None, None)] * unit.size
    best = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}
    ).x
    linear = best[2:].reshape(labels, -1) * unit
    return Readout(
        sharpness=float(np.exp(best[0] / np.sqrt(rows))),
        weights=linear[:, :-1].tolist(),
        bias=linear[:, -1].tolist(),
        floor=float(np.exp(best[1] / 10 - 5)),
    )
