"""The finest scheme that several taxonomies support together, read from their joint tables."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np

from labelspace.arrays import Floats, Mask, normalised
from labelspace.config.spelling import fold
from labelspace.kinds.gaussians import Gaussians, Prior
from labelspace.labels.records import Band, Label, Layer
from labelspace.labels.sides import Sampled
from labelspace.translation.table import Table

Cell = dict[str, int]  # a label's position, for each taxonomy that has one there
Pair = tuple[str, str]

_ONE_DOMAIN = 0.75  # the trust in samples, from which a label's parts are taken to be all of it


class UnionLayer(Gaussians):
    """Each label is a cell: it stands for one label, at most, of each taxonomy that is joined."""

    def __init__(self, layer: Layer, parts: Sequence[tuple[Gaussians, list[str | None]]]) -> None:
        """Each part is a taxonomy's layer, and its label for each of these, if it has one."""
        super().__init__(layer)
        self._parts = [
            (part, np.array([-1 if name is None else part.find(name) for name in names]))
            for part, names in parts
        ]

    def ratios(self, samples: Sampled) -> Floats:
        """Among the cells of a row's own label, each other taxonomy has its full say."""
        ratios = np.ones((len(samples), len(self.names)))
        for layer, codes in self._parts:
            ratios *= np.where(codes >= 0, layer.ratios(samples)[:, codes] + 1e-12, 1)
        return ratios

    def probabilities(self, samples: Sampled, prior: Prior = "observed") -> Floats:
        """The taxonomies all see the one sample, so their ratios are averaged, not multiplied."""
        odds = self.ratios(samples) ** (1 / len(self._parts)) * self.prior
        return self.with_prior(normalised(odds), prior)

    def fits_no_label(self, samples: Sampled) -> Mask:
        unfitting = [layer.fits_no_label(samples) for layer, _ in self._parts]
        return np.asarray(np.all(unfitting, axis=0))


def union_layer(
    layers: Mapping[str, Gaussians], tables: Mapping[Pair, Table], joined: Mapping[Pair, Mask]
) -> tuple[Layer, list[Cell]]:
    """With the cell that each of its labels stands for: a set of labels of which every two are
    `joined`. Both mappings have every ordered pair of the `layers`."""
    shares, cells = {pair: table.shares + 1e-4 for pair, table in tables.items()}, list[Cell]()
    for name, layer in layers.items():
        cells = _split(cells, name, len(layer.names), joined, shares)
    masses = [
        math.fsum(
            layers[a].prior[at] * math.prod(shares[a, b][at, cell[b]] for b in cell if b != a)
            for a, at in cell.items()
        )
        for cell in cells
    ]
    for cell, mass in _remainders(layers, tables, cells):
        cells, masses = [*cells, cell], [*masses, mass]
    first, rows = next(iter(layers.values())), sum(each.counts.sum() for each in layers.values())
    members = [[layers[t].layer.labels[at] for t, at in cell.items()] for cell in cells]
    labels = [
        _label(own, mass / sum(masses), rows, first.period)
        for own, mass in zip(members, masses, strict=True)
    ]
    union = Layer(attribute=first.layer.attribute, labels=labels)
    union = union.with_labels(name=_names(layers, cells, labels))
    union, order = first.united(union, members) or (union, np.arange(len(cells)))
    return union, [cells[at] for at in order]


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
    likely = [np.prod([shares[t, name][at] for t, at in cell.items()], axis=0) for cell in cells]
    weight = some * np.array(likely)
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


def _remainders(
    layers: Mapping[str, Gaussians], tables: Mapping[Pair, Table], cells: list[Cell]
) -> list[tuple[Cell, float]]:
    """Between unlike datasets, nothing shows that a wide label's parts are all of it. So it keeps
    a cell for the rest, unless a part has its name."""
    found: list[tuple[Cell, float]] = []
    for name, layer in layers.items():
        trust = min((table.trust for pair, table in tables.items() if pair[0] == name), default=1)
        for at, label in enumerate(layer.names if trust < _ONE_DOMAIN else ()):
            parts = [cell for cell in cells if cell.get(name) == at]
            rest = {t: own for t, own in parts[0].items() if all(p.get(t) == own for p in parts)}
            others = {fold(layers[t].names[part[t]]) for part in parts for t in part.keys() - rest}
            if fold(label) not in others and rest not in [*parts, *(cell for cell, _ in found)]:
                found.append((rest, layer.prior[at] * (1 - trust)))
    return found


def _label(members: list[Label], share: float, rows: int, period: float | None) -> Label:
    precisions = np.array([each.sd for each in members]) ** -2.0
    return Label(
        name="",
        mean=np.average([each.mean for each in members], axis=0, weights=precisions).tolist(),
        sd=(precisions.max(axis=0) ** -0.5).tolist(),
        count=round(share * rows),
        frequency=share,
        examples=min(members, key=lambda each: each.count).examples,
        range=None if period else _common([each.range for each in members]),
    )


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
        numbered = (f"{name} {at or ''}".strip() for at in count())
        free = next(each for each in numbered if fold(each) not in names)
        names[fold(free)] = free
    return list(names.values())


def _in_words(band: Band) -> str:
    if band.low is None:
        return f"under {band.high:.10g}"
    if band.high is None:
        return f"{band.low:.10g} or more"
    return f"{band.low:.10g} to {band.high:.10g}"
