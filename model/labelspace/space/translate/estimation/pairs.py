"""Both translations between two taxonomies, with how far they can be trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from labelspace.space.labels.declaring import described
from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.labels.names import Embed, name_likeness, same_names
from labelspace.space.labels.targets import Floats, Mask
from labelspace.space.manifest import Doubt, Link, Translation
from labelspace.space.translate.conditionals import Conditional
from labelspace.space.translate.constraints import possible
from labelspace.space.translate.estimation import doubts
from labelspace.space.translate.estimation.outcomes import recorded
from labelspace.space.translate.estimation.sides import Side, shared_rows
from labelspace.space.translate.estimation.tables import fit_tables
from labelspace.space.translate.links import linked_labels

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
    found = list(beside.doubts)
    equal = same_names(layers[0].names, layers[1].names) & hints.use_names
    if tables:
        found += doubts.of_tables(named, tables, equal, linked)
    return recorded(sides, both, linked, found, judge=True, anchored=bool(tables and equal.any()))


def _through_bands(
    sides: tuple[Side, Side], layers: tuple[Gaussians, Gaussians], beside: Beside, allowed: Mask
) -> tuple[Conditional, Conditional]:
    """Where samples have both labels, those say how far the bands may be trusted."""
    forth, back = (
        replace(Conditional.within(pairs, *own), blur=beside.blur, stray=beside.stray)
        for pairs, own in ((allowed, layers), (allowed.T, layers[::-1]))
    )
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
