"""Labels on the rated axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from labelspace.ratings.records import Rating
from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.ratings import distributions

_MOST_PLOTTED = 60


@dataclass(frozen=True)
class Rated:
    attribute: str
    ratings: list[Rating]
    labels: list[tuple[str, str, list[Any]]]  # taxonomy, label, and each rating's distribution
    ends: list[list[float]]  # of the plot, for its two ratings
    points: list[tuple[str, str, float, float]]  # taxonomy, label, and its place from 0 to 1


def rated(space: FrozenSpace) -> list[Rated]:
    found = []
    for attribute in (each for each in space.axes if space.scales(each)):
        ratings = [each.rating for each in space.scales(attribute).values()]
        labels = [
            (taxonomy, label, list(own.values()))
            for taxonomy in space.with_rows(attribute)
            for label, own in distributions(space, attribute, taxonomy).items()
            if own
        ]
        shown = labels[:_MOST_PLOTTED]
        means = np.array([[each.mean for each in own[:2]] for *_, own in shown])
        low, high = means.min(axis=0), means.max(axis=0)
        places = (means - low) / np.maximum(high - low, 1e-12)
        points = [(t, name, at[0], at[-1]) for (t, name, _), at in zip(shown, places, strict=True)]
        ends = np.column_stack([low, high]).tolist()
        found.append(Rated(attribute, ratings, labels, ends, points if ratings[1:] else []))
    return found
