"""Labels that lie on no line. Their axes sum up every taxonomy's log odds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from labelspace.arrays import Floats
from labelspace.kinds.axes.counting import AxisJudge, fewest_axes
from labelspace.kinds.axes.orientation import MOST_ROTATED, orient
from labelspace.kinds.base import Axes, Fold, Kind, Labelled, own_rows, predictions
from labelspace.kinds.classes.axes import Linear, assembled, principal_axes, surveyed
from labelspace.kinds.classes.readout import calibrated
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.records import Layer, UnusedAxis, changed
from labelspace.labels.scoring import Predicted, log_loss
from labelspace.labels.sides import Sampled
from labelspace.labels.targets import Targets
from labelspace.regression.classifier import Classifier

MOST_AUTO_AXES = 64
_UNUSED = 6  # axes that are reported
_MOST_STRAIGHT = 32  # numbers in a vector, for the axes to be tried as straight lines through it
_BENDING = 0.1  # of what samples say of the labels: the most that straight axes may lose
_COVERED, _COVERING = 0.9, 1.645


class Classes(Kind):
    name = "classes"

    def fit(
        self,
        rows: Labelled,
        classifier: Classifier,
        rng: np.random.Generator,
        like: Axes | None = None,
    ) -> Axes | None:
        """With all the axes that are allowed. `checked` keeps those that held-out rows need."""
        if like and like.straight:
            return self._straight(rows, classifier)
        bent = self._bent(rows, classifier, rows.most_axes or MOST_AUTO_AXES)
        if like or rows.embedded or rows.values.shape[1] > _MOST_STRAIGHT:
            return bent
        straight, some = self._straight(rows, classifier), surveyed(rows)
        count, layers = straight.record.axes, [each.take(some) for each in rows.layers]
        loss, base = np.mean([_losses(straight, rows, at) for at in range(len(layers))], axis=0)
        rival = float(np.mean([link.loss for link in classifier.links]))
        if loss > rival and (
            loss - rival > _BENDING * (base - rival)
            or count > self.count([_judge(bent.samples.points[some], layers)], bent.record.axes)
        ):
            return bent
        # The bent axes are those that it does without.
        both = np.hstack([straight.samples.points, bent.samples.points[:, count:]])[some]
        unused = straight.record.unused or _judge(both, layers).unused(list(range(count)), _UNUSED)
        return replace(straight, record=changed(straight.record, unused=unused))

    def checked(
        self, axes: Axes, rows: Labelled, classifier: Classifier, folds: Sequence[Fold]
    ) -> tuple[Axes, list[Predicted]]:
        """The folds say how many axes are kept, how sure each layer is, and how wide the sd."""
        if not axes.straight:
            judges = [_held_out_judge(fold) for fold in folds]
            count = self.count(judges, axes.record.axes)
            unused = judges[0].unused(list(range(count)), _UNUSED)
            axes = self._bent(rows, classifier, count, unused)
            folds = [_leading(fold, count) for fold in folds]
        layers, predicted, misses = [], [], []
        for at, layer in enumerate(axes.layers):
            parts, shares = [], []
            for fold in folds:
                opened, samples = Gaussians(fold.axes.layers[at]), own_rows(fold, at)
                found = opened.by_axes(samples.points), opened.by_detail(samples)
                parts.append([each for each in found if each is not None])
                shares.append(fold.layers[at].take(fold.layers[at].labelled).shares())
                miss = np.abs(shares[-1] @ opened.means - samples.points) / samples.sd
                misses.append(miss.flat)
            layer, probabilities = calibrated(layer, np.hstack(parts), np.vstack(shares))
            layers.append(layer)
            predicted.append(predictions(folds, at, probabilities))
        # A sample's 90% interval then holds its label's mean for 90% of the held-out rows.
        scale = max(np.quantile(np.concatenate(misses), _COVERED) / _COVERING, 0.1)
        return _widened(replace(axes, layers=layers), scale), predicted

    def count(self, judges: Sequence[AxisJudge], offered: int) -> int:
        return fewest_axes(judges, offered)

    def directions(self, inputs: Floats, rows: Labelled, odds: Floats, most: int) -> Linear:
        """The map from some `rows`' `inputs` to the axes. `odds` are their left-out log odds."""
        centre = inputs.mean(axis=0)
        return Linear(centre, principal_axes(inputs - centre, rows)[:, :most])

    def lines(
        self, inputs: Floats, rows: Labelled, odds: Floats, most: int
    ) -> tuple[Linear, list[UnusedAxis]]:
        """The same from raw vectors. Where labels form a grid, the axes follow its lines."""
        centred = inputs - (centre := inputs.mean(axis=0))
        white = principal_axes(centred, rows)
        matrix = white @ principal_axes(centred @ white, rows)[:, :most]
        judge = _judge(centred @ matrix, rows.layers)
        matrix = matrix[:, (kept := judge.leading(most))]
        if len(kept) <= MOST_ROTATED:
            matrix = matrix @ orient(centred @ matrix, rows.layers, rows.probe, sharp=True)
        return Linear(centre, matrix), judge.unused(kept, _UNUSED)

    def _bent(
        self, rows: Labelled, classifier: Classifier, most: int, unused: Sequence[UnusedAxis] = ()
    ) -> Axes:
        some = surveyed(rows)
        odds = classifier.levelled(classifier.logits[some])
        found = self.directions(odds, rows.take(some), odds, most)
        # Levelling is a projection, so the map then gives the same for odds that are not level.
        found = Linear(found.centre, classifier.levelled(found.matrix.T).T)
        return assembled(self.name, rows, classifier, found, unused, straight=False)

    def _straight(self, rows: Labelled, classifier: Classifier) -> Axes:
        some, most = surveyed(rows), rows.most_axes or MOST_AUTO_AXES
        scaled, odds = classifier.kernel.scaled(rows.values[some]), classifier.logits[some]
        found, unused = self.lines(scaled, rows.take(some), classifier.levelled(odds), most)
        return assembled(self.name, rows, classifier, found, unused, straight=True)


