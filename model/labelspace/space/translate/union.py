"""The finest scheme that several taxonomies support together, as a taxonomy of its own."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, count

import numpy as np

from labelspace.data.labels.cells import fold
from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.labels.targets import Floats, Mask
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Band, Label, Layer, Link, Readout, Taxonomy, Translation
from labelspace.space.translate.association import conditional
from labelspace.space.translate.conditionals import Conditional
from labelspace.space.translate.estimation.joining import known_sides
from labelspace.space.translate.estimation.outcomes import recorded
from labelspace.space.translate.estimation.sides import Side
from labelspace.space.translate.relations import pairs_that_matter
from labelspace.space.translate.rules import Rules
from labelspace.space.translate.translation import rules_by_label

Cell = dict[str, int]  # a label's position, for each taxonomy that has one there
Pair = tuple[str, str]


def union_of(
    space: FrozenSpace,
    taxonomies: Sequence[str],
    rules: Mapping[str, Rules],
    name: str | None = None,
) -> Taxonomy:
    """The space's own union of `taxonomies`, if it still holds; else a new one to add to it.

    `rules` are by the taxonomy that they translate into. With a `name` it is always new.
    """
    taxonomies, layers, links = list(dict.fromkeys(taxonomies)), [], []
    for attribute in space.axes:
        own = {
            each: space.gaussians(each, attribute)
            for each in taxonomies
            if attribute in space.taxonomy(each).attributes
        }
        if own:
            cells, masses = _cells(space, own, rules)
            layer, cells = _layer(attribute, own, cells, masses, space.attribute(attribute).period)
            layers.append(layer)
            links += [
                Link(attribute=attribute, label=label.name, taxonomy=t, same_as=own[t].names[at])
                for label, cell in zip(layer.labels, cells, strict=True)
                for t, at in cell.items()
            ]
    for known in reversed(space.taxonomies.values()):
        if not name and known.origin == "union" and _members(known.links) == _members(links):
            return known
    names = ("union", *(f"union-{n}" for n, _ in zip(count(2), space.taxonomies)))
    name = name or next(each for each in names if each not in space.taxonomies)
    union = Taxonomy(name=name, origin="union", layers=layers, links=links)
    grown = space.with_addition(union)
    found = [each for layer in layers for each in _translations(grown, union, layer.attribute)]
    return union.model_copy(update={"translations": found})


def _members(links: Sequence[Link]) -> set[frozenset[tuple[str, str, str]]]:
    cells: dict[Pair, set[tuple[str, str, str]]] = {}
    for link in links:
        member = link.attribute, link.taxonomy, link.same_as
        cells.setdefault((link.attribute, link.label), set()).add(member)
    return set(map(frozenset, cells.values()))


def _cells(
    space: FrozenSpace, layers: Mapping[str, Gaussians], rules: Mapping[str, Rules]
) -> tuple[list[Cell], Floats]:
    """Sets of labels of which every two go together, and the share of rows that each holds."""
    shares: dict[Pair, Floats] = {}
    joined: dict[Pair, Mask] = {}
    for a, b in combinations(layers, 2):
        attribute = layers[a].layer.attribute
        forth, back = conditional(space, attribute, a, b), conditional(space, attribute, b, a)
        shares[a, b], shares[b, a] = forth.alone + 1e-4, back.alone + 1e-4
        joined[a, b] = pairs_that_matter(forth, back, space.attribute(attribute).period)
        joined[b, a] = joined[a, b].T
        for own, other in ((a, b), (b, a)):
            for at, rule in rules_by_label(
                space, rules.get(other, Rules()), own, attribute
            ).items():
                if not rule.drop:
                    named = set(map(layers[other].find, rule.allowed))
                    joined[own, other][at] = [n in named for n in range(len(layers[other].names))]
    cells: list[Cell] = []
    for name, layer in layers.items():
        cells = _split(cells, name, len(layer.names), joined, shares)

    def mass(cell: Cell) -> float:
        return math.fsum(
            layers[a].prior[at] * math.prod(shares[a, b][at, cell[b]] for b in cell if b != a)
            for a, at in cell.items()
        )

    return cells, np.array(list(map(mass, cells)))


def _split(
    cells: list[Cell],
    name: str,
    labels: int,
    joined: Mapping[Pair, Mask],
    shares: Mapping[Pair, Floats],
) -> list[Cell]:
    """`cells`, divided by one more taxonomy's labels."""
    if not cells:
        return [{name: at} for at in range(labels)]
    votes = [[joined[t, name][at] for t, at in cell.items()] for cell in cells]
    every, some = (np.array([how(each, axis=0) for each in votes]) for how in (np.all, np.any))
    weight = some * np.array(
        [np.prod([shares[t, name][at] for t, at in cell.items()], axis=0) for cell in cells]
    )
    # Three taxonomies may disagree. A label that has any counterpart then takes its likeliest.
    for view, weights in ((every, weight), (every.T, weight.T)):
        left = np.flatnonzero(~view.any(axis=1) & weights.any(axis=1))
        view[left, weights[left].argmax(axis=1)] = True
    split = [
        [cell | {name: at} for at in np.flatnonzero(row).tolist()] or [cell]
        for cell, row in zip(cells, every, strict=True)
    ]
    alone = [{name: at} for at in np.flatnonzero(~every.any(axis=0)).tolist()]
    return [cell for parts in split for cell in parts] + alone


