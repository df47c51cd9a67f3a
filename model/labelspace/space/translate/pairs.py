"""Both translations between two taxonomies, with how far they can be trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from labelspace.space.gaussians import Gaussians
from labelspace.space.labels.declaring import described
from labelspace.space.labels.names import Embed, name_likeness, same_names
from labelspace.space.manifest import Counterparts, Doubt, Link, Translation, TranslationScore
from labelspace.space.targets import Floats, Mask
from labelspace.space.translate import doubts
from labelspace.space.translate.conditionals import ABSTAIN_BELOW, Conditional
from labelspace.space.translate.constraints import open_to, possible
from labelspace.space.translate.links import linked_labels
from labelspace.space.translate.sides import Side, shared_rows
from labelspace.space.translate.tables import fit_tables

_MOST_CELLS = 2_000_000  # rows times labels that a translation is scored on
_MOST_KEPT, _LEAST_SHARE = 64, 1e-7  # of one label's counterparts
_BALANCING = 10  # rounds: run to the end, it would force pairs on labels that are lumped
_BLURS, _STRAYS = (0.0, 0.15, 0.3, 0.6), (0.0, 0.03, 0.1, 0.3, 0.6, 1.0)


@dataclass(frozen=True)
class Beside:
    """How two taxonomies of bands lie beside each other."""

    blur: float = 0.0
    stray: float = 0.0
    doubts: list[Doubt] = field(default_factory=list)


@dataclass(frozen=True)
class Hints:
    """What is known of labels besides their rows."""

    links: Mapping[str, Sequence[Link]]  # by taxonomy
    use_names: bool
    embed: Embed | None

    def likeness(self, first: Gaussians, second: Gaussians) -> Floats:
        """Of the labels' names and definitions, from 0 to 1."""
        ours, theirs = (described(each.layer, use_names=self.use_names) for each in (first, second))
        equal = same_names(first.names, second.names) & self.use_names
        return np.asarray(np.maximum(name_likeness(ours, theirs, self.embed), equal))


def translate_pair(
    sides: tuple[Side, Side],
    layers: tuple[Gaussians, Gaussians],
    hints: Hints,
    beside: Beside,
    period: float | None = None,
) -> list[Translation]:
    """From the first to the second, and back."""
    named = [(side.targets.taxonomy, side.targets.names) for side in sides]
    linked = linked_labels(hints.links, sides[0].targets.attribute, *named)
    tables, allowed = None, possible(layers[0].layer, layers[1].layer, period)
    if all(layer.ordered for layer in layers):
        both = _through_bands(sides, layers, beside, allowed)
    else:
        tables = fit_tables(sides, layers, hints.likeness(*layers), linked, allowed)
        both = tables.forth, tables.back
    outcomes = [_Outcome(side, given) for side, given in zip(sides, both, strict=True)]
    similarity = _similarity(outcomes[0].shares, outcomes[1].shares, *layers, *both)
    found = list(beside.doubts)
    if tables:
        equal = same_names(layers[0].names, layers[1].names) & hints.use_names
        found += doubts.of_tables(named, tables, equal, linked)
    joint = layers[0].prior[:, None] * (1 - both[0].missing[:, None]) * outcomes[0].shares
    found += doubts.of_outcome(named, joint, [each.abstaining for each in outcomes])
    return [
        outcomes[0].record(named[1][0], similarity, linked, found),
        outcomes[1].record(named[0][0], similarity.T, linked.T, found),
    ]


def _through_bands(
    sides: tuple[Side, Side], layers: tuple[Gaussians, Gaussians], beside: Beside, allowed: Mask
) -> tuple[Conditional, Conditional]:
    """Where samples have both labels, those say how far the bands may be trusted."""

    def through(possible: Mask, source: Gaussians, target: Gaussians) -> Conditional:
        odds, none = 1.0 * open_to(possible), 1.0 * ~possible.any(axis=1)
        return Conditional(odds, odds, none, source, target, odds > 0, beside.blur, beside.stray)

    forth, back = through(allowed, *layers), through(allowed.T, *layers[::-1])
    ours, theirs = (
        side.take(rows[:2000]) for side, rows in zip(sides, shared_rows(*sides), strict=True)
    )
    if not len(ours):
        return forth, back
    sample, answers = ours.seen_by(layers[1]), theirs.targets.shares()

    def likelihood(settings: dict[str, float]) -> float:
        given = replace(forth, blur=settings["blur"], stray=settings["stray"])
        odds = given(ours.targets.codes[:, 0], sample, ours.rows.points, ours.rows.sd)
        return float(np.log((odds * answers).sum(axis=1) / odds.sum(axis=1) + 1e-3).sum())

    tried = ({"blur": max(b, beside.blur), "stray": s} for b in _BLURS for s in _STRAYS)
    blur, stray = max(tried, key=likelihood).values()
    return replace(forth, blur=blur, stray=stray), replace(back, blur=blur, stray=stray)


