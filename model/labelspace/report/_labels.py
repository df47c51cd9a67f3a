"""Each layer's labels: how many rows they have, and where they lie on a scale that all share."""

from dataclasses import dataclass

import numpy as np

from labelspace.labels.records import Label, Layer
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Taxonomy

_SHOWN_AXES = 3
_MOST_LABELS = 200


@dataclass(frozen=True)
class Row:
    label: Label
    share: float  # of the layer's rows
    bar: float  # of the commonest label's rows
    intervals: list[tuple[float, float]]  # mean - sd and mean + sd, as shares of the axis's span


@dataclass(frozen=True)
class Distribution:
    taxonomy: Taxonomy
    layer: Layer
    spans: list[tuple[float, float]]  # each shown axis's ends
    rows: list[Row]
    left_out: int  # the rarest labels


def distributions(space: FrozenSpace) -> list[Distribution]:
    return [each for attribute in space.axes for each in _of_attribute(space, attribute)]


def layers(space: FrozenSpace, attribute: str) -> list[tuple[Taxonomy, Layer]]:
    taxonomies = space.taxonomies.values()
    return [(each, each.layer(attribute)) for each in taxonomies if attribute in each.attributes]


def _of_attribute(space: FrozenSpace, attribute: str) -> list[Distribution]:
    every = [label for _, layer in layers(space, attribute) for label in layer.labels]
    if not every:
        return []
    means = np.array([label.mean[:_SHOWN_AXES] for label in every])
    sds = np.array([label.sd[:_SHOWN_AXES] for label in every])
    low, high = (means - sds).min(axis=0), (means + sds).max(axis=0)

    def intervals(label: Label) -> list[tuple[float, float]]:
        mean, sd = np.array(label.mean[:_SHOWN_AXES]), np.array(label.sd[:_SHOWN_AXES])
        return list(zip(*(np.array([mean - sd, mean + sd]) - low) / (high - low), strict=True))

    found = []
    for taxonomy, layer in layers(space, attribute):
        kept = sorted(layer.labels, key=lambda label: -label.count)[:_MOST_LABELS]
        total, most = max(1, sum(label.count for label in layer.labels)), max(1, kept[0].count)
        rows = [
            Row(label, label.count / total, label.count / most, intervals(label))
            for label in sorted(kept, key=lambda label: label.mean[0])
        ]
        spans = list(zip(low, high, strict=True))
        found.append(Distribution(taxonomy, layer, spans, rows, len(layer.labels) - len(kept)))
    return found
