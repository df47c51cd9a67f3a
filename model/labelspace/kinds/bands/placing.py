"""Layers of bands from rows on one axis, for a fit and for a registration alike."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from labelspace.arrays import Floats
from labelspace.config.ranges import Range
from labelspace.kinds.bands.alignment import Banded, align
from labelspace.kinds.bands.cuts import WRONG
from labelspace.kinds.bands.layer import BandLayer
from labelspace.kinds.bands.truncation import FAR, band_edges
from labelspace.kinds.base import Beside
from labelspace.kinds.gaussians import MIN_SD, Alignment
from labelspace.labels.hints import Hints, contradiction
from labelspace.labels.records import Band, Doubt, Label, Layer, Readout
from labelspace.labels.sides import Sampled

_UNSETTLED = 0.12  # the blur from which a translation is no longer good, in sds of the axis
_BESIDE_OFFSET = 0.7  # the least blur, as a share of the doubt about a population's offset
_APART = 2.0  # standard errors between neighbouring labels' rows
_DECLARE = "Declare the labels' `order` and `ranges`, or some the `same`, or `review` some rows."


def place_bands(
    taxonomies: Sequence[Banded], hints: Hints
) -> tuple[list[Layer], dict[tuple[int, int], Beside]]:
    """Each taxonomy's layer, and how each pair lies."""
    found = align(taxonomies, hints)
    layers = [
        each.layer or band_layer(each, found.cuts[at], found.offsets[at], found.ranges.get(at))
        for at, each in enumerate(taxonomies)
    ]
    besides = {}
    for (a, first), (b, second) in combinations(enumerate(taxonomies), 2):
        doubts = [contradiction(found.contradicted)] if found.contradicted else []
        unsure = max(first.offset.sd, second.offset.sd)
        if found.blur[a, b] > _UNSETTLED:
            cause = "they have few rows"
            if unsure > _UNSETTLED / 2:
                cause = "their rows come from different populations"
            text = f"{cause}, so the data cannot settle where one's bands lie beside the other's"
            doubts.append(Doubt(grade="weak", text=f"{text}. {_DECLARE}"))
        doubts += _unsure_order(first) + _unsure_order(second)
        # Ranges tie the cuts, but in another population each may still lie a little off.
        blur = max(found.blur[a, b], _BESIDE_OFFSET * unsure)
        besides[a, b] = Beside(Alignment(blur=blur), doubts)
    return layers, besides


def band_layer(each: Banded, cuts: Floats, offset: float, ranges: list[Range] | None) -> Layer:
    """Each label's Gaussian sums up its rows, once they are held to its band."""
    targets, rows = each.side.targets, each.side.samples
    labels = [Label(name=name, mean=[0.0], sd=[1.0]) for name in targets.names]
    readout = Readout(floor=WRONG)
    layer = Layer(attribute=targets.attribute, labels=labels, readout=readout, offset=offset)
    edges = band_edges(cuts, each.order).T
    layer = layer.with_labels(band=[Band.between(low, high, FAR) for low, high in edges])
    if ranges:
        layer = layer.with_labels(
            range=[Band.between(*ranges[at]) for at in np.argsort(each.order)]
        )
    bands, means, sds = BandLayer(layer), [], []
    for position in range(len(labels)):
        own = rows.take(np.flatnonzero((targets.codes == position).any(axis=1))[:5000])
        own = own or Sampled(np.zeros((1, 1)), np.ones((1, 1)))
        mean, sd = bands.locate(own, np.full((len(own), 1), position))
        means.append([mean.mean()])
        sds.append([max(MIN_SD, np.sqrt(mean.var() + np.square(sd).mean()))])
    return layer.with_labels(mean=means, sd=sds, count=targets.counts().tolist())


def _unsure_order(each: Banded) -> list[Doubt]:
    """Neighbours whose rows lie too close for the samples to say which is the higher."""
    shares, along = each.side.targets.shares()[:, each.order], each.side.samples.points[:, 0]
    rows = shares.sum(axis=0) + 1e-9
    means = along @ shares / rows
    error = np.std(along - shares @ means) * np.sqrt(1 / rows[1:] + 1 / rows[:-1])
    common = np.minimum(rows[1:], rows[:-1]) > 0.02 * len(along)
    close = (np.diff(means) < _APART * error) & common
    if each.named or not close.any():
        return []
    names = list(map(repr, each.names))
    pairs = ", ".join(f"{names[at]} and {names[at + 1]}" for at in np.flatnonzero(close)[:4])
    text = f"the data cannot settle the order of {pairs} in {each.taxonomy!r}"
    return [Doubt(grade="weak", text=f"{text}. {_DECLARE}")]
