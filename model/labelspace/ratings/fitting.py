"""Learning a rating from rated samples, and putting two datasets' ratings on one scale."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import scipy

from labelspace.arrays import Floats
from labelspace.kinds.bands.ordering import correlation
from labelspace.kinds.bands.populations import expected_offset
from labelspace.labels.records import Band
from labelspace.labels.sides import Sampled
from labelspace.ratings.records import Conversion, Population, Predictor, Rating
from labelspace.ratings.scale import Scale, along, features
from labelspace.regression.kernel import Kernel
from labelspace.regression.linear import posterior

_ROUNDS = 12
_KNOTS, _LANDMARKS = 41, 300
_MOST_CURVED = 128  # numbers in a sample. A longer one is an embedding, and is read linearly.
_MOST_STEPS = 200
TELLING = 0.3  # the correlation from which samples say something of a rating


def fit_rating(
    name: str, samples: Sampled, values: Floats, shares: Floats, kernel: Kernel | None = None
) -> Rating:
    """Bayesian ridge regression on the coordinates, which hold what all the labels taught, and on
    the samples themselves. `shares` says how much each axis is likely to matter."""
    roots, landmarks = [np.diag(np.sqrt(shares))], np.zeros((0, 0))
    if kernel and samples.values is not None:
        roots.append(np.eye(samples.values.shape[1]))
        if samples.values.shape[1] <= _MOST_CURVED:
            some = np.random.default_rng(0).permutation(len(values))[:_LANDMARKS]
            landmarks = kernel.scaled(samples.values[some]).round(5)
            roots.append(kernel.components(landmarks))
    groups = [g @ root for g, root in zip(features(samples, kernel, landmarks), roots, strict=True)]
    tried = []
    for knots, numbers in _transforms(values):
        scores = along(values, knots[1], knots[0])
        weights, left_out = _ridge(groups, scores)
        # The left-out log loss in the rating's own units, with a nat for each knot.
        slopes = along(scores + 0.1, *knots) - along(scores - 0.1, *knots)
        loss = np.log((np.std(scores - left_out) + 1e-9) * slopes).mean() + numbers / len(values)
        tried.append((loss, knots, weights, scores - left_out, along(left_out, *knots)))
    _, knots, weights, errors, found = min(tried, key=lambda each: each[0])
    found = found.clip(values.min(), values.max())
    scaling = [kernel.centre, kernel.spread, kernel.weight] if kernel and roots[1:] else []
    predictor = Predictor(
        knots=knots.tolist(),
        scaling=[each.tolist() for each in scaling],
        landmarks=landmarks.tolist(),
        weights=(scipy.linalg.block_diag(*roots, 1) @ weights).tolist(),
        sd=max(np.quantile(np.abs(errors), 0.9) / 1.645, 1e-3),
    )
    straight, steps = _ridge(groups[:1], values)[0], np.diff(np.unique(values))
    return Rating(
        name=name,
        weights=(roots[0] @ straight[:-1]).tolist(),
        offset=straight[-1],
        rows=len(values),
        r=correlation(found, values),
        rmse=np.sqrt(np.mean((found - values) ** 2)),
        span=Band(low=values.min(), high=values.max()),
        step=steps.min() if len(steps) < min(_MOST_STEPS, len(values) / 2) else 0,
        predictor=predictor,
    )


def _transforms(values: Floats) -> Iterator[tuple[Floats, int]]:
    """Knots, and how many numbers they were fitted with. A skewed rating, such as an income, is
    better read by its ranks or its logarithm."""
    yield np.array([[0, 1], [values.mean(), values.mean() + values.std()]]), 0
    distinct, counts = np.unique(values, return_counts=True)
    ranks = scipy.special.ndtri((counts.cumsum() - counts / 2) / len(values))
    at = np.unique(np.searchsorted(ranks, np.linspace(ranks[0], ranks[-1], _KNOTS)))
    yield np.stack([ranks[at], distinct[at]]), len(at)
    if distinct[0] > 0:
        knots, logs = np.geomspace(distinct[0], distinct[-1], _KNOTS), np.log(values)
        yield np.stack([(np.log(knots) - logs.mean()) / logs.std(), knots]), 1


def _ridge(groups: Sequence[Floats], outputs: Floats) -> tuple[Floats, Floats]:
    """The weights with a constant, and each row's left-out prediction. Each group of features has
    its own penalty, by MacKay's rule."""
    inputs, rows, mean = np.hstack(groups), len(outputs), outputs.mean()
    centre, group = inputs.mean(axis=0), np.repeat(range(len(groups)), [g.shape[1] for g in groups])
    inputs, spread = inputs - centre, outputs.std()
    gram, outputs = inputs.T @ inputs, (outputs - mean) / spread
    usual = penalties = np.bincount(group, gram.diagonal()) / rows + 1e-9
    for _ in range(_ROUNDS):
        weights, root, settled = posterior(gram, outputs @ inputs, penalties, group)
        errors = outputs - inputs @ weights
        noise = (errors @ errors + 1e-3) / max(rows - 1 - settled.sum(), 0.5)
        penalties = noise * (settled + 0.1) / (np.bincount(group, weights**2) + 1e-3 / usual)
    free = np.maximum(1 - 1 / rows - np.square(inputs @ root).sum(axis=1), 1e-6)
    weights *= spread
    return np.append(weights, mean - centre @ weights), mean + spread * (outputs - errors / free)


def ceiling(raters: Sequence[Floats]) -> float | None:
    """The correlation between the raters' mean and the truth. Each is (rows, raters), with gaps."""
    rows = [row[np.isfinite(row)] for each in raters for row in each]
    if len(several := [row for row in rows if len(row) > 1]) < 2:
        return None
    noise = np.mean([row.var(ddof=1) for row in several]) * np.mean([1 / len(row) for row in rows])
    return float(np.sqrt(max(0, 1 - noise / np.var([row.mean() for row in rows]))))


def population(rating: Rating, rated: Sampled, others: Sampled, kernel: Kernel) -> Population:
    """Of some `others`, which have labels and no rating."""
    both = Sampled.joined([replace(each, odds=None) for each in (others, rated)])
    own = np.arange(len(both)) < len(others)
    assert both.values is not None
    mean, sd = Scale(rating).predict(both)
    sds, rng = np.full_like(mean, sd), np.random.default_rng(0)
    found = expected_offset(own, mean[~own].mean(), mean, sds, kernel.scaled(both.values), rng)
    return Population(offset=found.mean, sd=found.sd)


def conversion(first: Rating, samples: Sampled, values: Floats) -> Conversion | None:
    """Gives another dataset's `values` the mean and the spread that the `first` rating expects of
    their samples. None if the samples say too little."""
    expected = Scale(first).estimate(samples)[0]
    if min(abs(agreement := correlation(expected, values)), first.r) < TELLING:
        return None
    times = np.sign(agreement) * np.hypot(expected.std(), first.rmse) / values.std()
    return Conversion(times=times, plus=expected.mean() - times * values.mean())
