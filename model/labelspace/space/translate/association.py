"""How the labels of two taxonomies go together, worked out from their Gaussians alone.

It serves where no translation is stored: in format 1, whose results these constants are part of,
and for a taxonomy that was registered with no examples.
"""

from dataclasses import dataclass

import numpy as np

from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.labels.targets import Floats, Mask
from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.conditionals import Conditional
from labelspace.space.translate.constraints import open_to, possible
from labelspace.space.translate.links import linked_labels

_POINTS = 8000
_ROUNDS = 12  # run to the end, EM gives a rare label one certain answer on little evidence
_LIKENESS_ROUNDS = 8  # later rounds hand close rivals' rows to one of them, which hides likeness
# What a declared link multiplies the odds of its pair by. It is small because raters of two
# datasets often use one word differently, and a sample must be able to outweigh it.
_LINK_ODDS = 3.0
_SHIFT_ROUNDS = 10
_MOST_SHIFT = 2.0  # a taxonomy may truly lack a label's rows, and no factor should invent them
_FEW_AXES = 4  # on so few, a dataset that leans looks just like one that covers part of the range
_ALIKE = 0.15
# A rare label lies within another that it makes this probable, and this many times likelier.
_NESTED = (0.35, 3.0)
_REACH = 3.5  # standard deviations, beyond the usual distance from a mean
_COVERED = 0.25


@dataclass(frozen=True)
class Association:
    """Both are (source labels, target labels)."""

    likelihood: Floats  # p(source label | target label), up to a factor for each row
    table: Floats  # p(target label | source label)


def conditional(space: FrozenSpace, attribute: str, source: str, target: str) -> Conditional:
    """The stored translation. A pair that has none is worked out from its Gaussians."""
    first, second = space.gaussians(source, attribute), space.gaussians(target, attribute)
    if stored := space.translations.get((source, target, attribute)):
        return Conditional.of(stored, first, second, space.attribute(attribute).period)
    found = associate(space, attribute, source, target)
    allowed = possible(first.layer, second.layer, space.attribute(attribute).period)
    pairs, missing = open_to(allowed), np.asarray(~allowed.any(axis=1), float)
    odds, table = (
        each if pairs.all() else (each + 1e-12) * pairs for each in (found.likelihood, found.table)
    )
    return Conditional(
        odds, table / table.sum(axis=1, keepdims=True), missing, first, second, pairs
    )


def associate(space: FrozenSpace, attribute: str, source: str, target: str) -> Association:
    first, second = space.gaussians(source, attribute), space.gaussians(target, attribute)
    if source == target:
        return Association(np.eye(len(first.names)), np.eye(len(first.names)))
    seen = _seen(first, second)
    likelihood = deconvolve(seen, first.prior, _ROUNDS)
    linked = _declared(space, attribute, source, target)
    # A label made of links is no more than they say. One with rows of its own may differ.
    defined = "links" in (space.taxonomy(source).origin, space.taxonomy(target).origin)
    others = 0.0 if defined else 1 / _LINK_ODDS
    least = likelihood.max(axis=1, keepdims=True) / _LINK_ODDS
    weighted = np.where(linked, np.maximum(likelihood, least), others * likelihood)
    likelihood = np.where(linked.any(axis=1, keepdims=True), weighted, likelihood)
    return Association(likelihood, _table(seen, likelihood))


def counterparts(
    space: FrozenSpace, attribute: str, source: str, target: str
) -> list[tuple[int | None, float]]:
    """For each source label, the target label closest in meaning, if any, and their similarity.

    Similarity is the geometric mean of the chances that each translates to the other.
    """
    first, second = space.gaussians(source, attribute), space.gaussians(target, attribute)
    if source == target:
        return [(position, 1.0) for position in range(len(first.names))]
    lean = space.manifest.format_version == 1 and first.means.shape[1] > _FEW_AXES
    forth, back = _balanced_table(first, second, lean), _balanced_table(second, first, lean)
    similarity = np.sqrt(forth * back.T) * np.outer(_placed(first), _placed(second))
    linked = _declared(space, attribute, source, target)
    found: list[tuple[int | None, float]] = []
    for row, covered in enumerate(_covered(first, second)):
        best = int((similarity[row] + linked[row]).argmax())
        usual = _balanced(second.prior)[best]
        majority = second.prior[best] >= 0.5  # it takes whatever has no place, so it nests none
        nested = not majority and forth[row, best] >= np.clip(_NESTED[1] * usual, _NESTED[0], 0.9)
        alike = similarity[row, best] >= _ALIKE or (nested and similarity[row, best] > 0)
        exists = linked[row, best] or (covered and alike)
        found.append((best if exists else None, float(similarity[row, best])))
    return found


