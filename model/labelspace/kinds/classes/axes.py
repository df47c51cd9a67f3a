"""Axes that are linear in the labels' log odds, or in a raw vector, and the layers on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelspace.arrays import Floats, Indices, in_parts, some_of_each
from labelspace.kinds.axes.orientation import between_labels, label_means, orient
from labelspace.kinds.base import Axes, Labelled
from labelspace.kinds.classes.placement import estimate_gaussians, fit_layer
from labelspace.kinds.gaussians import MIN_SD, Gaussians
from labelspace.labels.records import Attribute, Detail, UnusedAxis, changed
from labelspace.labels.sides import Sampled
from labelspace.labels.targets import strata
from labelspace.regression.classifier import Classifier

_MOST_COMPONENTS = 128  # among which the axes are sought
_SURVEYED = 20_000


@dataclass(frozen=True)
class Linear:
    centre: Floats
    matrix: Floats  # (inputs, axes)

    def __call__(self, inputs: Floats) -> Floats:
        points: Floats = (inputs - self.centre) @ self.matrix
        return points


def surveyed(rows: Labelled) -> Indices:
    """The rows on which the axes are chosen."""
    return some_of_each(strata(rows.layers), _SURVEYED, np.random.default_rng(0))


def principal_axes(centred: Floats, rows: Labelled) -> Floats:
    """The matrix from `centred` to uncorrelated unit axes, the most telling first."""
    variances, vectors = np.linalg.eigh(centred.T @ centred)
    kept = vectors[:, variances >= 1e-8 * variances[-1]][:, -_MOST_COMPONENTS:]
    return np.asarray(kept @ orient(centred @ kept, rows.layers, rows.probe, sharp=False))


def assembled(
    kind: str,
    rows: Labelled,
    classifier: Classifier,
    linear: Linear,
    unused: Sequence[UnusedAxis],
    *,
    straight: bool,
) -> Axes:
    """`linear` reads the scaled samples if `straight`, and otherwise the log odds. Each layer
    also has its own among those as detail, so that a label never depends on the axes alone."""
    points = linear(classifier.kernel.scaled(rows.values) if straight else classifier.logits)
    some = surveyed(rows)
    on_some = [each.take(some) for each in rows.layers]
    turn = rows.earlier.turn(points[some], on_some)
    linear, points = Linear(linear.centre, linear.matrix @ turn), points @ turn
    layers, owner = [], classifier.owners
    for at, each in enumerate(rows.layers):
        own = each.take(each.labelled), points[each.labelled]
        layer = fit_layer(*own) if straight else estimate_gaussians(*own)
        detail = Detail(column=int(owner[:, at].argmax()))
        layers.append(changed(layer, readout=changed(layer.readout, detail=detail)))
    means = np.concatenate([Gaussians(layer).means for layer in layers])

    def sampled(points: Floats, logits: Floats) -> Sampled:
        """The sd is how far the mean of a sample's label is expected to lie from it."""
        odds = np.exp(logits)
        chances = odds / (odds @ owner @ owner.T * len(layers))
        square = chances @ means**2 - 2 * points * (chances @ means) + points * points
        return Sampled(points, np.sqrt(square + MIN_SD**2), odds=logits)

    def formula(scaled: Floats, kernel: Floats) -> Sampled:
        logits = classifier(kernel)
        return sampled(linear(scaled if straight else logits), logits)

    sd = np.empty_like(points)
    for part in in_parts(len(points)):
        sd[part] = sampled(points[part], classifier.logits[part]).sd
    samples = Sampled(points, sd, odds=classifier.logits)
    between = between_labels(label_means(points[some], on_some)).diagonal()
    record = Attribute(
        name=layers[0].attribute,
        kind=kind,
        axes=points.shape[1],
        unused=list(unused),
        sd=np.sqrt(np.square(samples.sd).mean(axis=0)).tolist(),
        shares=(between / (between.sum() + 1e-12)).tolist(),
        period=rows.period,
    )
    kernel, landmarks = classifier.kernel, classifier.landmarks
    return Axes(record, layers, samples, kernel, landmarks, formula, straight=straight)
