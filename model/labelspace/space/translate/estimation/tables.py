"""A pair of taxonomies whose labels lie on no line: one table of how they go together."""

from dataclasses import dataclass

import numpy as np

from labelspace.data.labels.cells import fold
from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.labels.targets import Floats, Indices, Mask
from labelspace.space.translate.conditionals import Conditional, normalised
from labelspace.space.translate.constraints import open_to
from labelspace.space.translate.estimation import absence
from labelspace.space.translate.estimation.anchors import second_opinion
from labelspace.space.translate.estimation.domains import unleaning
from labelspace.space.translate.estimation.mixtures import Seen, fit_mixture, posterior
from labelspace.space.translate.estimation.sides import Side, shared_rows

_MOST_CELLS = 400_000  # rows times labels of one direction, or else 8 rows a label
_ONE_SIDED = 1e-3  # what a pair keeps that only one direction supports
_SHARED_PRIOR = 5.0  # rows: what the table is worth beside a label's rows that have both labels
_NAME_ODDS, _LINK_ODDS = 2.0, 8.0  # log odds against having no counterpart
_PRESUMED = 4.0  # the same, where samples say nothing: the user has come to merge these labels
_SURE = 0.5
_WAYS = (0, 1), (1, 0)
_ONE_DOMAIN = 0.95  # the usual overlap from which no lean is looked for
_TRUST, _MOST_TRUST = 2.0, 0.8  # in the second opinion: for each unit of doubt, and at most
_ENOUGH_SHARED = 100


@dataclass(frozen=True)
class Tables:
    forth: Conditional
    back: Conditional
    usual_overlap: float  # 1 in one domain, and near 0 between unrelated ones
    shared: int  # samples with a label from each
    skill: float  # the share of the labels' entropy that samples remove, in the worse taxonomy
    signs: list[Floats]  # of each taxonomy: that its labels have no counterpart


def fit_tables(
    sides: tuple[Side, Side],
    layers: tuple[Gaussians, Gaussians],
    likeness: Floats,
    linked: Mask,
    allowed: Mask,
) -> Tables:
    """`likeness` of names, `linked` and `allowed` are (first's labels, second's labels)."""
    shared = shared_rows(*sides)
    twice = [side.take(rows) for side, rows in zip(sides, shared, strict=True)]
    skill = min(layer.skill for layer in layers)
    overlaps = absence.overlaps(*sides)
    hints = (likeness, linked), (likeness.T, linked.T)
    some = [
        side.some(max(_MOST_CELLS // len(target.names), 8 * len(side.targets.names)), 100)
        for side, target in zip(sides, layers[::-1], strict=True)
    ]
    rows = [side.targets.shares().sum(axis=0) for side in sides]
    unfamiliar = [absence.unfamiliar_share(some[own], layers[other]) for own, other in _WAYS]

    def mixed(factors: list[Floats]) -> tuple[list[Floats], list[absence.Signs]]:
        found = [
            fit_mixture(
                _seen(some[own], layers[other], factors[own]), layers[other].prior, *hints[own]
            )
            for own, other in _WAYS
        ]
        return found, [
            absence.Signs(
                rows[own],
                rows[own] * rows[other].sum() / rows[own].sum(),
                rows[other] @ found[other],
                unfamiliar[own],
                overlaps[own],
            )
            for own, other in _WAYS
        ]

    factors = [np.ones(len(layer.names)) for layer in layers[::-1]]
    mixtures, signs = mixed(factors)
    if (usual := absence.usual_overlap(*signs)) < _ONE_DOMAIN:
        factors = [unleaning(some[own], some[other], layers[other], usual) for own, other in _WAYS]
        mixtures, signs = mixed(factors)
    # What samples leave unsaid of a label is either the same for both taxonomies, or each rater's
    # own noise. Only rows with both labels can tell which. Between domains, much of it is noise.
    doubt = float((1 - skill) * np.sqrt(1 - usual))
    stray = doubt if len(shared[0]) < _ENOUGH_SHARED else 0.0
    joints = [layer.prior[:, None] * each for layer, each in zip(layers, mixtures, strict=True)]
    second, covered = second_opinion(some, layers, (likeness == 1) | linked)
    found, evidence = [], [absence.signs(each, usual, skill) for each in signs]
    for own, other in _WAYS:
        source, target = layers[own], layers[other]
        against = _NAME_ODDS * (hints[own][0].max(axis=1) == 1)
        against += _LINK_ODDS * (hints[own][1].any(axis=1) | (twice[own].targets.counts() > 1))
        # A counterpart that another label has the name of is taken, as far as labels are distinct.
        taken = (hints[own][0].max(axis=0) == 1)[mixtures[own].argmax(axis=1)] & (against == 0)
        against += _PRESUMED * (1 - skill) ** 2 - _NAME_ODDS * skill**2 * taken
        missing = absence.missing(evidence[own], against)
        # Where the user's declarations narrow a label's counterparts, they are those that are left.
        pairs = allowed.T if own else allowed
        missing = np.where(_is_placed(source, target) & ~pairs.all(axis=1), 0, missing)
        missing, pairs = np.maximum(missing, ~pairs.any(axis=1)), open_to(pairs)
        # A pair counts as far as both directions support it.
        joint = np.sqrt(joints[own] * joints[other].T) + _ONE_SIDED * joints[own]
        alone = np.where(missing[:, None] > _SURE, joints[own], joint)
        opinion = second.T if own else second
        # A label of which the second opinion knows nothing keeps the first.
        trust = (
            min(_MOST_TRUST, _TRUST * doubt) * covered * (opinion.sum(axis=1, keepdims=True) > 1e-8)
        )
        alone = (1 - trust) * normalised(alone + 1e-12) + trust * normalised(opinion)
        alone = normalised(alone * pairs)
        odds = alone / target.prior * factors[own]
        if len(twice[own]):
            odds = pairs * _with_shared(
                odds, _seen(twice[own], target), twice[own], twice[other], alone, target
            )
        found.append(
            Conditional(
                odds, alone, missing, source, target, pairs, stray=stray, factors=factors[own]
            )
        )
    return Tables(found[0], found[1], usual, len(shared[0]), skill, evidence)


def _is_placed(source: Gaussians, target: Gaussians) -> Mask:
    """The source's labels that a range or a parent sets among the target's."""
    theirs = {fold(n) for name in target.names for n in target.layer.declared.lineage(name)}
    ranged = any(label.range for label in target.layer.labels)
    return np.array(
        [
            bool(ranged and label.range)
            or not theirs.isdisjoint(map(fold, source.layer.declared.lineage(label.name)))
            for label in source.layer.labels
        ]
    )


def _entries(side: Side) -> tuple[Indices, Indices]:
    row, column = np.nonzero(side.targets.codes >= 0)
    return row, side.targets.codes[row, column]


def _seen(side: Side, target: Gaussians, factors: Floats | float = 1.0) -> Seen:
    row, label = _entries(side)
    ratios = posterior(np.asarray(factors), side.seen_by(target))[row] / target.prior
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
