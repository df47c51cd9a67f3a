"""How one taxonomy's labels go with a rating, from rows that have a label and no rating."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from labelspace.arrays import Codes, Floats, Indices, softmax
from labelspace.kinds.bands.cuts import Graded, fit_cuts
from labelspace.kinds.bands.layer import BandLayer
from labelspace.kinds.bands.ordering import correlation
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.sides import Sampled, Side
from labelspace.ratings.records import Population
from labelspace.ratings.scale import Scale

_GRID = np.linspace(-5, 5, 201)  # in a row's own sds
_NORMAL = softmax(-(_GRID**2) / 2)
_QUANTILES = (0.5, 0.05, 0.95)
_ORDERED = 3.0  # standard errors: how clearly bands must rise or fall with the rating
_UNSTATED = 0.12  # in scores: the least doubt about a cut that no range states
_SAME_UNITS = 1.5  # in scores: how far stated cuts may lie from those that the samples show
_AT_ONCE = 2_000_000  # numbers


@dataclass(frozen=True)
class RatedLabels:
    """p(label | score). Bands are stretches of the score, and classes are normal on it."""

    scale: Scale
    prior: Floats
    middle: tuple[float, float]  # the mean and the sd of all its rows' scores
    places: Floats  # (2, labels): each band's edges. Or (1, labels): each class's mean.
    blur: float  # of those
    limits: Floats  # (2, labels): in the rating's units, what a label's rows must lie between
    offset: float = 0.0  # how far its rows lie above what their samples say
    doubt: float = 0.0  # what its rows' errors have besides those of the rated rows

    @classmethod
    def of(cls, scale: Scale, layer: Gaussians, side: Side) -> Self:
        mean, sd = scale.predict(side.samples)
        shares, middle = side.targets.shares(), (mean.mean(), float(np.hypot(mean.std(), sd)))
        limits = np.tile(np.c_[list(scale.rating.span.bounds)], len(layer.names))
        apart = scale.rating.populations.get(side.targets.taxonomy, Population())
        if isinstance(layer, BandLayer):
            rise = correlation(shares @ layer.edges.rank, mean) * len(mean) ** 0.5
            order = layer.edges.order[:: -1 if rise < -_ORDERED else 1]
            found = fit_cuts([Graded.of(side.targets, order)], mean, np.full_like(mean, sd**2))
            cuts, unsaid = found.cuts[0], float(np.exp(found.noise[0]))
            stated = _stated(scale, layer) if rise > -_ORDERED else None
            if stated is not None:
                own = scale.score(stated[0, order[1:]])
                if abs(offset := float(np.median(own - cuts))) < _SAME_UNITS:
                    ranges = np.array([e.range.bounds for e in layer.layer.labels if e.range]).T
                    limits = np.where(np.isfinite(ranges), ranges, np.clip(limits, *ranges))
                    places = _edges(own, order)
                    return cls(scale, layer.prior, middle, places, 1e-12, limits, offset, unsaid)
            if abs(rise) > _ORDERED:
                # What the scores leave unsaid is the bands' own doing, unless the rows differ.
                blur = float(np.hypot(max(unsaid * (not apart.differs), _UNSTATED), apart.sd))
                places, doubt = _edges(cuts + apart.offset, order), unsaid * apart.differs
                return cls(scale, layer.prior, middle, places, blur, limits, apart.offset, doubt)
        # Samples show only a part of how a label's rows differ, so their means lie too close. Were
        # that all, dividing by the part explained would undo it. But a label also rests on the
        # same features as the prediction, so its root is taken.
        seen = (mean - middle[0]) @ shares / (shares.sum(axis=0) + 2)
        means = seen * middle[1] / max(mean.std(), 0.3 * middle[1])
        blur = np.sqrt(max(middle[1] ** 2 - layer.prior @ means**2, sd**2 / 2))
        return cls(scale, layer.prior, middle, middle[0] + means[None], blur, limits)

    def probabilities(self, scores: Floats) -> Floats:
        """Of each label, along a new last dimension."""
        standard = (self.places - scores[..., None, None]) / self.blur
        if len(self.places) == 1:
            return softmax(np.log(self.prior) - standard[..., 0, :] ** 2 / 2)
        return np.asarray(np.diff(scipy.special.ndtr(standard), axis=-2)[..., 0, :])

    def estimate(self, samples: Sampled | None, codes: Codes) -> Floats:
        """(3, rows): the median and a 90% interval, from each row's labels and any sample."""
        mean, sd = self.scale.predict(samples) if samples else self.middle
        sd = float(np.hypot(sd, self.doubt))
        mean, found = np.broadcast_to(mean + self.offset, len(codes)), np.empty((3, len(codes)))
        codes = np.where(codes >= 0, codes, codes[:, :1])
        for part in self._parts(len(codes)):
            scores = mean[part, None] + sd * _GRID
            own = np.take_along_axis(self.probabilities(scores), codes[part, None], axis=2)
            total = np.cumsum((own.mean(axis=2) + 1e-12) * _NORMAL, axis=1)
            for at, share in enumerate(_QUANTILES):
                found[at, part] = mean[part] + sd * _GRID[(total < share * total[:, -1:]).sum(1)]
        low, high = self.limits[0, codes].min(axis=1), self.limits[1, codes].max(axis=1)
        return np.asarray(self.scale.value(found).clip(low, high))

    def ratios(self, samples: Sampled, values: Floats) -> Floats:
        """(rows, labels): how many times likelier each rating makes each label, beyond what its
        sample has said."""
        mean, sd = self.scale.predict(samples)
        found = self.probabilities(self.scale.score(values)) + 1e-12
        for part in self._parts(len(mean)):
            expected = _NORMAL @ self.probabilities(mean[part, None] + sd * _GRID)
            found[part] /= expected + 0.02 * self.prior
        return found

    def _parts(self, rows: int) -> list[slice]:
        size = max(1, _AT_ONCE // (len(_GRID) * len(self.prior)))
        return [slice(at, at + size) for at in range(0, rows, size)]


def _stated(scale: Scale, layer: Gaussians) -> Floats | None:
    """(2, labels): each range, moved off the ratings themselves. One on an edge is the upper
    band's, unless that is written `(10, 20]`."""
    ranges = [each.range.bounds for each in layer.layer.labels if each.range]
    nudge = max(scale.rating.step / 2, 1e-9 * scale.rating.rmse)
    nudges = [nudge if name.startswith("(") else -nudge for name in layer.names]
    return np.array(ranges).T + nudges if len(ranges) == len(nudges) else None


def _edges(cuts: Floats, order: Indices) -> Floats:
    edges, rank = np.r_[-np.inf, cuts, np.inf], np.argsort(order)
    return np.stack([edges[rank], edges[rank + 1]])
