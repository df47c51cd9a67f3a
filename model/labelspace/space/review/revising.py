"""A translation, corrected by rows whose label in the target is known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from labelspace.space.labels.bands.layer import Bands
from labelspace.space.labels.gaussians import softmax
from labelspace.space.labels.targets import Floats, Indices, Mask
from labelspace.space.lazy_scipy import approx_fprime, minimize
from labelspace.space.translate.conditionals import Conditional, normalised
from labelspace.space.translate.estimation.sides import Side

_STRENGTHS = (2.0, 8.0, 32.0, 512.0)  # in rows: what a label's shares may be worth beside answers
_USUAL = 32.0  # of those, for a table. Bands move by their cuts, and usually take the last.
_STRAYS = (0.0, 0.1, 0.5, 1.0)
_FOLDS = 5
_WRONG = 0.01  # the share of answers taken to be slips
_MISPLACED, _STRETCHED = 0.08, 0.2  # prior sds: of a cut beyond its blur, and of the log stretch
_WIDTHS = (0.2, 1.0, 2.5)  # factors on those, among which the answers choose
_LACKING = np.array([0.005, 0.5, 0.995])  # the share of a label's rows that may lack a counterpart
_PARTLY = 0.03  # the prior probability of the second of those
_LEAST_SHARE = 1e-6


@dataclass(frozen=True)
class Seen:
    """Rows of a translation's source. One with several labels goes by its first."""

    code: Indices
    sample: Floats  # the target's probabilities, from the sample alone
    points: Floats
    sd: Floats

    @classmethod
    def of(cls, side: Side, given: Conditional) -> "Seen":
        return cls(
            side.targets.codes[:, 0], side.seen_by(given.target), side.rows.points, side.rows.sd
        )

    def take(self, rows: Indices | Mask) -> "Seen":
        return Seen(self.code[rows], self.sample[rows], self.points[rows], self.sd[rows])

    def labels(self, given: Conditional) -> Floats:
        return normalised(given(self.code, self.sample, self.points, self.sd))

    def outcomes(self, given: Conditional) -> Floats:
        """(rows, target labels + 1). The last is the probability of no label."""
        missing = given.missing[self.code, None]
        return np.column_stack([(1 - missing) * self.labels(given), missing])


def revise(given: Conditional, rows: Seen, answers: Indices) -> tuple[Conditional, Floats]:
    """With each row's `outcomes` as the other rows' answers give them. An answer of -1 is none."""
    held_out = np.zeros((len(_STRENGTHS), len(answers), len(given.target.names) + 1))
    for out in (
        np.arange(len(answers)) % _FOLDS == fold for fold in range(min(_FOLDS, len(answers)))
    ):
        shifted = _shifted(given, rows.take(~out), answers[~out])
        for at, strength in enumerate(_STRENGTHS):
            taught = _reweighted(shifted, rows.take(~out), answers[~out], strength)
            held_out[at, out] = rows.take(out).outcomes(taught)
    logs = np.log(held_out[:, np.arange(len(answers)), answers] + _WRONG).sum(axis=1)
    # The usual one stands, unless the answers speak against it.
    logs[-1 if given.banded else _STRENGTHS.index(_USUAL)] += 1
    best = int(logs.argmax())
    return _reweighted(_shifted(given, rows, answers), rows, answers, _STRENGTHS[best]), held_out[
        best
    ]


def mirrored(back: Conditional, before: Conditional, after: Conditional) -> Conditional:
    """`back`, with what a review taught the opposite translation."""
    change = ((after.odds + 1e-300) / (before.odds + 1e-300)).T
    gained = (
        after.alone * (1 - after.missing[:, None]) - before.alone * (1 - before.missing[:, None])
    ).T
    change = (
        np.where(before.odds.T > 0, change, 1) * (1.001 - after.missing) / (1.001 - before.missing)
    )
    odds = (back.odds + _LEAST_SHARE * back.possible) * change
    # A label that has turned out to be another's counterpart has one too.
    missing = np.where(gained.max(axis=1) > 0.5, 0, back.missing)
    back = replace(back, odds=odds, missing=missing, blur=after.blur)
    if isinstance(back.source, Bands) and isinstance(back.target, Bands) and after.shifts:
        shifts = -np.interp(back.target.cuts, back.source.cuts, after.shifts)
        return replace(back, shifts=shifts.tolist(), stray=after.stray)
    return back


