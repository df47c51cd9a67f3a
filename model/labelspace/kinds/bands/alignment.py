"""Several taxonomies' cuts on one axis, given what their names and the user's links say.

Each taxonomy's cuts are known from its own rows, but for an offset. Every further piece of
evidence is one more linear equation with an error, and all are solved by least squares.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import scipy

from labelspace.arrays import Floats, Indices
from labelspace.config.ranges import Range, read_ranges
from labelspace.kinds.bands.layer import BandLayer
from labelspace.kinds.bands.populations import Offset
from labelspace.kinds.bands.truncation import band_edges, log_mass
from labelspace.labels.hints import Hints
from labelspace.labels.names import grade, is_worded, scale, words
from labelspace.labels.records import Layer
from labelspace.labels.sides import Side, shared_rows
from labelspace.regression.linear import inverse_cholesky

_TIED = 1e-3  # the error of an equation that ties two cuts
_NAMES_HOLD, _LINKS_HOLD = 9.0, 25.0  # the chi-square that a tie may cost before it is dropped
# Stated numbers map to the axis by a parabola: the prior sds of its bend, and of a cut off it.
_BEND, _ROUGH = 0.2, 0.05
_MISFIT = 0.15  # what the model may misplace a cut by, before stated ranges are doubted
_NARROWEST = 0.01
_SHIFTS = np.linspace(-1.5, 1.5, 61)  # that samples with both labels choose among


@dataclass(frozen=True)
class Banded:
    """One taxonomy on the axis, before it is set beside the others."""

    side: Side
    order: Indices  # the labels' positions, from the lowest to the highest
    named: bool  # whether their names gave that order
    cuts: Floats
    covariance: Floats
    offset: Offset
    layer: Layer | None = None  # of one that is in the space already

    @classmethod
    def of_layer(cls, side: Side, bands: BandLayer) -> "Banded":
        certain = 1e-4 * np.eye(len(bands.cuts))
        return cls(side, bands.order, True, bands.cuts, certain, Offset(), bands.layer)

    @property
    def taxonomy(self) -> str:
        return self.side.targets.taxonomy

    @property
    def names(self) -> list[str]:
        """From the lowest label to the highest."""
        return [self.side.targets.names[at] for at in self.order]

    @property
    def declares_ranges(self) -> bool:
        """If the user stated them, the samples cannot outweigh them."""
        return len(self.side.targets.declared.ranges) == len(self.order)

    def ranges(self, use_names: bool, like: Sequence[str]) -> list[Range] | None:
        """From the lowest label to the highest. Names are read in the unit of those `like`."""
        if self.layer:
            known = self.layer.ranges
            return known and [known[at] for at in self.order]
        if self.declares_ranges:
            return sorted(map(self.side.targets.declared.bounds, self.side.targets.names))
        found = scale(self.side.targets.names, like) if use_names and self.named else None
        ranked = found and [found[at] for at in self.order]
        return ranked if ranked and ranked == sorted(ranked) else None


@dataclass(frozen=True)
class Aligned:
    cuts: list[Floats]
    offsets: Floats
    blur: Floats  # (taxonomies, taxonomies): the sd of one's cuts beside another's
    ranges: dict[int, list[Range]]  # of the taxonomies whose stated ranges were used
    contradicted: list[str]


@dataclass(frozen=True)
class _Equations:
    """`left @ unknowns = right`, give or take 1. The unknowns are the cuts, then the offsets."""

    left: Floats
    right: Floats

    def __add__(self, other: "_Equations") -> "_Equations":
        return _Equations(np.vstack([self.left, other.left]), np.append(self.right, other.right))

    def solve(self) -> tuple[Floats, float]:
        """The unknowns, and the chi-square that is left."""
        found = np.linalg.lstsq(self.left, self.right)[0].astype(float)
        return found, float(np.square(self.left @ found - self.right).sum())


def align(taxonomies: Sequence[Banded], hints: Hints) -> Aligned:
    ends = np.cumsum([len(each.cuts) for each in taxonomies])
    unit = np.eye(ends[-1] + len(taxonomies))
    *cuts, offsets = np.split(unit, ends)  # rows that each pick out one unknown
    pairs = list(combinations(range(len(taxonomies)), 2))
    gaps = {(a, b): gap for a, b in pairs if (gap := _shared_gap(taxonomies[a], taxonomies[b]))}

    def measured(misfit: float) -> _Equations:
        found = _Equations(unit[:0], np.zeros(0))
        for each, own, offset in zip(taxonomies, cuts, offsets, strict=True):
            white = inverse_cholesky(each.covariance + misfit**2 * np.eye(len(own)))
            found += _Equations(white @ (own - offset), white @ each.cuts)
            found += _equation(offset, each.offset.mean, each.offset.sd)
        for (a, b), gap in gaps.items():
            found += _equation(offsets[b] - offsets[a], gap.mean, gap.sd)
        return found

    equations, contradicted, ranges = measured(0), [], _ranges(taxonomies, hints.use_names)
    numbers = np.array([low for own in ranges.values() for low, _ in own[1:]])
    if len(ranges) > 1:
        picks = np.vstack([cuts[at] for at in ranges])
        curve = min(_curves(numbers, picks), key=lambda each: (equations + each).solve()[1])
        cost = (measured(_MISFIT) + curve).solve()[1] - measured(_MISFIT).solve()[1]
        named = " and ".join(repr(taxonomies[at].taxonomy) for at in ranges)
        holds = cost < _NAMES_HOLD + 2 * len(numbers)
        if not holds:
            contradicted.append(f"the ranges of {named} are on one scale")
        if holds or all(taxonomies[at].declares_ranges for at in ranges):
            equations += curve
        else:
            ranges = {}
    unranged, tied = [(a, b) for a, b in pairs if not (a in ranges and b in ranges)], []
    for a, b in unranged:
        first, second = taxonomies[a], taxonomies[b]
        for (i, j), most in _ties(first, second, hints).items():
            wider = equations + _equation(cuts[a][i] - cuts[b][j], 0, _TIED)
            if wider.solve()[1] - equations.solve()[1] < most:
                equations = wider
                tied.append((cuts[a][i].argmax(), cuts[b][j].argmax()))
            else:
                contradicted.append(
                    f"{first.names[i]!r} ends in {first.taxonomy!r} where "
                    f"{second.names[j]!r} ends in {second.taxonomy!r}"
                )
    found = equations.solve()[0]
    held = np.repeat([each.layer is not None for each in taxonomies], np.diff(ends, prepend=0))
    found[: ends[-1]][held] = np.concatenate([each.cuts for each in taxonomies])[held]
    for ours, theirs in tied:
        found[[ours, theirs]] = found[theirs if held[theirs] else ours]
    if len(ranges) > 1:
        at = picks.argmax(axis=1)
        found[at] = _in_order(numbers, found[at], np.where(held[at], 1e9, 1))
    covariance = np.linalg.inv(equations.left.T @ equations.left)

    def least_sd(ours: Floats, theirs: Floats) -> float:
        """Of the gap between one of our cuts and the nearest of theirs."""
        gap = ours - theirs[np.abs(np.subtract.outer(ours @ found, theirs @ found)).argmin(axis=1)]
        return float(np.sqrt(np.einsum("ij,jk,ik->i", gap, covariance, gap).min()))

    blur = np.zeros((len(taxonomies), len(taxonomies)))
    for a, b in unranged:
        blur[a, b] = blur[b, a] = min(least_sd(cuts[a], cuts[b]), least_sd(cuts[b], cuts[a]))
    rising = [np.maximum.accumulate(own @ found) for own in cuts]
    return Aligned(rising, offsets @ found, blur, ranges, contradicted)


def _ranges(taxonomies: Sequence[Banded], use_names: bool) -> dict[int, list[Range]]:
    """Of those that have any, in the unit of the first whose names state one."""
    every = (each.side.targets.names for each in taxonomies)
    like = next((names for names in every if read_ranges(names).unit), [])
    return {at: own for at, each in enumerate(taxonomies) if (own := each.ranges(use_names, like))}


def _shared_gap(first: Banded, second: Banded) -> Offset | None:
    """How far the second's cuts must move, for samples that have both labels to fit both."""
    here, there = (rows[:2000] for rows in shared_rows(first.side.prints, second.side.prints))
    if not len(here):
        return None
    rows, bounds = first.side.samples.take(here), []
    for each, shared in ((first, here), (second, there)):
        edges = band_edges(each.cuts, each.order)
        bounds += [edge[each.side.targets.codes[shared, :1]] for edge in edges]
    low = np.maximum(bounds[0], bounds[2] + _SHIFTS)
    high = np.maximum(np.minimum(bounds[1], bounds[3] + _SHIFTS), low)
    both, own = (
        log_mass(*((edge - rows.points) / rows.sd for edge in edges))
        for edges in ((low, high), bounds[:2])
    )
    logs = np.log(np.exp(both - np.maximum(own, -1e300)) + 0.02).sum(axis=0)
    weights = np.exp(logs - logs.max())
    mean = np.average(_SHIFTS, weights=weights)
    variance = np.average((_SHIFTS - mean) ** 2, weights=weights)
    return Offset(mean, float(np.hypot(variance**0.5, 0.02)))


