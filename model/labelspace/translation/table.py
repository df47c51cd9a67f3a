"""How two taxonomies' labels go together. Every translation is read from this one table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from labelspace.arrays import Floats, Indices, Mask, Numbers, normalised
from labelspace.kinds.gaussians import Gaussians, Overlap
from labelspace.labels.constraints import possible
from labelspace.labels.sides import Sampled, Side
from labelspace.translation.records import Translation

ABSTAIN_BELOW = 0.4
MATTERS = 0.15  # of either label's rows: what a pair must hold, where only its share speaks for it
_LEAST_RATIO = 1e-3  # no sample rules a label out
_TRACE = 1e-9
_MOST_CELLS = 1_000_000  # rows times labels of one direction, or else 4 rows a label
_A_FEW = 3  # labels that a rule may name, and be taken to mean each


@dataclass(frozen=True)
class Table:
    """The matrices are (source labels, target labels)."""

    source: Gaussians
    target: Gaussians
    pairs: Floats  # the joint distribution of the two labels, up to a factor
    missing: Floats  # the column for "none": that each source label has no counterpart
    unmatched: Floats  # the row for "none": the same for each target label
    possible: Mask  # the pairs that declarations and rules leave open
    confidence: Floats | None = None  # that two labels correspond, where more than shares tell
    trust: float = 1.0
    overlap: Overlap | None = None

    @classmethod
    def within(cls, source: Gaussians, target: Gaussians, pairs: Mask) -> Self:
        """Exactly these `pairs` correspond, and a sample chooses among its label's."""
        missing, unmatched = (np.asarray(~pairs.any(axis=axis), float) for axis in (1, 0))
        shares = normalised(pairs * target.prior + _TRACE) * source.prior[:, None] * pairs
        return cls(source, target, shares, missing, unmatched, pairs, pairs.astype(float))

    @classmethod
    def of(
        cls, source: Gaussians, target: Gaussians, forth: Translation, back: Translation
    ) -> Self:
        ours, missing, sure = _read(forth, source, target)
        theirs, unmatched, their_sure = _read(back, target, source)
        pairs, confidence = np.maximum(ours, theirs.T), np.maximum(sure, their_sure.T)
        allowed = possible(source.layer, target.layer, source.period)
        table = cls(source, target, pairs, missing, unmatched, allowed, trust=forth.trust)
        known = confidence if confidence.any() else None
        return replace(table, confidence=known, overlap=source.overlap(target, forth))

    def reversed(self) -> "Table":
        return Table(
            self.target,
            self.source,
            self.pairs.T,
            self.unmatched,
            self.missing,
            self.possible.T,
            None if self.confidence is None else self.confidence.T,
            self.trust,
            self.overlap and self.overlap.reversed(),
        )

    @cached_property
    def open(self) -> Mask:
        """A label for which nothing is possible has no counterpart, and may be forced on any."""
        return np.asarray(self.possible | ~self.possible.any(axis=1, keepdims=True))

    @cached_property
    def shares(self) -> Floats:
        """p(target label | source label), given that there is one."""
        pairs = self.pairs * self.open
        return normalised(np.where(pairs.any(axis=1, keepdims=True), pairs, self.open))

    @cached_property
    def linked(self) -> Floats:
        """The probability that two labels correspond."""
        if self.confidence is not None:
            return self.confidence
        rows = self.source.counts * self.target.skill, self.target.counts * self.source.skill
        forth, back = matters(self.shares, rows[0]), matters(self.reversed().shares, rows[1])
        exist = np.outer(1 - self.missing, 1 - self.unmatched) * self.possible
        return np.asarray(np.maximum(forth, back.T) * exist)

    @cached_property
    def related(self) -> Mask:
        """Pairs that more likely correspond than not. A label with a counterpart keeps one."""
        related = self.linked > 0.5
        for view, table in ((related, self), (related.T, self.reversed())):
            left = np.flatnonzero((table.missing <= 0.5) & ~view.any(axis=1))
            view[left, table.shares[left].argmax(axis=1)] = True
        return np.asarray(related & np.outer(self.missing <= 0.5, self.unmatched <= 0.5))

    @property
    def abstain_below(self) -> float:
        """By default. Any of its label's counterparts is a fair label for a row, but a band's
        neighbour is a wrong one."""
        return ABSTAIN_BELOW if self.overlap else 0.0

    def __call__(self, code: Indices, samples: Sampled, ratios: Floats | None = None) -> Floats:
        """(rows, target labels): p(target label | the source label at `code`, the sample), given
        that there is one. `ratios` are the target's for these samples, if they are at hand."""
        if self.overlap:
            return normalised(self.overlap(code, samples) * (self.shares[code] > 0))
        ratios = self.target.ratios(samples) if ratios is None else ratios
        return normalised(self.shares[code] * tempered(ratios, self.trust))

    def outcomes(self, code: Indices, samples: Sampled, ratios: Floats | None = None) -> Floats:
        """(rows, target labels + 1). The last is the probability of no label."""
        missing = self.missing[code, None]
        return np.column_stack([(1 - missing) * self(code, samples, ratios), missing])

    def ruled(self, labels: Mask, allowed: Mask) -> "Table":
        """With zeros wherever rules keep some source `labels` from going.

        A rule that names a few labels vouches for them. One that names most only bars the rest,
        and may leave its label with no counterpart.
        """
        named, kept = allowed.sum(axis=1), (self.related & allowed).any(axis=1)
        few = (named <= max(1, allowed.shape[1] / 2)) | (~kept & (named <= _A_FEW))
        vouched, barred = (labels & few & (named > 0))[:, None], labels[:, None] & ~allowed
        least = np.where(vouched, MATTERS / np.maximum(named, 1)[:, None], _TRACE * labels[:, None])
        mass = self.pairs.sum(axis=1, keepdims=True) + _TRACE
        pairs = np.maximum(self.pairs, least * mass) * ~barred
        linked = np.where(vouched, allowed, self.linked * ~barred)
        open_to = self.possible & ~barred
        open_to |= allowed & (vouched | (labels & ~open_to.any(axis=1))[:, None])
        lost = np.maximum(self.missing, 1 - linked.max(axis=1))
        missing = np.where(labels & ~kept, lost, self.missing) * ~vouched[:, 0]
        changed = (linked > 0.5).any(axis=0) != (self.linked > 0.5).any(axis=0)
        unmatched = np.where(changed, 1 - linked.max(axis=0), self.unmatched)
        table = replace(self, pairs=pairs, possible=open_to, confidence=linked)
        return replace(table, missing=missing, unmatched=unmatched)