def deconvolve(seen: Floats, prior: Floats, rounds: int) -> Floats:
    """p(source label | target label) by EM, though no row has both.

    `seen` (source labels, draws, target labels) is p(target label | point) on each source label's
    draws. Averaging it would blur the table twice, once by each taxonomy's own uncertainty.
    """
    likelihood = np.ones((len(seen), seen.shape[2]))
    for _ in range(rounds):
        joint = _table(seen, likelihood) * prior[:, None] + 1e-200
        likelihood = joint / joint.sum(axis=0)
    return likelihood


def _balanced(prior: Floats) -> Floats:
    return np.asarray(np.sqrt(prior) / np.sqrt(prior).sum())


def _balanced_table(source: Gaussians, target: Gaussians, lean: bool) -> Floats:
    """p(target label | source label), were each label as common as the root of its frequency.

    A label is no closer in meaning for being common. With no prior at all, the rarest labels,
    whose places are the least certain, would win by chance.
    """
    shares, seen = _balanced(source.prior), _seen(source, target) / np.sqrt(target.prior)
    if lean:
        seen *= _unshifting(seen, shares, _balanced(target.prior))
    seen /= seen.sum(axis=2, keepdims=True)
    return _table(seen, deconvolve(seen, shares, _LIKENESS_ROUNDS))


def _unshifting(seen: Floats, source_shares: Floats, target_shares: Floats) -> Floats:
    """Factors on `seen` that give each target label about its own share of all the source.

    A dataset as a whole may lean to one of another's labels: to a classifier of Reddit comments,
    most lines of a sitcom look neutral. That says nothing about any one of its labels.
    """
    factors = np.ones(len(target_shares))
    for _ in range(_SHIFT_ROUNDS):
        found = source_shares @ _table(seen, np.tile(factors, (len(seen), 1)))
        factors = np.clip(factors * target_shares / found, 1 / _MOST_SHIFT, _MOST_SHIFT)
    return factors


def _table(seen: Floats, likelihood: Floats) -> Floats:
    totals = np.einsum("ldt,lt->ld", seen, likelihood)
    return np.asarray(np.einsum("ldt,ld->lt", seen, 1 / totals) * likelihood / seen.shape[1])


def _seen(source: Gaussians, target: Gaussians) -> Floats:
    draws = source.draws(max(4, _POINTS // len(source.names)))
    return np.stack([target.probabilities(points) for points in draws]) + 1e-12


def _placed(gaussians: Gaussians) -> Mask:
    """Labels that examples placed. Stated Gaussians have no counts at all."""
    return np.asarray((gaussians.counts > 0) | ~gaussians.counts.any())


def _covered(source: Gaussians, target: Gaussians) -> list[bool]:
    """Whether each source label lies where the target has any label."""
    axes = source.means.shape[1]
    peaks = target.log_density(target.means).diagonal()
    least = peaks - 0.5 * (np.sqrt(axes) + _REACH) ** 2
    inside = ((target.log_density(points) > least).any(axis=1) for points in source.draws(64))
    return [bool(each.mean() > _COVERED) for each in inside]


def _declared(space: FrozenSpace, attribute: str, source: str, target: str) -> Mask:
    first, second = space.gaussians(source, attribute), space.gaussians(target, attribute)
    links = {name: space.taxonomy(name).links for name in (source, target)}
    return linked_labels(links, attribute, (source, first.names), (target, second.names))
