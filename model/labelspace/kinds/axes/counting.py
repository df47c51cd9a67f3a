"""How many axes an attribute needs, judged by held-out label likelihood."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache

import numpy as np
import scipy

from labelspace.arrays import Floats, Indices, normalised, softmax
from labelspace.labels.records import UnusedAxis
from labelspace.labels.targets import Targets

_TOLERANCE = 0.01  # of the whole gain; it is small because each rare label adds so little
_NOISE = 0.004  # nats
_BORDER = 0.15  # the share of rows, those nearest a tie, that count as on a border
_RARE = 0.05  # of the mean count; the scout cannot place a label with fewer rows
_PARTED = 0.2
_UNEXPLAINED = 0.4
_NEW = 0.5  # of its variance: what a new axis must hold that the kept ones do not
_NEIGHBOURS = 10
_MOST_BENT = 4  # on more axes than this, a row's nearest neighbours are not near
_MOST_ROWS = 4000
_SHARPNESSES = 2.0 ** np.arange(-3, 4)
_FLOORS = (0.002, 0.1)
_MOST_CELLS = 60_000  # held-out rows times labels, for each layer


class _Discriminant:
    """One layer's labels as Gaussians that share a covariance, and some rows to score them on."""

    def __init__(self, points: Floats, targets: Targets, fitted: Indices, held: Indices) -> None:
        shares = targets.take(fitted).shares()
        mass = shares.sum(axis=0)
        self.means = shares.T @ points[fitted] / np.maximum(mass, 1e-9)[:, None]
        residual = points[fitted] - shares @ self.means
        self._within = residual.T @ residual / len(fitted) + 1e-4 * np.eye(points.shape[1])
        # Rare labels count for more than their frequency, as they do in a macro score.
        root = np.sqrt(normalised(mass + 1))
        weights = targets.take(held).shares() / root
        self._held, self._prior = points[held], normalised(root)
        self._weights = weights / (weights.sum() + 1e-12)

    def loss(self, columns: list[int]) -> float:
        means, (row, label) = self.means[:, columns], np.nonzero(self._weights)
        slopes = np.linalg.solve(self._within[np.ix_(columns, columns)], means.T)
        evidence = self._held[:, columns] @ slopes - 0.5 * (means * slopes.T).sum(axis=1)
        losses, weights, prior = [], self._weights[row, label], self._prior
        for sharpness in _SHARPNESSES:
            own = softmax(sharpness * evidence + np.log(prior))[row, label]
            losses += [
                -weights @ np.log((1 - each) * own + each * prior[label]) for each in _FLOORS
            ]
        return float(min(losses))


