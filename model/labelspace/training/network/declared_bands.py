"""Bands on a network's axis, where the user has declared the order of every taxonomy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from labelspace.arrays import Floats, Indices
from labelspace.kinds.bands.alignment import Banded
from labelspace.kinds.bands.cuts import Graded, fit_cuts
from labelspace.kinds.bands.placing import place_bands
from labelspace.kinds.bands.populations import Offset
from labelspace.kinds.bands.registering import held_out
from labelspace.labels.hints import Hints
from labelspace.labels.records import changed
from labelspace.labels.scoring import scored
from labelspace.labels.sides import Sampled, Side
from labelspace.labels.targets import Targets
from labelspace.training.trained import TrainedAxes
from labelspace.training.training_set import Material

_ENOUGH = 100  # held-out rows of a taxonomy; with fewer, its cuts come from all its rows


def declared_orders(layers: Sequence[Targets]) -> list[Indices] | None:
    rankings = [each.declared.ranking(each.names) for each in layers]
    return list(map(np.array, rankings)) if all(rankings) else None


def runs_backwards(layers: Sequence[Targets], orders: list[Indices], along: Floats) -> bool:
    graded = map(Graded.of, layers, orders)
    return bool(sum(np.cov(each.rank, along[each.row])[0, 1] for each in graded) < 0)


def with_bands(
    axes: TrainedAxes, material: Material, orders: list[Indices], hints: Hints
) -> TrainedAxes:
    layers = axes.targets(material)
    held = [each.labelled & axes.unseen for each in layers]
    own = [h if h.sum() >= _ENOUGH else t.labelled for h, t in zip(held, layers, strict=True)]
    used = np.any(own, axis=0)
    graded = [Graded.of(t.take(used), order) for t, order in zip(layers, orders, strict=True)]
    cuts = fit_cuts(graded, axes.samples.points[used, 0], np.zeros(used.sum()))
    sd = np.full_like(axes.samples.points, np.exp(cuts.noise[0]))
    samples = Sampled(axes.samples.points, sd)
    sides = (Side(t, samples, material.prints).take(t.labelled) for t in layers)
    each = zip(sides, orders, cuts.cuts, cuts.covariances, strict=True)
    banded = [Banded(side, order, True, at, error, Offset()) for side, order, at, error in each]
    found, besides = place_bands(banded, hints)
    predicted = []
    for at, (bands, earlier) in enumerate(zip(banded, axes.predicted, strict=True)):
        dev = Side(layers[at], samples, material.prints).take(earlier.rows)
        predicted.append(replace(earlier, probabilities=held_out(replace(bands, side=dev))))
        found[at] = scored(
            found[at], predicted[-1].probabilities, dev.targets.shares(), layers[at].prior
        )
    record = changed(axes.record, kind="bands", ordered=True, sd=[sd[0, 0]])
    return replace(
        axes, record=record, layers=found, predicted=predicted, samples=samples, besides=besides
    )
