"""What a merge would make of each side's rows, recorded as a pair of translations."""

from collections.abc import Sequence

import numpy as np

from labelspace.space.labels.targets import Floats, Mask
from labelspace.space.manifest import Counterparts, Doubt, Translation, TranslationScore
from labelspace.space.translate.conditionals import ABSTAIN_BELOW, Conditional, normalised
from labelspace.space.translate.estimation import doubts
from labelspace.space.translate.estimation.sides import Side

_MOST_CELLS = 2_000_000  # rows times labels that a translation is scored on
_ALWAYS_KEPT, _LEAST_SHARE = 32, 1e-5  # of one label's counterparts: the likeliest, and the rest
_BALANCING = 10  # rounds: run to the end, it would force pairs on labels that are lumped


def recorded(
    sides: Sequence[Side],
    both: Sequence[Conditional],
    linked: Mask | None,
    found: Sequence[Doubt],
    *,
    judge: bool = False,
    anchored: bool = False,
) -> list[Translation]:
    """From the first to the second, and back. With `judge`, the outcome may add to the doubts.

    `anchored` says that namesakes have settled which way each dataset leans.
    """
    forth, back = (_Outcome(side, given) for side, given in zip(sides, both, strict=True))
    similarity = _similarity(forth, back)
    linked = np.zeros(similarity.shape, dtype=bool) if linked is None else linked
    named = [(side.targets.taxonomy, side.targets.names) for side in sides]
    if judge:
        joint = (both[0].source.prior * (1 - both[0].missing))[:, None] * forth.shares + 1e-300
        found = [*found, *doubts.of_outcome(named, joint, [forth.abstaining, back.abstaining])]
    return [
        forth.record(named[1][0], similarity, linked, list(found), anchored),
        back.record(named[0][0], similarity.T, linked.T, list(found), anchored),
    ]


def _similarity(forth: "_Outcome", back: "_Outcome") -> Floats:
    """The geometric mean of the chances that each label becomes the other.

    A label is no closer in meaning for being common, so the table is first scaled until each
    label is as common as the root of its frequency.
    """
    table = np.sqrt(forth.division * back.division.T) + 1e-12
    rows, columns = (
        np.sqrt(each.given.source.prior) * (1.001 - each.given.missing) for each in (forth, back)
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
        self._side, self.given = side, given
        row, column = np.nonzero(side.targets.codes >= 0)
        code = side.targets.codes[row, column]
        odds = given(code, side.seen_by(target)[row], side.rows.points[row], side.rows.sd[row])
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        totals = 1e-6 * given.alone / given.alone.sum(axis=1, keepdims=True)
        np.add.at(totals, code, probabilities)
        self.shares: Floats = totals / totals.sum(axis=1, keepdims=True)
        # What a label means is not blurred by the rows that go by their samples alone.
        self.division = given.alone if given.stray and not given.banded else self.shares
        weights = (source.prior / np.maximum(np.bincount(code, minlength=len(totals)), 1))[code]
        right = (1 - given.missing[code]) * probabilities.max(axis=1)
        abstains = (right < ABSTAIN_BELOW) | (given.missing[code] > 0.5)
        self.abstaining = float(np.average(abstains, weights=weights))
        self._accuracy = float(np.average(np.maximum(right, given.missing[code]), weights=weights))

    def record(
        self, target: str, similarity: Floats, linked: Mask, found: list[Doubt], anchored: bool
    ) -> Translation:
        given, labels = self.given, {}
        names = given.target.names
        closeness = normalised(self.division / given.target.prior**0.25) if anchored else similarity
        for at, name in enumerate(given.source.names):
            shares, best = self.shares[at], int((closeness[at] + linked[at]).argmax())
            least = min(_LEAST_SHARE, np.sort(shares)[-_ALWAYS_KEPT:][0])
            kept = np.flatnonzero((shares >= least) & (given.odds[at] > 0))
            listed = (
                np.flatnonzero(given.odds[at])
                if given.source.ordered and given.target.ordered
                else kept
            )
            counts = given.source.counts
            placed = counts[at] or not counts.any() or linked[at].any() or given.source.ordered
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
        settings = {key: getattr(given, key) for key in ("blur", "stray", "stretch", "shifts")}
        return Translation(score=score, labels=labels, factors=factors, **settings)


def _short(value: float) -> float:
    return float(f"{value:.5g}")
