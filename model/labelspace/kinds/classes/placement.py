"""Placing labels on frozen axes, as Gaussians."""

import numpy as np

from labelspace.arrays import Floats
from labelspace.kinds.classes.detail import MOST_LABELS, DetailFitter
from labelspace.kinds.classes.priors import MeanPrior
from labelspace.kinds.classes.readout import calibrated, fit_readout
from labelspace.kinds.gaussians import MIN_SD, Gaussians
from labelspace.labels.records import Label, Layer, Readout, changed
from labelspace.labels.sides import Sampled, Side
from labelspace.labels.targets import Targets
from labelspace.regression.folds import example_folds

_ENOUGH = 4000  # held-out rows, to calibrate and score with
_READOUT_CELLS = 600_000  # rows times labels that a readout is fitted on, at most
_DETAIL_GAIN = 1.0  # nats, over all held-out rows: what detail must add to be kept


def place(side: Side, mean_prior: MeanPrior | None = None, *, embedded: bool = False) -> Layer:
    """A layer from examples. Folds calibrate and score it. If the examples are `embedded` by a
    backbone, they also say whether it needs detail from the embeddings."""
    targets, points, embeddings = side.targets, side.samples.points, side.samples.values
    fitter = None
    if embedded and embeddings is not None and len(targets.names) <= MOST_LABELS:
        fitter = DetailFitter(embeddings, targets.shares())
    # Detail is a linear correction already, and a second one on the axes would only add noise.
    fit = estimate_gaussians if fitter else fit_layer
    parts, held = np.zeros((2, len(side), len(targets.names))), np.zeros(len(side), dtype=bool)
    for out in example_folds(side):
        if held.sum() < _ENOUGH:
            without = Gaussians(fit(targets.take(~out), points[~out], mean_prior))
            parts[0, out] = without.by_axes(points[out])
            parts[1, out] = fitter.held_out(out) if fitter else 0
            held |= out
    layer, shares = fit(targets, points, mean_prior), targets.take(held).shares()
    alone = calibrated(layer, parts[:1, held], shares)[0]
    if fitter is None or alone.scores is None:
        return alone
    layer = changed(layer, readout=Readout(detail=fitter()))
    both = calibrated(layer, parts[:, held], shares)[0]
    assert both.scores
    gain = (alone.scores.log_loss - both.scores.log_loss) * both.scores.rows
    return both if gain >= _DETAIL_GAIN else alone


def estimate_gaussians(
    targets: Targets,
    points: Floats,
    mean_prior: MeanPrior | None = None,
    weights: Floats | None = None,
) -> Layer:
    """Weighted moments, (rows, labels) `weights`; few rows lean on what all labels share."""
    axes, weights = points.shape[1], targets.shares() if weights is None else weights
    mass = weights.sum(axis=0)[:, None]  # (labels, 1)
    # A label without rows sits at the origin, the mean of the space.
    means = weights.T @ points / np.maximum(mass, 1e-9)
    scatter = (points * weights.sum(axis=1)[:, None]).T @ points - (means * mass).T @ means
    expected, trust = (mean_prior.spread, 10.0 * axes) if mean_prior else (np.eye(axes), 0.1)
    pooled = (scatter + trust * expected) / (max(mass.sum() - len(means), 0) + trust)
    pooled += MIN_SD**2 * np.eye(axes)
    own = np.maximum(weights.T @ points**2 - mass * means**2, 0)
    # A spread of its own on each axis costs a label more rows the more axes there are.
    borrowed = 10.0 * axes
    sds = np.sqrt((own + borrowed * pooled.diagonal()) / (np.maximum(mass - 1, 0) + borrowed))
    scale = np.sqrt(pooled.diagonal())
    if mean_prior:
        means = mean_prior.shrink(means, mass[:, 0])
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


def fit_layer(targets: Targets, points: Floats, mean_prior: MeanPrior | None = None) -> Layer:
    """Gaussians and readout. Rows that look mislabelled are discounted, and both fitted again."""
    shares = targets.shares()
    stride = -(-shares.size // _READOUT_CELLS)
    weights = shares
    for _ in range(3):
        layer = estimate_gaussians(targets, points, mean_prior, weights)
        gaussians, some = Gaussians(layer), points[::stride]
        readout = fit_readout(gaussians.log_density(some), some, shares[::stride], gaussians.prior)
        layer = changed(layer, readout=readout)
        if not 0.003 < readout.floor < 0.5 or points.shape[1] > 4:
            break  # on many axes the labels overlap, and a stray row is no sign of a mistake
        probabilities = Gaussians(layer).probabilities(Sampled(points, points * 0))
        weights = shares * np.clip(1 - readout.floor * gaussians.prior / probabilities, 1e-6, 1)
    return layer