def _similarity(
    forth: Floats, back: Floats, first: Gaussians, second: Gaussians, *both: Conditional
) -> Floats:
    """The geometric mean of the chances that each label becomes the other.

    A label is no closer in meaning for being common, so the table is first scaled until each
    label is as common as the root of its frequency.
    """
    table = np.sqrt(forth * back.T) + 1e-12
    rows, columns = (
        np.sqrt(layer.prior) * (1.001 - given.missing)
        for layer, given in zip((first, second), both, strict=True)
    )
    rows, columns = rows / rows.sum(), columns / columns.sum()
    for _ in range(_BALANCING):
        table *= (rows / table.sum(axis=1))[:, None]
        table *= columns / table.sum(axis=0)
    return np.asarray(table / np.sqrt(np.outer(table.sum(axis=1), columns)))


class _Outcome:
    """What a merge would make of one side's rows."""

    def __init__(self, side: Side, given: Conditional) -> None:
        source, target = given.source, given.target
        side = side.some(max(_MOST_CELLS // len(target.names), 8 * len(source.names)), 100)
        self._side, self._given = side, given
        row, column = np.nonzero(side.targets.codes >= 0)
        code = side.targets.codes[row, column]
        odds = given(code, side.seen_by(target)[row], side.rows.points[row], side.rows.sd[row])
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        totals = 1e-6 * given.alone / given.alone.sum(axis=1, keepdims=True)
        np.add.at(totals, code, probabilities)
        self.shares: Floats = totals / totals.sum(axis=1, keepdims=True)
        weights = (source.prior / np.maximum(np.bincount(code, minlength=len(totals)), 1))[code]
        right = (1 - given.missing[code]) * probabilities.max(axis=1)
        abstains = right < ABSTAIN_BELOW
        self.abstaining = float(np.average(abstains, weights=weights))
        self._accuracy = float(np.average(np.maximum(right, given.missing[code]), weights=weights))

    def record(
        self, target: str, similarity: Floats, linked: Mask, found: list[Doubt]
    ) -> Translation:
        given, labels = self._given, {}
        names = given.target.names
        for at, name in enumerate(given.source.names):
            shares, best = self.shares[at], int((similarity[at] + linked[at]).argmax())
            kept = np.sort(np.argsort(-shares)[:_MOST_KEPT])
            kept = kept[shares[kept] > _LEAST_SHARE]
            listed = (
                np.flatnonzero(given.odds[at])
                if given.source.ordered and given.target.ordered
                else kept
            )
            placed = given.source.counts[at] or linked[at].any() or given.source.ordered
            labels[name] = Counterparts(
                shares={names[each]: _short(shares[each]) for each in kept},
                odds={names[each]: _short(given.odds[at, each]) for each in listed},
                best=names[best] if placed and given.missing[at] <= 0.5 else None,
                similarity=_short(similarity[at, best] * (1 - given.missing[at])),
                missing=round(float(given.missing[at]), 4),
            )
        score = TranslationScore(
            source=self._side.targets.taxonomy,
            target=target,
            attribute=self._side.targets.attribute,
            expected_accuracy=round(self._accuracy, 4),
            abstaining=round(self.abstaining, 4),
            doubts=found,
        )
        factors = (
            {}
            if given.factors is None
            else dict(zip(names, map(_short, given.factors), strict=True))
        )
        return Translation(
            score=score, labels=labels, blur=given.blur, stray=given.stray, factors=factors
        )


def _short(value: float) -> float:
    return float(f"{value:.5g}")