class AxisJudge:
    """Scores any subset of the columns of `points`, by a linear discriminant for each layer."""

    def __init__(
        self,
        points: Floats,
        targets: Sequence[Targets],
        train: Indices,
        dev: Indices,
        fewest: int = 30,
    ) -> None:
        """A layer with under `fewest` of the `dev` rows is judged on its `train` rows too."""
        self.offered, self.layers = points.shape[1], list[_Discriminant]()
        some = train[:: -(-len(train) // _MOST_ROWS)]
        self._points, self._targets = points[some], [each.take(some) for each in targets]
        self._losses: dict[tuple[int, ...], float] = {}
        for each in targets:
            fitted, held = train[each.labelled[train]], dev[each.labelled[dev]]
            held = held if len(held) >= fewest else np.concatenate([held, fitted])
            held = held[:: 1 + len(held) * len(each.names) // _MOST_CELLS]
            self.layers.append(_Discriminant(points, each, fitted, held))

    def loss(self, columns: Sequence[int]) -> float:
        """Nats a held-out row, averaged over the layers."""
        if (key := tuple(columns)) not in self._losses:
            self._losses[key] = float(np.mean([layer.loss(list(key)) for layer in self.layers]))
        return self._losses[key]

    def explained(self) -> float:
        """The share of the labels' entropy that all the axes together remove."""
        return 1 - self.loss(range(self.offered)) / self.loss([])

    def leading(self, most: int) -> list[int]:
        return list(range(fewest_axes([self], most)))

    def loss_of(self, layer: int, count: int) -> float:
        return self.layers[layer].loss(list(range(min(count, self.offered))))

    def essential(self, most: int, borders: Sequence[Indices]) -> list[int]:
        """For sharp labels: the columns needed for labels that touch to be neighbours.

        Likelihood alone will not do: a bent copy of an axis adds to it, and is no new factor.
        """
        kept, best = [0], self.loss(range(self.offered))
        for column in range(1, self.offered):
            parted, lacking = self._parted(kept, borders), self.loss(kept) - best
            unexplained = lacking > _UNEXPLAINED * (self.loss([]) - best)
            if len(kept) == most or not (parted > _PARTED or unexplained):
                break
            wider = [*kept, column]
            joins = parted > _PARTED and self._parted(wider, borders) < 0.8 * parted
            explains = unexplained and self.loss(wider) - best < 0.9 * lacking
            if joins or (explains and self._remainder(kept, column).var() > _NEW):
                kept = wider
        return kept

    def _parted(self, columns: list[int], borders: Sequence[Indices]) -> float:
        """The share of border rows whose two labels have a third between them."""
        shares = []
        for layer, pairs, targets in zip(self.layers, borders, self._targets, strict=True):
            means, counts = layer.means[:, columns], targets.counts()
            first, second = means[pairs[:, :1]], means[pairs[:, 1:]]
            others = means[counts > _RARE * counts.mean()]
            # A point lies within the sphere on a segment if it sees the ends at an obtuse angle.
            between = ((first - others) * (second - others)).sum(axis=2) < -1e-12
            shares.append(between.any(axis=1).mean())
        return float(np.mean(shares))

    def _remainder(self, kept: list[int], column: int) -> Floats:
        """What is left of a column once a smooth function of the kept ones is taken out.

        Correspondence analysis follows each real axis with bent copies of it, which leave little.
        """
        values = self._points[:, column]
        if len(kept) > _MOST_BENT or len(values) <= _NEIGHBOURS:
            return values
        known = self._points[:, kept]
        near = scipy.spatial.KDTree(known).query(known, _NEIGHBOURS + 1)[1][:, 1:]
        return np.asarray(values - values[near].mean(axis=1))

    def unused(self, kept: list[int], most: int | None = None) -> list[UnusedAxis]:
        """What each other column would add to those kept."""
        found = []
        for column in [column for column in range(self.offered) if column not in kept][:most]:
            gain = self.loss(kept) - self.loss([*kept, column])
            left = self._remainder(kept, column)
            kl = np.concatenate([_pairwise_kl(left, each) for each in self._targets])
            found.append(UnusedAxis(gain=gain, mean_kl=kl.mean(), max_kl=kl.max()))
        return found


def fewest_axes(judges: Sequence[AxisJudge], most: int) -> int:
    """How many leading columns do about as well as any number, over some folds' `judges`.

    Each layer has its own say: in a mean, coarse taxonomies would outvote a fine one.
    """
    offered = max(judge.offered for judge in judges)

    def needed(layer: int) -> int:
        @cache
        def loss(count: int) -> float:
            return float(np.mean([judge.loss_of(layer, count) for judge in judges]))

        tried = sorted({min(2**power, offered) for power in range(8)})
        best = min(map(loss, tried))
        enough = best + max(_TOLERANCE * (loss(0) - best), _NOISE)
        high = min(most, next(count for count in tried if loss(count) <= enough))
        return bisect_left(range(high), True, 1, key=lambda count: loss(count) <= enough)

    return max(map(needed, range(len(judges[0].layers))))


def border_pairs(evidence: Floats) -> Indices:
    """(rows, 2): the two likeliest labels of the rows where they are closest to a tie."""
    top = np.argsort(evidence, axis=1)[:, -2:]
    margins = np.diff(np.take_along_axis(evidence, top, axis=1))[:, 0]
    return top[margins <= np.quantile(margins, _BORDER)]


def _pairwise_kl(values: Floats, targets: Targets) -> Floats:
    """KL between each pair of labels along one axis, as Gaussians of one variance."""
    shares, values = targets.take(targets.labelled).shares(), values[targets.labelled]
    shares = shares[:, shares.any(axis=0)][:, :500]
    means = values @ shares / shares.sum(axis=0)
    gaps = (means[:, None] - means)[np.triu_indices(len(means), 1)]
    variance = np.var(values - shares @ means) + 1e-9
    return np.asarray(0.5 * gaps**2 / variance if len(gaps) else [0.0])
