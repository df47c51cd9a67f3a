"""The joint table of two taxonomies, from rows of which few or none have both labels."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from labelspace.arrays import Floats, Indices, Mask, normalised
from labelspace.kinds.base import Beside
from labelspace.kinds.gaussians import Gaussians, Overlap
from labelspace.labels.constraints import both_ranged, is_placed, possible, under
from labelspace.labels.hints import Hints
from labelspace.labels.sides import Side, shared_rows
from labelspace.translation import doubts
from labelspace.translation.likeness import compare_means
from labelspace.translation.matching import Evidence, match_labels
from labelspace.translation.recording import recorded
from labelspace.translation.records import Translation
from labelspace.translation.table import MATTERS, Table, affordable, tempered

_OVERLAP_CELLS = 100_000  # rows times labels of one direction
_ROUNDS = 20
_LEAN = 3.0  # however many rows a label has, they are worth 1 / (this * (1 - level)²) at most
_ONE_POPULATION = 0.1  # the gap between two datasets, below which they look the same


@dataclass(frozen=True)
class _Rows:
    """One side's rows as the other's layer sees them. A row has an entry for each of its labels."""

    label: Indices
    members: "scipy.sparse.csr_array"  # (own labels, entries): each entry's weight
    ratios: Floats  # (entries, other's labels)

    @classmethod
    def of(cls, side: Side, other: Gaussians) -> "_Rows":
        side = affordable(side, other)
        row, label = side.targets.entries()
        entries, shape = np.arange(len(row)), (len(side.targets.names), len(row))
        members = scipy.sparse.csr_array((side.targets.entry_weights(), (label, entries)), shape)
        return cls(label, members, other.ratios(side.samples)[row])

    def expected(self, pairs: Floats) -> Floats:
        """EM's step: each pair's rows, were this the table."""
        return np.asarray(self.members @ normalised(pairs[self.label] * self.ratios + 1e-300))

    def flows(self, prior: Floats) -> Floats:
        """The same with no table to go by. A few steps take off most of the classifier's blur."""
        found = np.tile(prior, (self.members.shape[0], 1))
        for _ in range(5):
            found = self.expected(found) + 1e-3
        return found - 1e-3


def translate_pair(
    sides: tuple[Side, Side],
    layers: tuple[Gaussians, Gaussians],
    hints: Hints,
    beside: Beside | None = None,
    *,
    defined: bool = False,
) -> list[Translation]:
    """From the first to the second, and back. A `defined` label is no more than its links say."""
    beside, (first, second) = beside or Beside(), (side.targets for side in sides)
    allowed = possible(layers[0].layer, layers[1].layer, layers[0].period)
    linked = hints.linked(first, second)
    if defined:
        allowed &= linked | ~(linked.any(axis=0) | linked.any(axis=1, keepdims=True))
    here, there = shared_rows(sides[0].prints, sides[1].prints)
    if overlap := layers[0].overlap(layers[1], beside.alignment):
        if len(here):
            twice, answers = sides[0].take(here[:2000]), second.codes[there[:2000], 0]
            overlap = overlap.with_shared(twice.targets.codes[:, 0], twice.samples, answers)
        table, found = through_overlap(sides, layers, allowed, overlap), []
    else:
        observed = first.take(here).shares().T @ second.take(there).shares()
        table, gap = _matched(sides, layers, hints, allowed, linked, observed)
        found = doubts.of_match(table, gap, len(here))
        found += doubts.of_names(table, hints.namesakes(first, second) | linked)
    return recorded(sides, table, [*beside.doubts, *found], judge=hints)


def through_overlap(
    sides: tuple[Side, Side], layers: tuple[Gaussians, Gaussians], allowed: Mask, overlap: Overlap
) -> Table:
    """Each pair gets the rows of both sides that would be translated into it."""
    table = replace(Table.within(*layers, allowed), overlap=overlap, confidence=None)
    found = []
    for side, way in zip(sides, (table, table.reversed()), strict=True):
        side = side.some(_OVERLAP_CELLS // len(way.target.names), 100)
        row, label = side.targets.entries()
        totals = 1e-6 * way.shares
        weights = side.targets.entry_weights()[:, None]
        np.add.at(totals, label, weights * way(label, side.samples.take(row)))
        found.append(normalised(totals) * way.source.prior[:, None] * (way.source.counts.sum() + 1))
    return replace(table, pairs=(found[0] + found[1].T) * allowed)


def _matched(
    sides: tuple[Side, Side],
    layers: tuple[Gaussians, Gaussians],
    hints: Hints,
    allowed: Mask,
    linked: Mask,
    observed: Floats,
) -> tuple[Table, float]:
    """First which labels correspond, then how their rows divide."""
    (source, target), (first, second) = layers, (side.targets for side in sides)
    ours, theirs = _Rows.of(sides[0], target), _Rows.of(sides[1], source)
    forth, back = ours.flows(target.prior), theirs.flows(source.prior).T
    likeness, least = compare_means(*sides), np.minimum.outer(observed.sum(1), observed.sum(0))
    certain = linked | under(source.layer, target.layer) | under(target.layer, source.layer).T
    certain |= both_ranged(source.layer, target.layer) & allowed
    certain |= observed >= np.maximum(2, MATTERS * least)
    skills = source.skill, target.skill
    names, namesakes = hints.likeness(first, second), hints.namesakes(first, second)
    placed = _placed(*layers, allowed, observed), _placed(target, source, allowed.T, observed.T)
    sighted = None
    if hints.sightings:
        sighted = hints.sighted(first, second), hints.sighted(second, first)
    match = match_labels(
        Evidence(likeness, forth, back, skills, names, namesakes, certain, allowed, placed, sighted)
    )
    if likeness.gap < _ONE_POPULATION and match.missing.min() > 0.5:
        # The same sort of samples, labelled for different things. A row goes by its sample alone.
        return replace(Table.within(*layers, allowed), confidence=None), likeness.gap
    trust = match.level**2
    ours, theirs = (replace(each, ratios=tempered(each.ratios, trust)) for each in (ours, theirs))
    # A label's prior is one row, divided among its counterparts by their likeness.
    prior = (match.confidence + 1e-12 * allowed) * likeness.across.clip(0.05, 1) + 1e-300
    prior = (
        normalised(prior) * (1 + 1e-9 - match.missing)[:, None]
        + normalised(prior.T).T * (1 + 1e-9 - match.unmatched)
    ) + observed * allowed
    worth = [
        (1 - none) / (1 + rows.sum(axis=1) * _LEAN * (1 - match.level) ** 2)
        for none, rows in ((match.missing, forth), (match.unmatched, back.T))
    ]
    pairs = prior + match.confidence * np.minimum.outer(forth.sum(axis=1), back.sum(axis=0))
    for _ in range(_ROUNDS):
        forth = ours.expected(pairs) * worth[0][:, None]
        back = theirs.expected(pairs.T).T * worth[1]
        pairs = prior + match.confidence * (forth + back)
    table = Table(*layers, pairs, match.missing, match.unmatched, allowed, match.confidence, trust)
    return table, likeness.gap


def _placed(own: Gaussians, other: Gaussians, allowed: Mask, observed: Floats) -> Mask:
    """The labels that are known to have a counterpart: by a parent, or by rows that have both."""
    by_parent = is_placed(own.layer, other.layer) & allowed.any(axis=1) & ~allowed.all(axis=1)
    return np.asarray(by_parent | (observed.sum(axis=1) > 1))
