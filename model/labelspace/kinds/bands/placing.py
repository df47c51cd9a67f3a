"""Layers of bands from rows on one axis, for a fit and for a registration alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from labelspace.arrays import Floats, Indices
from labelspace.config.ranges import Range, read_ranges
from labelspace.kinds.bands.alignment import Scale, align
from labelspace.kinds.bands.cuts import WRONG
from labelspace.kinds.bands.layer import BandLayer
from labelspace.kinds.bands.populations import Offset
from labelspace.kinds.bands.truncation import FAR, log_mass
from labelspace.kinds.base import Beside
from labelspace.kinds.gaussians import MIN_SD, Alignment
from labelspace.labels.hints import Hints, contradiction
from labelspace.labels.names import scale
from labelspace.labels.records import Band, Doubt, Label, Layer, Readout, changed
from labelspace.labels.sides import Sampled, Side, shared_rows

_UNSETTLED = 0.12  # the blur from which a translation is no longer good, in sds of the axis
_BESIDE_OFFSET = 0.7  # the least blur, as a share of the doubt about a population's offset
_APART = 2.0  # standard errors between neighbouring labels' rows
_SHIFTS = np.linspace(-1.5, 1.5, 61)
_DECLARE = "Declare the labels' `order` and `ranges`, or some the `same`, or `review` some rows."


@dataclass(frozen=True)
class Banded:
    """One taxonomy on the axis, before it is set beside the others."""

    side: Side
    order: Indices  # the labels' positions, from the lowest to the highest
    named: bool  # whether their names gave that order
    cuts: Floats
    covariance: Floats
    offset: Offset
    layer: Layer | None = None  # of one that is in the space already

    @classmethod
    def of_layer(cls, side: Side, bands: BandLayer) -> "Banded":
        edges, certain = bands.edges, 1e-4 * np.eye(len(bands.names) - 1)
        return cls(side, edges.order, True, edges.cuts, certain, Offset(), bands.layer)

    @property
    def declares_ranges(self) -> bool:
        return len(self.side.targets.declared.ranges) == len(self.order)

    def ranges(self, use_names: bool, like: Sequence[str]) -> list[Range] | None:
        """From the lowest label to the highest. Names are read in the unit of those `like`."""
        if self.layer:
            known = [self.layer.labels[at].range for at in self.order]
            return [each.bounds for each in known if each] if all(known) else None
        if self.declares_ranges:
            return sorted(map(self.side.targets.declared.bounds, self.side.targets.names))
        found = scale(self.side.targets.names, like) if use_names and self.named else None
        ranked = found and [found[at] for at in self.order]
        return ranked if ranked and ranked == sorted(ranked) else None


def place_bands(
    taxonomies: Sequence[Banded], hints: Hints
) -> tuple[list[Layer], dict[tuple[int, int], Beside]]:
    """Each taxonomy's layer, and how each pair lies."""
    scales, linked, gaps = [], {}, {}
    every = (each.side.targets.names for each in taxonomies)
    like = next((names for names in every if read_ranges(names).unit), [])
    for each in taxonomies:
        targets = each.side.targets
        names, ranges = [targets.names[at] for at in each.order], each.ranges(hints.use_names, like)
        known = each.cuts, each.covariance, each.offset, ranges
        scales.append(
            Scale(targets.taxonomy, names, *known, each.declares_ranges, each.layer is not None)
        )
    pairs = list(combinations(range(len(scales)), 2))
    for a, b in pairs:
        first, second = taxonomies[a], taxonomies[b]
        links = hints.linked(first.side.targets, second.side.targets)
        linked[a, b] = links[np.ix_(first.order, second.order)]
        if gap := _shared_gap(first, second):
            gaps[a, b] = gap
    found = align(scales, linked, gaps, use_names=hints.use_names)
    layers = [
        each.layer or band_layer(each, cuts, offset, own.ranges if found.ranged else None)
        for each, own, cuts, offset in zip(
            taxonomies, scales, found.cuts, found.offsets, strict=True
        )
    ]
    besides = {}
    for a, b in pairs:
        doubts = [contradiction(found.contradicted)] if found.contradicted else []
        if found.blur[a, b] > _UNSETTLED:
            shifted = max(taxonomies[at].offset.sd for at in (a, b)) > _UNSETTLED / 2
            cause = (
                "their rows come from different populations" if shifted else "they have few rows"
            )
            text = f"{cause}, so the data cannot settle where one's bands lie beside the other's"
            doubts.append(Doubt(grade="weak", text=f"{text}. {_DECLARE}"))
        doubts += [doubt for at in (a, b) for doubt in _unsure_order(taxonomies[at])]
        # Ranges tie the cuts, but in another population each may still lie a little off.
        apart = _BESIDE_OFFSET * max(taxonomies[at].offset.sd for at in (a, b))
        besides[a, b] = Beside(Alignment(blur=max(found.blur[a, b], apart)), doubts)
    return layers, besides


