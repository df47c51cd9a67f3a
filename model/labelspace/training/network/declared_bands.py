"""Bands on a network's axis, where the user has declared the order of every taxonomy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from labelspace.space.labels.bands.cuts import Graded, fit_cuts
from labelspace.space.labels.bands.placing import Banded, place_bands
from labelspace.space.labels.bands.populations import Offset
from labelspace.space.labels.targets import Floats, Indices, Targets
from labelspace.space.reference import Placed
from labelspace.space.translate.estimation.pairs import Hints
from labelspace.space.translate.estimation.sides import Side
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
    held = [each.labelled & axes.held_out for each in layers]
    own = [h if h.sum() >= _ENOUGH else t.labelled for h, t in zip(held, layers, strict=True)]
    used = np.any(own, axis=0)
    graded = [Graded.of(t.take(used), order) for t, order in zip(layers, orders, strict=True)]
    cuts = fit_cuts(graded, axes.points[used, 0], np.zeros(used.sum()))
    sd = np.full_like(axes.points, np.exp(cuts.noise[0]))
    placed = Placed(material.prints, axes.points, sd)
    sides = (Side(t, placed, None).take(np.flatnonzero(t.labelled)) for t in layers)
    each = zip(sides, orders, cuts.cuts, cuts.covariances, strict=True)
    banded = [Banded(side, order, True, at, error, Offset()) for side, order, at, error in each]
    found, besides = place_bands(banded, hints)
    record = axes.record.model_copy(update={"ordered": True, "sd": [float(sd[0, 0])]})
    return replace(axes, record=record, layers=found, sd=sd, besides=besides)
