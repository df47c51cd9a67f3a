"""A pair of taxonomies whose labels lie on no line: one table of how they go together."""

from dataclasses import dataclass

import numpy as np

from labelspace.space.gaussians import Gaussians
from labelspace.space.targets import Floats, Indices, Mask
from labelspace.space.translate import absence
from labelspace.space.translate.conditionals import Conditional
from labelspace.space.translate.mixtures import Seen, fit_mixture, posterior
from labelspace.space.translate.sides import Side, shared_rows

_MOST_CELLS = 400_000  # rows times labels of one direction, or else 8 rows a label
_ONE_SIDED = 1e-3  # what a pair keeps that only one direction supports
_SHARED_PRIOR = 5.0  # rows: what the table is worth beside a label's rows that have both labels
_NAME_ODDS, _LINK_ODDS = 2.0, 8.0  # log odds against having no counterpart
_SURE = 0.5


@dataclass(frozen=True)
class Tables:
    forth: Conditional
    back: Conditional
    usual_overlap: float  # 1 in one domain, and near 0 between unrelated ones
    shared: int  # samples with a label from each
    skill: float  # the share of the labels' entropy that samples remove, in the worse taxonomy


def fit_tables(
    sides: tuple[Side, Side], layers: tuple[Gaussians, Gaussians], likeness: Floats, linked: Mask
) -> Tables:
    """`likeness` of names and `linked` are (first's labels, second's labels)."""
    shared = shared_rows(*sides)
    twice = [side.take(rows) for side, rows in zip(sides, shared, strict=True)]
    skill = min(map(_skill, layers))
    overlaps = absence.overlaps(*sides)
    hints = (likeness, linked), (likeness.T, linked.T)
    mixtures, unfamiliar, rows = [], [], []
    for side, target, hint in zip(sides, layers[::-1], hints, strict=True):
        some = side.some(max(_MOST_CELLS // len(target.names), 8 * len(side.targets.names)), 100)
        mixtures.append(fit_mixture(_seen(some, target), target.prior, *hint))
        unfamiliar.append(absence.unfamiliar_share(some, target))
        rows.append(side.targets.shares().sum(axis=0))
    signs = [
        absence.Signs(
            rows[own],
            rows[own] * rows[other].sum() / rows[own].sum(),
            rows[other] @ mixtures[other],
            unfamiliar[own],
            overlaps[own],
        )
        for own, other in ((0, 1), (1, 0))
    ]
    usual = absence.usual_overlap(*signs)
    joints = [layer.prior[:, None] * each for layer, each in zip(layers, mixtures, strict=True)]
    found = []
    for own, other in ((0, 1), (1, 0)):
        source, target = layers[own], layers[other]
        against = _NAME_ODDS * (hints[own][0].max(axis=1) == 1)
        against += _LINK_ODDS * (hints[own][1].any(axis=1) | (twice[own].targets.counts() > 1))
        evidence = absence.signs(signs[own], signs[other], mixtures[own], usual, skill)
        missing = absence.missing(evidence, against)
        # A pair counts as far as both directions support it.
        joint = np.sqrt(joints[own] * joints[other].T) + _ONE_SIDED * joints[own]
        alone = np.where(missing[:, None] > _SURE, joints[own], joint)
        alone /= alone.sum(axis=1, keepdims=True)
        odds = alone / target.prior
        if len(twice[own]):
            odds = _with_shared(
                odds, _seen(twice[own], target), twice[own], twice[other], alone, target
            )
        found.append(Conditional(odds, alone, missing, source, target))
    return Tables(found[0], found[1], usual, len(shared[0]), skill)


def _skill(layer: Gaussians) -> float:
    scores = layer.layer.scores
    return max(0.0, 1 - scores.log_loss / max(scores.base_log_loss, 1e-9)) if scores else 0.0


def _entries(side: Side) -> tuple[Indices, Indices]:
    row, column = np.nonzero(side.targets.codes >= 0)
    return row, side.targets.codes[row, column]


def _seen(side: Side, target: Gaussians) -> Seen:
    row, label = _entries(side)
    ratios = side.seen_by(target)[row] / target.prior
    return Seen(label, 1 / np.bincount(row)[row], ratios, len(side.targets.names))


def _with_shared(
    odds: Floats, seen: Seen, ours: Side, theirs: Side, alone: Floats, target: Gaussians
) -> Floats:
    """Odds under which the rows that have both labels get them as often as they do."""
    wanted = seen.totals(theirs.targets.shares()[_entries(ours)[0]]) + _SHARED_PRIOR * alone
    for _ in range(20):
        given = seen.totals(posterior(odds[seen.label] * target.prior, seen.ratios))
        given += _SHARED_PRIOR * posterior(odds, target.prior)
        odds = odds * wanted / (given + 1e-12)
    return odds