def _judge(points: Floats, layers: Sequence[Targets]) -> AxisJudge:
    return AxisJudge(points, layers, np.arange(len(points)), np.arange(len(points)))


def _held_out_judge(fold: Fold) -> AxisJudge:
    points = np.concatenate([fold.axes.samples.points, fold.samples.points])
    layers = [Targets.joined(pair) for pair in zip(fold.trained, fold.layers, strict=True)]
    trained, held = np.split(np.arange(len(points)), [len(fold.axes.samples)])
    return AxisJudge(points, layers, trained, held, fewest=0)


def _losses(axes: Axes, rows: Labelled, at: int) -> tuple[float, float]:
    """A layer's log loss by the axes alone, and that of its frequencies. Each number that was
    fitted on these same rows flatters it by a nat."""
    own, layer = rows.layers[at], Gaussians(axes.layers[at])
    shares, numbers = own.take(own.labelled).shares(), layer.means.size
    numbers += axes.record.axes * rows.values.shape[1] / len(rows.layers)
    on_axes = replace(axes.samples.take(own.labelled), odds=None)
    loss = log_loss(layer.probabilities(on_axes), shares)
    return loss + numbers / len(shares), -float(layer.prior @ np.log(layer.prior))


def _leading(fold: Fold, count: int) -> Fold:
    """`fold`, on its first axes only."""

    def cut(layer: Layer) -> Layer:
        means = [label.mean[:count] for label in layer.labels]
        sds = [label.sd[:count] for label in layer.labels]
        correlation = [row[:count] for row in (layer.correlation or [])[:count]]
        return changed(layer.with_labels(mean=means, sd=sds), correlation=correlation)

    points, sd = fold.samples.points[:, :count], fold.samples.sd[:, :count]
    axes = replace(fold.axes, layers=list(map(cut, fold.axes.layers)))
    return replace(fold, axes=axes, samples=replace(fold.samples, points=points, sd=sd))


def _widened(axes: Axes, scale: float) -> Axes:
    def formula(scaled: Floats, kernel: Floats) -> Sampled:
        found = axes.formula(scaled, kernel)
        return replace(found, sd=scale * found.sd)

    record = changed(axes.record, sd=[scale * each for each in axes.record.sd])
    samples = replace(axes.samples, sd=scale * axes.samples.sd)
    return replace(axes, record=record, samples=samples, formula=formula)
