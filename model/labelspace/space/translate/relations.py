"""Whether two labels are the same, one holds the other, or they overlap, and how sure that is."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from labelspace.config.declarations import arc, shared_length
from labelspace.data.labels.cells import fold
from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.labels.targets import Floats, Indices, Mask
from labelspace.space.translate.conditionals import Conditional

Relation = Literal["same", "broader", "narrower", "overlaps"]
RELATIONS: tuple[Relation, ...] = ("same", "broader", "narrower", "overlaps")
_MATTERS, _LEAST_ROWS = 0.15, 2.0  # of either label's rows, and on each side
_DRAWS, _MOST_CELLS = 100, 4_000_000


@dataclass(frozen=True)
class Related:
    """Each is (source labels, target labels)."""

    kind: Indices  # into RELATIONS, or -1 for a pair that does not matter
    confidence: Floats


def pairs_that_matter(forth: Conditional, back: Conditional, period: float | None) -> Mask:
    if _is_ranged(forth.source) and _is_ranged(forth.target):
        return _by_ranges(forth.source, forth.target, period) >= 0
    return _pairs(forth, back, forth.alone, back.alone, forth.missing > 0.5, back.missing > 0.5)


def relate(forth: Conditional, back: Conditional, period: float | None) -> Related:
    """The confidence is how often a relation comes again when both tables are drawn anew, as
    they might have come out from other rows."""
    source, target = forth.source, forth.target
    if source is target:
        return Related(np.eye(len(source.names), dtype=np.intp) - 1, np.eye(len(source.names)))
    if _is_ranged(source) and _is_ranged(target):
        return Related(_by_ranges(source, target, period), np.ones(forth.alone.shape))
    kind, rng = _kinds(pairs_that_matter(forth, back, period)), np.random.default_rng(0)
    draws, agreeing = int(np.clip(_MOST_CELLS // kind.size, 5, _DRAWS)), np.zeros(kind.shape)
    for _ in range(draws):
        tables, absent = [], []
        for given in (forth, back):
            # Rows that samples say little about are worth little.
            rows = given.source.counts[:, None] * given.target.skill * (1 - given.stray) + 1
            drawn = rng.gamma(rows * given.alone) + 1e-12 * given.alone
            tables.append(drawn / drawn.sum(axis=1, keepdims=True))
            absent.append(rng.random(len(drawn)) < given.missing)
        agreeing += _kinds(_pairs(forth, back, tables[0], tables[1], absent[0], absent[1])) == kind
    confidence = (agreeing + 0.5) / (draws + 1)
    for relation, under in (
        ("narrower", _under(source, target)),
        ("broader", _under(target, source).T),
    ):
        kind[under], confidence[under] = RELATIONS.index(relation), 1
    return Related(kind, confidence)


def _pairs(
    forth: Conditional, back: Conditional, table: Floats, reverse: Floats, alone: Mask, lone: Mask
) -> Mask:
    """Each label's likeliest counterpart, and pairs that hold a good part of either's rows."""
    reverse, open_to = reverse.T, np.outer(~alone, ~lone)
    ours, theirs = table * open_to, reverse * open_to
    top = (ours == ours.max(axis=1, keepdims=True)) & (ours > _MATTERS)
    top |= (theirs == theirs.max(axis=0)) & (theirs > _MATTERS)
    rows = np.minimum(ours * _rows(forth.source)[:, None], theirs * _rows(back.source))
    found = top | ((np.maximum(ours, theirs) >= _MATTERS) & (rows >= _LEAST_ROWS))
    # A label that has a counterpart keeps one, however thinly its rows are spread.
    for view, shares, kept in ((found, table, ~alone), (found.T, reverse.T, ~lone)):
        left = np.flatnonzero(kept & ~view.any(axis=1))
        view[left, shares[left].argmax(axis=1)] = True
    return np.asarray(found & ~alone[:, None])


def _rows(layer: Gaussians) -> Floats:
    """Stated labels have no rows, and are taken at their word."""
    return np.asarray(layer.counts if layer.counts.any() else layer.counts + 100, float)


def _kinds(pairs: Mask) -> Indices:
    """A label with one counterpart lies within it."""
    split, shared = pairs.sum(axis=1, keepdims=True) > 1, pairs.sum(axis=0) > 1
    return np.where(pairs, split + 2 * shared, -1)


def _is_ranged(layer: Gaussians) -> bool:
    return all(label.range for label in layer.layer.labels)


def _by_ranges(source: Gaussians, target: Gaussians, period: float | None) -> Indices:
    def within(inner: tuple[float, float], outer: tuple[float, float]) -> bool:
        if not period:
            return outer[0] <= inner[0] and inner[1] <= outer[1]
        low, high = arc(inner, period)
        return shared_length(inner, outer, period) >= (high - low) * (1 - 1e-9)

    ours, theirs = (
        [label.range.bounds for label in layer.layer.labels if label.range]
        for layer in (source, target)
    )
    return np.array(
        [
            [
                (not within(own, other)) + 2 * (not within(other, own))
                if shared_length(own, other, period)
                else -1
                for other in theirs
            ]
            for own in ours
        ]
    )


def _under(source: Gaussians, target: Gaussians) -> Mask:
    """Pairs whose second is declared a parent of the first."""
    under = np.zeros((len(source.names), len(target.names)), dtype=bool)
    position = {fold(name): at for at, name in enumerate(target.names)}
    for at, name in enumerate(source.names):
        parents = map(fold, source.layer.declared.lineage(name)[1:])
        under[at, [position[parent] for parent in parents if parent in position]] = True
    return under
