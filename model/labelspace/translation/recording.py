"""A table as a manifest's two translations, with what a merge would make of each side's rows."""

from collections.abc import Sequence

import numpy as np

from labelspace.arrays import Floats
from labelspace.kinds.gaussians import Alignment
from labelspace.labels.hints import Hints
from labelspace.labels.records import Doubt
from labelspace.labels.sides import Side
from labelspace.translation import doubts
from labelspace.translation.records import Counterparts, Translation, TranslationScore
from labelspace.translation.table import Table, affordable

_PLAIN = 0.85  # the expected accuracy, both ways, from which samples need no help from labels
_ALWAYS_KEPT, _LEAST_SHARE = 8, 1e-5  # of one label's counterparts: the likeliest, and the rest


def recorded(
    sides: Sequence[Side], table: Table, found: Sequence[Doubt], *, judge: Hints | None = None
) -> list[Translation]:
    """From the first to the second, and back. With `judge`, the outcome may add to the doubts."""
    ways, names = (table, table.reversed()), [side.targets.taxonomy for side in sides]
    outcomes = [_outcome(side, way) for side, way in zip(sides, ways, strict=True)]
    if judge:
        # A region has room for one label, so a piece and its colour cannot be two attributes.
        right, silent = zip(*outcomes, strict=True)
        is_plain = judge.of_regions and min(right) >= _PLAIN
        found = [*found, *doubts.of_outcome(names, table, silent, is_plain=is_plain)]
    translations = []
    for at, (way, (accuracy, abstaining)) in enumerate(zip(ways, outcomes, strict=True)):
        score = TranslationScore(
            source=names[at],
            target=names[1 - at],
            attribute=table.source.layer.attribute,
            expected_accuracy=round(accuracy, 4),
            abstaining=round(abstaining, 4),
            doubts=list(found),
        )
        aligned = way.overlap.alignment if way.overlap else Alignment()
        stated = aligned.model_dump(include={*Alignment.model_fields})
        translations.append(
            Translation(score=score, labels=_labels(way), trust=way.trust, **stated)
        )
    return translations


def closest(table: Table) -> list[tuple[str | None, float]]:
    """For each source label, the target's that is closest in meaning, if any, and their similarity:
    the geometric mean of the chances that each becomes the other."""
    similarity = np.sqrt(table.shares * table.reversed().shares.T)
    best = (similarity * np.where(table.related, 1, 1e-6)).argmax(axis=1)
    return [
        (table.target.names[at] if related.any() else None, _short(own[at] * (1 - missing)))
        for at, related, own, missing in zip(
            best, table.related, similarity, table.missing, strict=True
        )
    ]


def _outcome(side: Side, table: Table) -> tuple[float, float]:
    """The shares of rows that are expected to be right, and to abstain."""
    source, side = table.source, affordable(side, table.target)
    row, code = side.targets.entries()
    outcomes = table.outcomes(code, side.samples.take(row))
    top, none = outcomes[:, :-1].max(axis=1), outcomes[:, -1]
    weights = (source.prior / np.maximum(np.bincount(code, minlength=len(source.names)), 1))[code]
    right, abstains = np.where(none > 0.5, none, top), (none > 0.5) | (top < table.abstain_below)
    return float(np.average(right, weights=weights)), float(np.average(abstains, weights=weights))


def _labels(table: Table) -> dict[str, Counterparts]:
    def by_name(values: Floats, least: float) -> dict[str, float]:
        kept = np.flatnonzero((values >= least) & (values > 0))
        return {table.target.names[at]: _short(values[at]) for at in kept}

    labels = {}
    for at, (best, similarity) in enumerate(closest(table)):
        shares, sure = table.shares[at], table.confidence
        labels[table.source.names[at]] = Counterparts(
            shares=by_name(shares, min(_LEAST_SHARE, np.sort(shares)[-_ALWAYS_KEPT:][0])),
            best=best,
            similarity=similarity,
            missing=round(float(table.missing[at]), 4),
            weight=_short(table.pairs[at].sum()),
            confidence={} if sure is None else by_name(sure[at], min(1e-3, sure[at].max())),
        )
    return labels


def _short(value: float) -> float:
    return float(f"{value:.5g}")
