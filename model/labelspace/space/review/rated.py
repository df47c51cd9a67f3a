"""The part of a review that ratings play: as its answers, or in the rows that get a label."""

from collections.abc import Sequence

import numpy as np

from labelspace.arrays import Floats, normalised
from labelspace.ratings.records import Pairs
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Answer
from labelspace.space.review.rows import Labelled
from labelspace.space.translate.ratings import estimates, label_ratios


def rating_estimates(space: FrozenSpace, rows: Labelled, name: str) -> Floats:
    """(rows, 3): as a merge gives them, with their intervals."""
    targets, samples = rows.side.targets, rows.side.samples
    found = estimates(
        space, targets.attribute, targets.taxonomy, samples, targets.codes, {}, samples
    )
    return found[name].T


def label_chances(space: FrozenSpace, rows: Labelled, to: str) -> Floats:
    """(rows, labels), for rows that have only ratings."""
    attribute, samples = rows.side.targets.attribute, rows.side.samples
    alone = space.gaussians(to, attribute).probabilities(samples)
    return normalised(alone * label_ratios(space, attribute, to, samples, rows.given) + 1e-300)


def rating_pairs(
    space: FrozenSpace, rows: Labelled, name: str, answers: Sequence[Answer]
) -> list[Pairs]:
    """Of rows that were given a rating."""
    targets = rows.side.targets
    row, codes = targets.entries()
    expected = space.scales(targets.attribute)[name].predict(rows.side.samples)[0]
    found = Pairs(
        attribute=targets.attribute,
        rating=name,
        taxonomy=targets.taxonomy,
        labels=[targets.names[code] for code in codes],
        values=[answers[at].value for at in row],
        expected=expected[row].tolist(),
    )
    return [found] * bool(len(row))


def label_pairs(_: FrozenSpace, rows: Labelled, to: str, answers: Sequence[Answer]) -> list[Pairs]:
    """Of rated rows that were given a label."""
    labels = np.array([each.label for each in answers], object)
    return [
        Pairs(
            attribute=rows.side.targets.attribute,
            rating=name,
            taxonomy=to,
            labels=labels[known].tolist(),
            values=values[known].tolist(),
        )
        for name, values in rows.given.items()
        if (known := np.isfinite(values) & [label is not None for label in labels]).any()
    ]
