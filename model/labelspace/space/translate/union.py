"""The finest scheme that several taxonomies support together, as a taxonomy of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count, permutations

import numpy as np

from labelspace.kinds.gaussians import Alignment
from labelspace.labels.records import Layer, Link, changed
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Taxonomy
from labelspace.space.translate.rules import Rules
from labelspace.space.translate.tables import ruled_table, side_of
from labelspace.translation.estimation import through_overlap
from labelspace.translation.recording import recorded
from labelspace.translation.records import Translation
from labelspace.translation.relations import relate
from labelspace.translation.table import Table
from labelspace.translation.union import Pair, union_layer


def union_of(
    space: FrozenSpace,
    taxonomies: Sequence[str],
    rules: Mapping[str, Rules],
    name: str | None = None,
) -> Taxonomy:
    """The space's own union of `taxonomies`, if it still holds; else a new one to add to it.

    `rules` are by the taxonomy that they translate into. With a `name` it is always new.
    """
    every, layers, links = list(map(space.taxonomy, dict.fromkeys(taxonomies))), [], []
    for attribute in space.axes:
        if joined := [each.name for each in every if attribute in each.attributes]:
            layer, own = _layer(space, attribute, joined, rules)
            layers.append(layer)
            links += own
    for known in reversed(space.taxonomies.values()):
        if not name and known.origin == "union" and _members(known.links) == _members(links):
            return known
    names = ("union", *(f"union-{n}" for n, _ in zip(count(2), space.taxonomies)))
    name = name or next(each for each in names if each not in space.taxonomies)
    union = Taxonomy(name=name, origin="union", layers=layers, links=links)
    grown = space.with_addition(union)
    grown.estimated |= space.estimated
    found = [each for layer in layers for each in _translations(grown, union, layer.attribute)]
    return changed(union, translations=found)


def _members(links: Sequence[Link]) -> set[frozenset[tuple[str, str, str]]]:
    cells: dict[Pair, set[tuple[str, str, str]]] = {}
    for link in links:
        member = link.attribute, link.taxonomy, link.same_as
        cells.setdefault((link.attribute, link.label), set()).add(member)
    return set(map(frozenset, cells.values()))


def _layer(
    space: FrozenSpace, attribute: str, names: list[str], rules: Mapping[str, Rules]
) -> tuple[Layer, list[Link]]:
    """Where a rule speaks of one of two labels, it says whether they go together."""
    ruled = {
        (a, b): ruled_table(space, attribute, a, b, rules.get(b, Rules()))
        for a, b in permutations(names, 2)
    }
    joined = {}
    for (a, b), forth in ruled.items():
        back = ruled[b, a]
        ours, theirs = (forth.labels | forth.silent)[:, None], back.labels | back.silent
        joined[a, b] = (relate(forth.table).kind >= 0) | (theirs & ~ours)
        joined[a, b] &= (relate(back.table).kind.T >= 0) | (ours & ~theirs)
    layers = {name: space.gaussians(name, attribute) for name in names}
    layer, cells = union_layer(layers, {pair: each.table for pair, each in ruled.items()}, joined)
    return layer, [
        Link(attribute=attribute, label=label, taxonomy=name, same_as=layers[name].names[at])
        for label, cell in zip(layer.names, cells, strict=True)
        for name, at in cell.items()
    ]


def _translations(space: FrozenSpace, union: Taxonomy, attribute: str) -> list[Translation]:
    """From each taxonomy that the union joins, and back. None is surer than those it rests on."""
    cells, found = space.gaussians(union.name, attribute), []
    for name, members in union.members(attribute).items():
        layer = space.gaussians(name, attribute)
        inside = np.array([[member == own for member in members] for own in layer.names])
        keys = ((name, other, attribute) for other in union.members(attribute) if other != name)
        others = [space.translations.get(key) or space.estimated[key] for key in keys]
        sides = side_of(space, attribute, name), side_of(space, attribute, union.name)
        trust = min((each.trust for each in others), default=1.0)
        table = replace(Table.within(layer, cells, inside), trust=trust)
        blur = max((each.blur for each in others), default=0.0)
        if overlap := layer.overlap(cells, Alignment(blur=blur)):
            divided = through_overlap(sides, (layer, cells), inside, overlap)
            table = replace(divided, confidence=table.confidence)
        doubts = {doubt.text: doubt for each in others for doubt in each.score.doubts}
        forth, back = recorded(sides, table, list(doubts.values()))
        least = min(each.score.expected_accuracy for each in (forth, *others))
        found += [changed(forth, score=changed(forth.score, expected_accuracy=least)), back]
    return found