def _equation(left: Floats, right: float, sd: float) -> _Equations:
    return _Equations(left[None] / sd, np.array([right / sd]))


def _curves(numbers: Floats, picks: Floats) -> list[_Equations]:
    """The cuts as a smooth function of their stated numbers, or of those numbers' logarithms."""
    found = []
    for along in (numbers, np.log(numbers)) if numbers.min() > 0 else (numbers,):
        u = (along - along.mean()) / (along.std() + 1e-12)
        # Cuts at nearly one number stray from the parabola together.
        rough = np.exp(-np.abs(u[:, None] - u) / 0.3)
        prior = 100 * (1 + np.outer(u, u)) + _BEND**2 * np.outer(u**2, u**2) + _ROUGH**2 * rough
        white = inverse_cholesky(prior + _TIED**2 * np.eye(len(u)))
        found.append(_Equations(white @ picks, np.zeros(len(u))))
    return found


def _in_order(numbers: Floats, cuts: Floats, weights: Floats) -> Floats:
    """The nearest cuts that rise with their numbers, and are equal where those are."""
    which = np.unique(numbers, return_inverse=True)[1]
    mass = np.bincount(which, weights)
    steps = _NARROWEST / len(mass) * np.arange(len(mass))
    means = np.bincount(which, weights * cuts) / mass
    rising = scipy.optimize.isotonic_regression(means - steps, weights=mass).x + steps
    return np.asarray(rising[which])


def _ties(first: Banded, second: Banded, hints: Hints) -> dict[tuple[int, int], float]:
    """Pairs of cuts that should be one, and the chi-square that each may cost."""
    if first.layer and second.layer:
        return {}

    def meaning(name: str) -> object:
        if (found := grade(name)) is not None:
            return found
        return tuple(words(name)) if is_worded(name) else object()

    ties, linked = {}, hints.linked(first.side.targets, second.side.targets)
    ours, theirs = list(map(meaning, first.names)), list(map(meaning, second.names))
    for i, j in product(range(len(first.cuts)), range(len(second.cuts))):
        around = linked[np.ix_(first.order[i : i + 2], second.order[j : j + 2])]
        if around.trace() and not (around[0, 1] or around[1, 0]):
            ties[i, j] = _LINKS_HOLD
        elif hints.use_names and ours[i : i + 2] == theirs[j : j + 2]:
            ties[i, j] = _NAMES_HOLD
    return ties