def _layer(
    attribute: str,
    layers: Mapping[str, Gaussians],
    cells: list[Cell],
    masses: Floats,
    period: float | None,
) -> tuple[Layer, list[Cell]]:
    """With the cells in the order of its labels."""
    rows, labels = sum(layer.counts.sum() for layer in layers.values()), []
    members = [[layers[t].layer.labels[at] for t, at in cell.items()] for cell in cells]
    for own, share in zip(members, masses / masses.sum(), strict=True):
        precisions = np.array([each.sd for each in own]) ** -2.0
        labels.append(
            Label(
                name="",
                mean=np.average([each.mean for each in own], axis=0, weights=precisions).tolist(),
                sd=(precisions.max(axis=0) ** -0.5).tolist(),
                count=round(share * rows),
                frequency=share,
                examples=min(own, key=lambda each: each.count).examples,
                range=None if period else _common([each.range for each in own]),
            )
        )
    names = _names(layers, cells, labels)
    labels = [label.model_copy(update={"name": n}) for label, n in zip(labels, names, strict=True)]
    if not all(layer.ordered for layer in layers.values()):
        return Layer(attribute=attribute, labels=labels), cells
    # Slivers between two nearly equal cuts got no label, so neighbours meet half way.
    edges = np.array(
        [
            [
                how(each.band.bounds[end] for each in own if each.band)
                for end, how in enumerate((max, min))
            ]
            for own in members
        ]
    )
    order = np.argsort(np.clip(edges, -1e4, 1e4).sum(axis=1), kind="stable")
    cuts = np.maximum.accumulate(np.clip((edges[order[:-1], 1] + edges[order[1:], 0]) / 2, -9, 9))
    bands = map(Band.between, [-np.inf, *cuts], [*cuts, np.inf])
    labels = [labels[at].model_copy(update={"band": b}) for at, b in zip(order, bands, strict=True)]
    floor = max(layer.layer.readout.floor for layer in layers.values())
    layer = Layer(attribute=attribute, labels=labels, readout=Readout(floor=floor))
    return layer, [cells[at] for at in order]


def _common(ranges: Sequence[Band | None]) -> Band | None:
    lows, highs = zip(*(each.bounds if each else (0, 0) for each in ranges), strict=True)
    return Band.between(max(lows), min(highs)) if all(ranges) and max(lows) < min(highs) else None


def _names(layers: Mapping[str, Gaussians], cells: list[Cell], labels: list[Label]) -> list[str]:
    """The name of a label that a cell is all of; else its range; else its labels' names."""
    uses = Counter(member for cell in cells for member in cell.items())
    found = []
    for cell, label in zip(cells, labels, strict=True):
        named = {(t, at): layers[t].names[at] for t, at in cell.items()}
        if whole := [member for member in named if uses[member] == 1]:
            found.append((named[whole[0]], whole[0][0]))
        elif label.range:
            found.append((_in_words(label.range), "+".join(cell)))
        else:
            distinct = {fold(name): name for name in reversed(named.values())}
            found.append((" & ".join(reversed(distinct.values())), "+".join(cell)))
    times, names = Counter(fold(name) for name, _ in found), dict[str, str]()
    for name, taxonomy in found:
        name = name if times[fold(name)] == 1 else f"{name} ({taxonomy})"
        free = next(
            n for n in (f"{name} {at or ''}".strip() for at in count()) if fold(n) not in names
        )
        names[fold(free)] = free
    return list(names.values())


def _in_words(band: Band) -> str:
    if band.low is None:
        return f"under {band.high:.10g}"
    return (
        f"{band.low:.10g} or more" if band.high is None else f"{band.low:.10g} to {band.high:.10g}"
    )


def _translations(space: FrozenSpace, union: Taxonomy, attribute: str) -> list[Translation]:
    """From each taxonomy that the union joins, and back."""
    cells, sd = space.gaussians(union.name, attribute), space.attribute(attribute).sd
    sides, found = known_sides(space, attribute), []
    for name, members in union.members(attribute).items():
        layer = space.gaussians(name, attribute)
        inside = np.array([[member == own for member in members] for own in layer.names])
        others = [each for key, each in space.translations.items() if key[::2] == (name, attribute)]
        others = [each for each in others if each.score.target in union.members(attribute)]
        forth = replace(
            Conditional.within(inside, layer, cells),
            blur=max((each.blur for each in others), default=0.0),
        )
        both = sides.get(name) or Side.drawn(name, layer, sd), Side.drawn(union.name, cells, sd)
        doubts = list(
            {doubt.text: doubt for each in others for doubt in each.score.doubts}.values()
        )
        found += recorded(both, (forth, Conditional.within(inside.T, cells, layer)), None, doubts)
    return found
