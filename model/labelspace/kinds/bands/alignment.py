"""Several taxonomies' cuts on one axis, given what their names and the user's links say.

Each taxonomy's cuts are known from its own rows, but for an offset. Every further piece of
evidence is one more linear equation with an error, and all are solved by least squares.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np
import scipy

from labelspace.arrays import Floats, Mask
from labelspace.config.ranges import Range
from labelspace.kinds.bands.populations import Offset
from labelspace.labels.names import grade, is_worded, words
from labelspace.regression.linear import inverse_cholesky

_TIED = 1e-3  # the error of an equation that ties two cuts
_NAMES_HOLD, _LINKS_HOLD = 9.0, 25.0  # the chi-square that a tie may cost before it is dropped
# Stated numbers map to the axis by a parabola: the prior sds of its bend, and of a cut off it.
_BEND, _ROUGH = 0.2, 0.05
_MISFIT = 0.15  # what the model may misplace a cut by, before stated ranges are doubted
_NARROWEST = 0.01


@dataclass(frozen=True)
class Scale:
    """One taxonomy's labels from the lowest to the highest, and the cuts between them."""

    taxonomy: str
    names: list[str]
    cuts: Floats
    covariance: Floats
    offset: Offset
    ranges: list[Range] | None = None
    declared: bool = False  # the user stated the ranges, so the samples cannot outweigh them
    fixed: bool = False  # it is in the space already


@dataclass
class Aligned:
    cuts: list[Floats]
    offsets: Floats
    blur: Floats  # (scales, scales): the sd of one's cuts beside another's
    ranged: bool  # whether the stated ranges were used
    contradicted: list[str] = field(default_factory=list)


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


def align(
    scales: Sequence[Scale],
    linked: Mapping[tuple[int, int], Mask],
    gaps: Mapping[tuple[int, int], Offset],
    *,
    use_names: bool,
) -> Aligned:
    """For a pair of scales, `linked` holds the labels declared the same, by rank, and `gaps` what
    their shared samples say of the second's offset less the first's."""
    ends = np.cumsum([len(scale.cuts) for scale in scales])
    unit = np.eye(ends[-1] + len(scales))
    *cuts, offsets = np.split(unit, ends)  # rows that each pick out one unknown

    def measured(misfit: float) -> _Equations:
        found = _Equations(unit[:0], np.zeros(0))
        for scale, own, offset in zip(scales, cuts, offsets, strict=True):
            white = inverse_cholesky(scale.covariance + misfit**2 * np.eye(len(own)))
            found += _Equations(white @ (own - offset), white @ scale.cuts)
            found += _equation(offset, scale.offset.mean, scale.offset.sd)
        for (a, b), gap in gaps.items():
            found += _equation(offsets[b] - offsets[a], gap.mean, gap.sd)
        return found

    equations, contradicted = measured(0), []
    ranged = [at for at, scale in enumerate(scales) if scale.ranges]
    numbers = np.array([low for at in ranged for low, _ in (scales[at].ranges or [])[1:]])
    if ranged[1:]:
        picks = np.vstack([cuts[at] for at in ranged])
        curve = min(_curves(numbers, picks), key=lambda each: (equations + each).solve()[1])
        cost = (measured(_MISFIT) + curve).solve()[1] - measured(_MISFIT).solve()[1]
        named = " and ".join(repr(scales[at].taxonomy) for at in ranged)
        holds = cost < _NAMES_HOLD + 2 * len(numbers)
        if not holds:
            contradicted.append(f"the ranges of {named} are on one scale")
        if holds or all(scales[at].declared for at in ranged):
            equations += curve
        else:
            ranged = []
    tied = []
    for a, b in combinations(range(len(scales)), 2):
        if (a in ranged and b in ranged) or (scales[a].fixed and scales[b].fixed):
            continue
        for (i, j), most in _ties(scales[a], scales[b], linked.get((a, b)), use_names).items():
            wider = equations + _equation(cuts[a][i] - cuts[b][j], 0, _TIED)
            if wider.solve()[1] - equations.solve()[1] < most:
                equations = wider
                tied.append((cuts[a][i].argmax(), cuts[b][j].argmax()))
            else:
                ours, theirs = (
                    f"{scale.names[at]!r} ends in {scale.taxonomy!r}"
                    for scale, at in ((scales[a], i), (scales[b], j))
                )
                contradicted.append(f"{ours} where {theirs}")
    found = equations.solve()[0]
    held = np.repeat([scale.fixed for scale in scales], np.diff(ends, prepend=0))
    found[: ends[-1]][held] = np.concatenate([scale.cuts for scale in scales])[held]
    for first, second in tied:
        found[[first, second]] = found[second if held[second] else first]
    if ranged[1:]:
        at = picks.argmax(axis=1)
        found[at] = _in_order(numbers, found[at], np.where(held[at], 1e9, 1))
    covariance = np.linalg.inv(equations.left.T @ equations.left)
    blur = np.zeros((len(scales), len(scales)))
    for a, b in product(range(len(scales)), repeat=2):
        if a != b and not (a in ranged and b in ranged):
            nearest = np.abs(np.subtract.outer(cuts[a] @ found, cuts[b] @ found)).argmin(axis=1)
            gap = cuts[a] - cuts[b][nearest]
            blur[a, b] = np.sqrt(np.einsum("ij,jk,ik->i", gap, covariance, gap).min())
    rising = [np.maximum.accumulate(own @ found) for own in cuts]
    return Aligned(rising, offsets @ found, np.minimum(blur, blur.T), bool(ranged), contradicted)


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
    return np.asarray(
        (scipy.optimize.isotonic_regression(means - steps, weights=mass).x + steps)[which]
    )


def _ties(
    first: Scale, second: Scale, linked: Mask | None, use_names: bool
) -> dict[tuple[int, int], float]:
    """Pairs of cuts that should be one, and the chi-square that each may cost."""

    def meaning(name: str) -> object:
        if (found := grade(name)) is not None:
            return found
        return tuple(words(name)) if use_names and is_worded(name) else object()

    ties = {}
    ours, theirs = ([meaning(name) for name in scale.names] for scale in (first, second))
    for i, j in product(range(len(first.cuts)), range(len(second.cuts))):
        around = None if linked is None else linked[i : i + 2, j : j + 2]
        if around is not None and around.trace() and not (around[0, 1] or around[1, 0]):
            ties[i, j] = _LINKS_HOLD
        elif use_names and ours[i : i + 2] == theirs[j : j + 2]:
            ties[i, j] = _NAMES_HOLD
    return ties