def affordable(side: Side, target: Gaussians) -> Side:
    """As many of its rows as are translated to estimate or score a table."""
    return side.some(max(_MOST_CELLS // len(target.names), 4 * len(side.targets.names)), 100)


def tempered(ratios: Floats, trust: float) -> Floats:
    return np.asarray((ratios + _LEAST_RATIO) ** trust)


def matters(shares: Floats, rows: Numbers) -> Floats:
    """The probability that each share is truly over `MATTERS`, if its label has so many `rows`."""
    error = 0.02 + np.sqrt(MATTERS * (1 - MATTERS) / (rows[:, None] + 10))
    return np.asarray((1 + np.tanh((shares - MATTERS) / error)) / 2)


def _read(stored: Translation, source: Gaussians, target: Gaussians) -> tuple[Floats, ...]:
    """The pairs, the column for "none" and the confidence, as one direction has them."""
    labels = [stored.labels[name] for name in source.names]
    position = {name: at for at, name in enumerate(target.names)}
    pairs, confidence = np.zeros((2, len(labels), len(position)))
    for at, (own, count) in enumerate(zip(labels, source.counts, strict=True)):
        weight = (count + 1) * (1 - own.missing) + _TRACE if own.weight is None else own.weight
        pairs[at, [position[name] for name in own.shares]] = list(own.shares.values())
        pairs[at] *= weight
        confidence[at, [position[name] for name in own.confidence]] = list(own.confidence.values())
    return pairs, np.array([each.missing for each in labels]), confidence