def _edges(each: Banded, cuts: Floats) -> tuple[Floats, Floats]:
    """Each label's lower and upper edge, by position."""
    edges, rank = np.concatenate([[-FAR], cuts, [FAR]]), np.argsort(each.order)
    return edges[rank], edges[rank + 1]


def _shared_gap(first: Banded, second: Banded) -> Offset | None:
    """How far the second's cuts must move, for samples that have both labels to fit both."""
    here, there = (rows[:2000] for rows in shared_rows(first.side.prints, second.side.prints))
    if not len(here):
        return None
    rows, bounds = first.side.samples.take(here), []
    for each, shared in ((first, here), (second, there)):
        bounds += [edge[each.side.targets.codes[shared, :1]] for edge in _edges(each, each.cuts)]
    low = np.maximum(bounds[0], bounds[2] + _SHIFTS)
    high = np.maximum(np.minimum(bounds[1], bounds[3] + _SHIFTS), low)
    both, own = (
        log_mass(*((edge - rows.points) / rows.sd for edge in edges))
        for edges in ((low, high), bounds[:2])
    )
    logs = np.log(np.exp(both - np.maximum(own, -1e300)) + 0.02).sum(axis=0)
    weights = np.exp(logs - logs.max())
    mean = np.average(_SHIFTS, weights=weights)
    return Offset(
        mean, float(np.hypot(np.average((_SHIFTS - mean) ** 2, weights=weights) ** 0.5, 0.02))
    )


def band_layer(each: Banded, cuts: Floats, offset: float, ranges: list[Range] | None) -> Layer:
    """Each label's Gaussian sums up its rows, once they are held to its band."""
    targets, rows, rank = each.side.targets, each.side.samples, np.argsort(each.order)
    labels = [
        Label(
            name=name,
            mean=[0.0],
            sd=[1.0],
            count=count,
            band=Band.between(low, high, FAR),
            range=Band.between(*ranges[at]) if ranges else None,
        )
        for name, count, at, low, high in zip(
            targets.names, targets.counts().tolist(), rank, *_edges(each, cuts), strict=True
        )
    ]
    layer = Layer(
        attribute=targets.attribute, labels=labels, readout=Readout(floor=WRONG), offset=offset
    )
    bands = BandLayer(layer)
    for position, label in enumerate(labels):
        own = rows.take(np.flatnonzero((targets.codes == position).any(axis=1))[:5000])
        own = own or Sampled(np.zeros((1, 1)), np.ones((1, 1)))
        mean, sd = bands.locate(own, np.full((len(own), 1), position))
        spread = max(MIN_SD, np.sqrt(mean.var() + np.square(sd).mean()))
        labels[position] = changed(label, mean=[mean.mean()], sd=[spread])
    return changed(layer, labels=labels)


def _unsure_order(each: Banded) -> list[Doubt]:
    """Neighbours whose rows lie too close for the samples to say which is the higher."""
    shares, along = each.side.targets.shares()[:, each.order], each.side.samples.points[:, 0]
    rows = shares.sum(axis=0) + 1e-9
    means = along @ shares / rows
    error = np.std(along - shares @ means) * np.sqrt(1 / rows[1:] + 1 / rows[:-1])
    close = (np.diff(means) < _APART * error) & (
        np.minimum(rows[1:], rows[:-1]) > 0.02 * len(along)
    )
    if each.named or not close.any():
        return []
    names = [repr(each.side.targets.names[at]) for at in each.order]
    pairs = ", ".join(f"{names[at]} and {names[at + 1]}" for at in np.flatnonzero(close)[:4])
    text = f"the data cannot settle the order of {pairs} in {each.side.targets.taxonomy!r}"
    return [Doubt(grade="weak", text=f"{text}. {_DECLARE}")]
