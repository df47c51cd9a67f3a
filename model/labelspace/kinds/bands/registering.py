"""A new taxonomy's bands on an axis that is fitted already."""

from dataclasses import replace

import numpy as np

from labelspace.arrays import Floats, Indices
from labelspace.kinds.bands.alignment import Banded
from labelspace.kinds.bands.cuts import Cuts, Graded, fit_cuts
from labelspace.kinds.bands.layer import BandLayer
from labelspace.kinds.bands.ordering import (
    correlation,
    is_certain,
    named_order,
    row_scores,
)
from labelspace.kinds.bands.placing import band_layer
from labelspace.kinds.bands.populations import Offset, expected_offset
from labelspace.kinds.bands.units import BandUnits
from labelspace.labels.hints import Hints
from labelspace.labels.names import scale
from labelspace.labels.records import Layer
from labelspace.labels.scoring import nearly_as_good
from labelspace.labels.sides import Sampled, Side
from labelspace.labels.targets import Targets
from labelspace.regression.folds import example_folds

_DRAWS = 2000


def as_bands(side: Side, layer: Layer, known: list[Side], hints: Hints) -> Banded | None:
    """None if the labels are not bands of this axis. `layer` holds their Gaussians."""
    targets, mean = side.targets, side.samples.points[:, 0]
    order = np.argsort([label.mean[0] for label in layer.labels], kind="stable")
    named = named_order(targets, order, mean, use_names=hints.use_names)
    if named is not None:
        falls = correlation(row_scores(targets, named), mean) * len(mean) ** 0.5 < -2
        # Ranges give the axis its units, so they cannot run against it.
        if falls and (targets.declared.ranges or scale(targets.names)):
            return None
        order = named[::-1] if falls else named
    cuts, scores = _cuts(side, order), layer.scores
    if not is_certain(targets, named=named is not None):
        # The cuts were fitted on these same rows, which flatters them by a nat each.
        loss = cuts.losses[0] + len(order) / len(mean)
        if not (scores and targets.counts().all()):
            return None
        if not nearly_as_good(loss, scores.log_loss, scores.base_log_loss):
            return None
    offset, others = Offset(), [each for each in known if each.scaled is not None]
    if others and side.scaled is not None:
        every = side, *others
        mean = np.concatenate([each.samples.points[:, 0] for each in every])
        sd = np.concatenate([each.samples.sd[:, 0] for each in every])
        own, scaled = np.arange(len(mean)) < len(side), np.concatenate([e.scaled for e in every])
        offset = expected_offset(own, mean[~own].mean(), mean, sd, scaled, np.random.default_rng(0))
    return Banded(side, order, named is not None, cuts.cuts[0], cuts.covariances[0], offset)


def held_out(banded: Banded) -> Floats:
    """Each example's probabilities, under the cuts that the other folds give."""
    side = banded.side
    probabilities = np.tile(side.targets.prior, (len(side), 1))
    for out in example_folds(side):
        rest = side.take(~out)
        layer = band_layer(replace(banded, side=rest), _cuts(rest, banded.order).cuts[0], 0, None)
        probabilities[out] = BandLayer(layer).probabilities(side.samples.take(out))
    return probabilities


def _cuts(side: Side, order: Indices) -> Cuts:
    mean, sd = side.samples.points[:, 0], side.samples.sd[:, 0]
    return fit_cuts([Graded.of(side.targets, order)], mean, sd**2, terms=0)


def by_ranges(targets: Targets, units: BandUnits, typical_sd: float) -> Layer:
    """On an axis that has units, ranges say where the bands lie."""
    order = np.array(targets.declared.ranking(targets.names))
    ranges = [targets.declared.bounds(targets.names[at]) for at in order]
    cuts, rng = units.place(np.array([low for low, _ in ranges[1:]])), np.random.default_rng(0)
    sd = np.full((_DRAWS, 1), min(typical_sd, 0.99))
    points, noise = rng.standard_normal((2, _DRAWS, 1)) * [np.sqrt(1 - sd**2), sd]
    drawn = replace(targets, codes=order[np.searchsorted(cuts, points + noise)])
    side = Side(drawn, Sampled(points, sd), np.arange(_DRAWS, dtype=np.uint64))
    banded = Banded(side, order, True, cuts, np.eye(len(cuts)), Offset())
    layer = band_layer(banded, cuts, 0, ranges)
    # The draws give each label's share of the axis, but they are no examples.
    return layer.with_labels(count=[0] * len(order), frequency=drawn.prior.tolist())
