"""A heat map for each ordered pair of taxonomies that share an attribute."""

from dataclasses import dataclass
from itertools import permutations

from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.crosswalk import Entry, crosswalk

_MOST_PAIRS = 56  # every pair of eight taxonomies
_MOST_LABELS = 100  # on either side of a heat map


@dataclass(frozen=True)
class HeatMap:
    attribute: str
    columns: list[str]
    rows: dict[str, Entry]


@dataclass(frozen=True)
class Crosswalks:
    pairs: dict[tuple[str, str], list[HeatMap]]
    left_out: int


def crosswalks(space: FrozenSpace) -> Crosswalks:
    pairs = [
        (source, target)
        for source, target in permutations(space.taxonomies.values(), 2)
        if set(source.attributes) & set(target.attributes)
    ]
    drawn = [
        (source.name, target.name)
        for source, target in pairs
        if all(len(layer.labels) <= _MOST_LABELS for layer in (*source.layers, *target.layers))
    ][:_MOST_PAIRS]
    return Crosswalks({pair: _heat_maps(space, *pair) for pair in drawn}, len(pairs) - len(drawn))


def _heat_maps(space: FrozenSpace, source: str, target: str) -> list[HeatMap]:
    found = []
    for attribute, entries in crosswalk(space, source, target).attributes.items():
        rows, columns = (_along_first_axis(space, each, attribute) for each in (source, target))
        # Rows follow their closest column, so that agreement shows as a diagonal.
        place: dict[str | None, int] = {name: at for at, name in enumerate(columns)}
        rows.sort(key=lambda name: place.get(entries[name].best, len(columns)))
        found.append(HeatMap(attribute, columns, {name: entries[name] for name in rows}))
    return found


def _along_first_axis(space: FrozenSpace, taxonomy: str, attribute: str) -> list[str]:
    labels = space.taxonomy(taxonomy).layer(attribute).labels
    return [label.name for label in sorted(labels, key=lambda label: label.mean[0])]
