"""An attribute whose labels lie on no line: its axes sum up every taxonomy's log odds."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.linalg import block_diag, sqrtm
from scipy.special import log_softmax

from labelspace.space.kernels.ridge import some_of_each
from labelspace.space.labels.bands.placing import nearly_as_good
from labelspace.space.labels.gaussians import Gaussians, softmax
from labelspace.space.labels.placement import MIN_SD, place, place_with_odds
from labelspace.space.labels.targets import Floats, Indices, Targets
from labelspace.space.manifest import Attribute, Layer, UnusedAxis
from labelspace.training.axes.counting import AxisJudge, pairwise_kl
from labelspace.training.axes.orientation import MOST_ROTATED, between_labels, label_means, orient
from labelspace.training.axes.ring import ring_places
from labelspace.training.kernel.axes import Axes
from labelspace.training.kernel.classes import Classes
from labelspace.training.kernel.rows import Labelled

MOST_AUTO_AXES = 64
_MOST_COMPONENTS = 128  # of the log odds, among which the axes are sought
_SURVEYED = 20_000
_TOLERANCE, _NOISE = 0.005, 0.002  # what dropped axes may cost: of the whole gain, or in nats
_UNUSED = 6  # that are reported
_MOST_STRAIGHT = 32  # numbers in a vector, for the axes to be tried as straight lines through it
_COVERED, _COVERING = 0.9, 1.645


def fit_many_axes(
    rows: Labelled,
    classes: Classes,
    stated: int | None,
    rng: np.random.Generator,
    *,
    raw: bool,
    period: float | None = None,
) -> Axes:
    """`stated` is the most axes that the user allows. Only `raw` vectors are tried straight.

    With a `period` there are two axes, around which the labels lie.
    """
    layers, most = rows.layers, stated or MOST_AUTO_AXES
    some = np.sort(rng.permutation(len(rows.rows))[:_SURVEYED])
    on_some = [each.take(some) for each in layers]
    level = block_diag(*(np.eye(len(t.names)) - 1 / len(t.names) for t in layers))
    centre = classes.logits[some].mean(axis=0)
    centred = (classes.logits[some] - centre) @ level
    if period:
        predicted = np.hstack(list(map(softmax, classes.split(classes.logits[some]))))
        shares = np.hstack([each.shares() for each in on_some])
        wanted = shares @ ring_places(on_some, predicted, period) / shares.sum(axis=1)[:, None]
        # The circle keeps its own middle, so that a point's angle is its value.
        matrix = np.linalg.lstsq(centred, wanted - wanted.mean(axis=0), 1e-6)[0]
        matrix, centre = (
            level @ matrix,
            centre - wanted.mean(axis=0) @ np.linalg.pinv(level @ matrix),
        )
    else:
        matrix = level @ _axes(centred, on_some, rows.probe[some])
    points = (classes.logits - centre) @ matrix
    back = np.linalg.lstsq(points[some], (classes.logits[some] - centre) @ level)[0]
    weights, biases, count, unused = (
        classes.split(back),
        classes.split(centre),
        2,
        list[UnusedAxis](),
    )
    if not period:
        count, unused = _enough(points, layers, weights, biases, min(most, points.shape[1]), rng)
    turn = rows.earlier.turn(points[some, :count], on_some)
    matrix, points = matrix[:, :count] @ turn, points[:, :count] @ turn
    weights = [turn.T @ own[:count] for own in weights]
    placed = [
        place_with_odds(each.take(each.labelled), points[each.labelled], own[:count].T, bias)
        for each, own, bias in zip(layers, weights, biases, strict=True)
    ]

    def to_axes(scaled: Floats, logits: Floats) -> Floats:
        found: Floats = (logits - centre) @ matrix
        return found

    if raw and rows.values.shape[1] <= _MOST_STRAIGHT:
        scaled = classes.kernel.scaled(rows.values)
        middle = scaled[some].mean(axis=0)
        if period:
            straight, spare = np.linalg.lstsq(scaled[some] - middle, wanted)[0], list[UnusedAxis]()
            # A circle's two axes are equally long, and its middle need not be that of the rows.
            straight = straight @ np.linalg.pinv(sqrtm(np.cov((scaled[some] @ straight).T)).real)
            middle = middle - wanted.mean(axis=0) @ np.linalg.pinv(straight)
        else:
            straight, spare = _straight(scaled[some] - middle, on_some, rows.probe[some], most)
        straight = straight @ rows.earlier.turn(scaled[some] @ straight, on_some)
        lined = (scaled - middle) @ straight
        others = [place(each.take(each.labelled), lined[each.labelled]) for each in layers]
        # The directions were chosen on all rows, which flatters them by a nat for each number.
        loss, fewer = _loss(others) + straight.size / len(lined), lined.shape[1] < points.shape[1]
        base = np.mean([each.scores.base_log_loss for each in placed if each.scores] or [0])
        if loss < _loss(placed) or (fewer and nearly_as_good(loss, _loss(placed), float(base))):
            if fewer and not spare:  # the bent axes are those that it does without
                both, every = (
                    np.hstack([lined, points[:, lined.shape[1] :]])[some],
                    np.arange(len(some)),
                )
                judge = AxisJudge(both, _present(on_some), every, every)
                spare = judge.unused(list(range(lined.shape[1])), _UNUSED)
            points, placed, unused = lined, others, spare

            def to_axes(scaled: Floats, logits: Floats) -> Floats:
                found: Floats = (scaled - middle) @ straight
                return found

    spread = _spread(placed, layers, points, classes.logits)
    height = np.concatenate([np.full(len(link.gain), link.height) for link in classes.links])
    gain, bias = (
        np.concatenate([getattr(k, key) for k in classes.links]) for key in ("gain", "bias")
    )

    def formula(scaled: Floats, kernel: Floats) -> tuple[Floats, Floats]:
        logits = height * np.arcsinh(gain * (kernel @ classes.coefficients)) + bias
        found = to_axes(scaled, logits)
        return found, spread(found, logits)

    sd = spread(points, classes.logits)
    between = between_labels(label_means(points[some], _present(on_some))).diagonal()
    record = Attribute(
        name=layers[0].attribute,
        axes=points.shape[1],
        unused=unused,
        sd=np.sqrt(np.square(sd).mean(axis=0)).tolist(),
        shares=(between / (between.sum() + 1e-12)).tolist(),
    )
    return Axes(record, placed, points, sd, classes.landmarks, formula)


def _present(layers: Sequence[Targets]) -> list[Targets]:
    return [each for each in layers if each.labelled.any()]


def _loss(layers: Sequence[Layer]) -> float:
    return float(np.mean([each.scores.log_loss if each.scores else np.inf for each in layers]))


def _axes(centred: Floats, layers: Sequence[Targets], probe: Floats) -> Floats:
    """The matrix from `centred` to uncorrelated unit axes, the most telling first."""
    variances, vectors = np.linalg.eigh(centred.T @ centred)
    kept = vectors[:, variances >= 1e-8 * variances[-1]][:, -_MOST_COMPONENTS:]
    return np.asarray(kept @ orient(centred @ kept, _present(layers), probe, sharp=False))


def _enough(
    points: Floats,
    layers: Sequence[Targets],
    weights: list[Floats],
    biases: list[Floats],
    offered: int,
    rng: np.random.Generator,
) -> tuple[int, list[UnusedAxis]]:
    """The fewest leading axes that serve every layer about as well as all that are `offered`."""
    own: list[Indices] = [np.flatnonzero(each.labelled) for each in layers]
    own = [r[some_of_each(t.codes[r, 0], 4000, rng)] for r, t in zip(own, layers, strict=True)]
    shares = [each.take(rows).shares() for each, rows in zip(layers, own, strict=True)]
    # Rare labels count for more than their frequency, as they do in a macro score.
    shares = [each / np.sqrt(each.sum(axis=0) + 1) for each in shares]

    @cache
    def losses(count: int) -> Floats:
        odds = (
            points[r, :count] @ w[:count] + b for r, w, b in zip(own, weights, biases, strict=True)
        )
        pairs = zip(shares, odds, strict=True)
        return np.array([-(s * log_softmax(each, axis=1)).sum() / s.sum() for s, each in pairs])

    allowed = losses(offered) + np.maximum(_TOLERANCE * (losses(0) - losses(offered)), _NOISE)
    count = bisect_left(range(offered), True, 1, key=lambda n: bool((losses(n) <= allowed).all()))
    unused = []
    for axis in range(count, min(offered, count + _UNUSED)):
        pairs = zip(layers, own, strict=True)
        apart = np.concatenate([pairwise_kl(points[r, axis], t.take(r)) for t, r in pairs])
        gain = (losses(axis) - losses(axis + 1)).mean()
        unused.append(UnusedAxis(gain=gain, mean_kl=apart.mean(), max_kl=apart.max()))
    return count, unused


def _straight(
    centred: Floats, layers: Sequence[Targets], probe: Floats, most: int
) -> tuple[Floats, list[UnusedAxis]]:
    """Axes that are linear in the vector. Where labels form a grid, they follow its lines."""
    layers, every = _present(layers), np.arange(len(centred))
    white = _axes(centred, layers, probe)
    matrix = white @ _axes(centred @ white, layers, probe)[:, :most]
    judge = AxisJudge(centred @ matrix, layers, every, every)
    kept = judge.leading(most)
    matrix = matrix[:, kept]
    if len(kept) <= MOST_ROTATED:
        matrix = matrix @ orient(centred @ matrix, layers, probe, sharp=True)
    spare = judge.unused(kept, _UNUSED)
    return matrix, spare


def _spread(
    placed: Sequence[Layer], layers: Sequence[Targets], points: Floats, logits: Floats
) -> Callable[[Floats, Floats], Floats]:
    """A sample's sd: how far its label's mean is expected to lie from it, scaled on each axis so
    that the 90% interval holds that mean for 90% of the left-out rows."""
    means = np.concatenate([Gaussians(layer).means for layer in placed])
    same = block_diag(*(np.ones((len(each.names), 1)) for each in layers))

    def distance(points: Floats, logits: Floats) -> Floats:
        odds = np.exp(logits)
        chances = odds / (odds @ same @ same.T * len(layers))
        square = chances @ means**2 - 2 * points * (chances @ means) + points * points
        found: Floats = np.sqrt(square + MIN_SD**2)
        return found

    some = np.arange(0, len(points), -(-len(points) // _SURVEYED))
    own = np.concatenate([each.take(some).shares() for each in layers], axis=1) @ means
    misses = np.abs(own - points[some]) / distance(points[some], logits[some])
    scale = np.maximum(np.quantile(misses, _COVERED, axis=0) / _COVERING, 0.1)
    return lambda points, logits: scale * distance(points, logits)