def alternatives(given: Conditional, count: int, rng: np.random.Generator) -> Iterator[Conditional]:
    """Translations that the evidence so far would allow as well."""
    for _ in range(count):
        if given.banded:
            cuts = len(given.target.names) - 1
            shifts = _root(given.blur, cuts) @ rng.standard_normal(cuts) + (given.shifts or 0.0)
            stretch = given.stretch * np.exp(_STRETCHED * rng.standard_normal())
            yield replace(given, shifts=shifts.tolist(), stretch=stretch, blur=0.0)
        else:
            rows = np.minimum(given.source.counts[:, None] * given.target.skill + 2, _USUAL)
            shares = given.alone + 0.01 / given.alone.shape[1]
            odds = given.odds * (rng.gamma(rows * shares) / (rows * shares) + 1e-9)
            yield replace(
                given, odds=odds, missing=np.asarray(rng.random(len(rows)) < given.missing, float)
            )


def _root(blur: float, cuts: int) -> Floats:
    """Of the prior covariance of the cuts' shifts: they move together, and each by itself."""
    return np.asarray(np.linalg.cholesky((_MISPLACED + blur) ** 2 * (2 + np.eye(cuts))))


def _shifted(given: Conditional, rows: Seen, answers: Indices) -> Conditional:
    """Between bands: the likeliest places of the target's cuts, for the source's rows."""
    rows, answers = rows.take(answers >= 0), answers[answers >= 0]
    if not (given.banded and len(answers)):
        return given
    root = _root(given.blur, len(given.target.names) - 1)

    def tried(numbers: Floats, stray: float = 0.0) -> Conditional:
        shifts, stretch = root @ numbers[1:], float(np.exp(_STRETCHED * numbers[0]))
        return replace(given, shifts=shifts.tolist(), stretch=stretch, blur=0.0, stray=stray)

    def logs(numbers: Floats, stray: float = 0.0) -> Floats:
        right = rows.labels(tried(numbers, stray))[np.arange(len(answers)), answers]
        return np.asarray(np.log(right + _WRONG))

    def loss(numbers: Floats) -> float:
        return float(numbers @ numbers / (2 * max(_WIDTHS) ** 2) - logs(numbers).sum())

    # A cut that lies in the wrong band gives no slope, so the search starts from several places.
    together = np.append(0, np.linalg.solve(root, np.full(len(root), root[0, 0])))
    start = min((step * together for step in np.linspace(-8, 8, 25)), key=loss)
    best = minimize(loss, start, method="L-BFGS-B", options={"maxiter": 25, "ftol": 1e-5}).x
    slopes = approx_fprime(best, logs, 1e-3).reshape(len(answers), -1)
    mean, covariance = _averaged(best, slopes.T @ slopes)
    stray = max(_STRAYS, key=lambda each: logs(mean, each).sum() - 3 * (each != given.stray))
    blur = np.sqrt(max((root @ covariance[1:, 1:] @ root.T).mean(), 0))
    return replace(tried(mean, stray), blur=float(blur))


def _averaged(best: Floats, information: Floats) -> tuple[Floats, Floats]:
    """The posterior's mean and covariance, over priors of each width, by Laplace's method.

    `best` is the mode under the widest. Answers that agree with the fit then hardly move it.
    """
    unit = np.eye(len(best))
    pull = (information + unit / max(_WIDTHS) ** 2) @ best
    covariances = np.linalg.inv([information + unit / width**2 for width in _WIDTHS])
    means = covariances @ pull
    evidence = (
        means @ pull / 2 + np.linalg.slogdet(covariances)[1] / 2 - len(best) * np.log(_WIDTHS)
    )
    weights = softmax(evidence)
    return weights @ means, np.tensordot(weights, covariances, 1)


def _reweighted(given: Conditional, rows: Seen, answers: Indices, strength: float) -> Conditional:
    """Odds under which the rows get their answers, as far as `strength` lets them move."""
    labels, found = len(given.source.names), answers >= 0
    lacking, having = (np.bincount(rows.code[each], minlength=labels) for each in (~found, found))
    prior = np.column_stack([1 - given.missing, np.full(labels, _PARTLY), given.missing])
    logs = np.outer(lacking, np.log(_LACKING)) + np.outer(having, np.log1p(-_LACKING))
    missing = softmax(np.log(prior + 1e-3) + logs) @ _LACKING
    missing = np.where(
        lacking > 0,
        missing,
        np.where(having > 0, np.minimum(missing, given.missing), given.missing),
    )
    rows, wanted = rows.take(found), np.zeros_like(given.odds)
    np.add.at(wanted, (rows.code, answers[found]), 1)
    odds = np.where(given.odds > 0, given.odds, _LEAST_SHARE * given.possible)
    expected = strength * (given.alone + _LEAST_SHARE) * (1.001 - given.missing[:, None])
    before, factors = rows.labels(replace(given, odds=odds)), np.ones_like(odds)
    for _ in range(30):
        had = expected * factors
        np.add.at(had, rows.code, normalised(before * factors[rows.code]))
        factors *= (wanted + expected) / had
    alone = normalised((given.alone + _LEAST_SHARE) * factors * given.possible)
    return replace(given, odds=odds * factors, alone=alone, missing=missing)
