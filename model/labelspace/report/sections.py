"""What the report draws: labels, crosswalks, axes and ratings, as its templates take them."""

import base64
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from labelspace.arrays import Floats
from labelspace.labels.records import Example, Label, Layer
from labelspace.ratings.records import Rating
from labelspace.space.decoding import shows_pictures, traverse
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Taxonomy
from labelspace.space.translate.crosswalk import Entry, crosswalk
from labelspace.space.translate.ratings import distributions

_SHOWN_AXES, _MOST_LABELS = 3, 200  # in a layer's table
_MOST_PAIRS = 56  # every pair of eight taxonomies
_MOST_MAPPED = 100  # labels on either side of a heat map
_AT_EACH_END = 3  # labels of an axis
_MOST_TRAVERSALS, FRAMES = 8, 9
_MOST_PLOTTED = 60  # labels on the rated axes


@dataclass(frozen=True)
class Row:
    label: Label
    share: float  # of the layer's rows
    bar: float  # of the commonest label's rows
    intervals: list[list[float]]  # mean - sd and mean + sd, as shares of each axis's span


@dataclass(frozen=True)
class LabelTable:
    taxonomy: Taxonomy
    layer: Layer
    spans: list[tuple[float, float]]  # each shown axis's ends
    rows: list[Row]
    left_out: int  # the rarest labels


def label_tables(space: FrozenSpace, attribute: str) -> Iterator[LabelTable]:
    """Each layer's labels: how many rows they have, and where they lie on a shared scale."""
    layers = _layers(space, attribute)
    if not (every := [_band(label) for _, layer in layers for label in layer.labels]):
        return
    low, high = np.min(every, axis=(0, 1)), np.max(every, axis=(0, 1))
    spans = list(zip(low, high, strict=True))
    for taxonomy, layer in layers:
        kept = sorted(layer.labels, key=lambda label: -label.count)[:_MOST_LABELS]
        total, most = max(1, sum(label.count for label in layer.labels)), max(1, kept[0].count)
        rows = []
        for label in _along(kept):
            intervals = ((_band(label) - low) / (high - low)).T.tolist()
            rows.append(Row(label, label.count / total, label.count / most, intervals))
        yield LabelTable(taxonomy, layer, spans, rows, len(layer.labels) - len(kept))


def _layers(space: FrozenSpace, attribute: str) -> list[tuple[Taxonomy, Layer]]:
    taxonomies = space.taxonomies.values()
    return [(each, each.layer(attribute)) for each in taxonomies if attribute in each.attributes]


def _band(label: Label) -> Floats:
    """(2, shown axes): its mean less one sd, and plus one."""
    mean, sd = np.array(label.mean[:_SHOWN_AXES]), np.array(label.sd[:_SHOWN_AXES])
    return np.array([mean - sd, mean + sd])


def _along(labels: Iterable[Label], axis: int = 0) -> list[Label]:
    return sorted(labels, key=lambda label: label.mean[axis])


@dataclass(frozen=True)
class HeatMap:
    attribute: str
    columns: list[str]
    rows: dict[str, Entry]


def taxonomy_pairs(space: FrozenSpace) -> list[tuple[Taxonomy, Taxonomy]]:
    """The ordered ones that share an attribute."""
    pairs = permutations(space.taxonomies.values(), 2)
    return [(a, b) for a, b in pairs if set(a.attributes) & set(b.attributes)]


def crosswalks(
    space: FrozenSpace, pairs: list[tuple[Taxonomy, Taxonomy]]
) -> dict[tuple[str, str], list[HeatMap]]:
    """Of as many of `pairs` as can be drawn."""
    small = [
        (source, target)
        for source, target in pairs
        if all(len(layer.labels) <= _MOST_MAPPED for layer in (*source.layers, *target.layers))
    ]
    return {(a.name, b.name): list(_heat_maps(space, a, b)) for a, b in small[:_MOST_PAIRS]}


def _heat_maps(space: FrozenSpace, source: Taxonomy, target: Taxonomy) -> Iterator[HeatMap]:
    for attribute, entries in crosswalk(space, source.name, target.name).attributes.items():
        rows = [label.name for label in _along(source.layer(attribute).labels)]
        columns = [label.name for label in _along(target.layer(attribute).labels)]
        # Rows follow their closest column, so that agreement shows as a diagonal.
        place: dict[str | None, int] = {name: at for at, name in enumerate(columns)}
        rows.sort(key=lambda name: place.get(entries[name].best, len(columns)))
        yield HeatMap(attribute, columns, {name: entries[name] for name in rows})


@dataclass(frozen=True)
class Axis:
    name: str  # as an output's column
    index: int
    share: float | None  # of the variance between labels
    sd: float
    low: list[str]
    high: list[str]
    strip: str | None  # a PNG in base64
    examples: list[Example]


def axes(space: FrozenSpace, name: str) -> Iterator[Axis]:
    """What each means: the labels at its ends, and a traversal or typical rows along it."""
    attribute, decodes = space.attribute(name), shows_pictures(space)
    labels = [label for _, layer in _layers(space, name) for label in layer.labels]
    typical = space.manifest.findings.axis_examples
    examples = {each.axis: each.examples for each in typical if each.attribute == name}
    ends = min(_AT_EACH_END, len(labels) // 2)
    for axis in range(attribute.axes):
        names = [label.name for label in _along(labels, axis)]
        yield Axis(
            name=f"{name}_{axis}",
            index=axis,
            share=attribute.shares[axis] if attribute.shares else None,
            sd=attribute.sd[axis],
            low=list(dict.fromkeys(names))[:ends],
            high=list(dict.fromkeys(reversed(names)))[:ends],
            strip=_strip(space, name, axis) if decodes and axis < _MOST_TRAVERSALS else None,
            examples=examples.get(axis, []),
        )


def _strip(space: FrozenSpace, attribute: str, axis: int) -> str:
    file = io.BytesIO()
    traverse(space, attribute, axis, steps=FRAMES).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


@dataclass(frozen=True)
class Rated:
    attribute: str
    ratings: list[Rating]
    labels: list[tuple[str, str, list[Any]]]  # taxonomy, label, and each rating's distribution
    ends: list[list[float]]  # of the plot, for its two ratings
    points: list[tuple[str, str, float, float]]  # taxonomy, label, and its place from 0 to 1


def rated(space: FrozenSpace, attribute: str) -> Rated:
    """Labels on the rated axes."""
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
    return Rated(attribute, ratings, labels, ends, points if ratings[1:] else [])
