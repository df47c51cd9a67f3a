"""How one taxonomy's labels go with a rating: by their rows' samples, by their names, and by any
rows that have both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from labelspace.arrays import Codes, Floats, Indices, in_parts, normalised, softmax
from labelspace.kinds.bands.cuts import Graded, fit_cuts
from labelspace.kinds.bands.layer import BandLayer
from labelspace.kinds.bands.ordering import correlation
from labelspace.kinds.bands.truncation import QUANTILES, band_edges
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.sides import Sampled, Side
from labelspace.ratings.records import Pairs, Population
from labelspace.ratings.scale import Scale

_GRID, _CELL = np.linspace(-5, 5, 201, retstep=True)  # in a row's own sds
_NORMAL = softmax(-(_GRID**2) / 2)
_ORDERED = 3.0  # standard errors: how clearly bands must rise or fall with the rating
_UNSEEN = 0.12  # in scores: how far two datasets may differ, though their samples show nothing
_SAME_UNITS = 1.5  # in scores: how far stated cuts may lie from those that the samples show
_NAME_ROWS, _NAME_ERRORS = 4, 1.5  # what a name is worth: as rows, and towards an order
_CLASS_ROWS = 4  # rated rows that are worth what the samples say of a class
_PLACING = 3.0  # so many rated rows place a cut to within one score, and twice as many to a half
_BY_CHANCE = 2.0  # squared standard errors of a shift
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
    unsure: float = _UNSEEN  # the sd of that offset
    order: Indices | None = None  # of bands whose cuts no range states

    @classmethod
    def of(cls, scale: Scale, layer: Gaussians, side: Side, named: Floats) -> Self:
        """`named` is how far from the middle each label's name puts it, in sds."""
        mean, sd = scale.predict(side.samples)
        shares, middle = side.targets.shares(), (mean.mean(), float(np.hypot(mean.std(), sd)))
        limits = np.tile(np.c_[list(scale.rating.span.bounds)], len(layer.names))
        apart = scale.rating.populations.get(side.targets.taxonomy, Population())
        # Samples show only a part of how a label's rows differ, so their means lie too close. Were
        # that all, dividing by the part explained would undo it. But a label also rests on the
        # same features as the prediction, so its root is taken.
        seen = (mean - middle[0]) @ shares + _NAME_ROWS * mean.std() * named
        seen /= shares.sum(axis=0) + _NAME_ROWS
        means = seen * middle[1] / max(mean.std(), 0.3 * middle[1])
        blur = np.sqrt(max(middle[1] ** 2 - layer.prior @ means**2, sd**2 / 2))
        places, unsure = middle[0] + means[None], float(np.hypot(_UNSEEN, apart.sd))
        classes = cls(scale, layer.prior, middle, places, blur, limits, unsure=unsure)
        if not isinstance(layer, BandLayer):
            return classes
        rank = np.argsort(layer.order).astype(float)
        rise = correlation(shares @ rank, mean) * len(mean) ** 0.5
        rise += _NAME_ERRORS * correlation(rank, named)
        order = layer.order[:: -1 if rise < -_ORDERED else 1]
        cuts, unsaid = _cuts(Graded.of(side.targets, order), mean, sd)
        if layer.layer.ranges and rise > -_ORDERED:
            ranges = np.array(layer.layer.ranges).T
            stated = scale.score((ranges[0] + _nudges(scale, layer.names))[order[1:]])
            if abs(offset := float(np.median(stated - cuts))) < _SAME_UNITS:
                limits = np.where(np.isfinite(ranges), ranges, np.clip(limits, *ranges))
                bands = replace(classes, places=band_edges(stated, order, np.inf), limits=limits)
                return replace(bands, blur=1e-12, offset=offset, doubt=unsaid)
        if abs(rise) <= _ORDERED:
            return classes
        # What the scores leave unsaid is the bands' own doing, unless the rows differ.
        least = sd * np.sqrt(len(order) / len(mean) + 1 / scale.rating.rows)  # by chance
        blur = float(np.hypot(_UNSEEN if apart.differs else max(unsaid, least), apart.sd))
        bands = replace(classes, places=band_edges(cuts + apart.offset, order, np.inf), order=order)
        return replace(bands, blur=blur, offset=apart.offset, doubt=unsaid * apart.differs)

    def revised(self, names: Sequence[str], pairs: Sequence[Pairs]) -> Self:
        """With what rows that have both a label and a rating show."""
        known = {name: at for at, name in enumerate(names)}
        codes = np.array([known.get(label, -1) for each in pairs for label in each.labels], int)
        scores = self.scale.score(np.array([value for each in pairs for value in each.values]))
        drawn = [self.scale.score(np.array(p.values)) - p.expected for p in pairs if p.expected]
        moved = self._moved(np.concatenate(drawn) - self.offset) if drawn else self
        codes, scores = codes[codes >= 0], scores[codes >= 0]
        if len(codes) and len(self.places) == 1:
            counts = np.bincount(codes, minlength=len(names)) + _CLASS_ROWS
            means = (np.bincount(codes, scores, len(names)) + _CLASS_ROWS * moved.places) / counts
            left_out = (scores - means[0, codes]) / (1 - 1 / counts[codes])
            squares = left_out @ left_out + _CLASS_ROWS * self.blur**2
            return replace(moved, places=means, blur=np.sqrt(squares / (len(codes) + _CLASS_ROWS)))
        if len(codes) and self.order is not None:
            # What was known before stands in as some rows, spread over a grid of scores.
            grid = self.middle[0] + moved.offset + self.middle[1] * _GRID
            before = _PLACING / self.unsure * _NORMAL[:, None] * moved.probabilities(grid)
            row, label = np.nonzero(before > 1e-9)
            rows = np.r_[row, len(grid) + np.arange(len(codes))]
            ranks = np.argsort(self.order)[np.r_[label, codes]]
            graded = Graded(self.order, rows, ranks, np.r_[before[row, label], np.ones(len(codes))])
            cuts, blur = _cuts(graded, np.r_[grid, scores], 0)
            shift = 0 if drawn else np.mean(cuts - self.places[0, self.order[1:]])
            places = band_edges(cuts, self.order, np.inf)
            return replace(moved, places=places, blur=blur, offset=moved.offset + shift)
        return moved

    def _moved(self, errors: Floats) -> Self:
        """By the errors of some of its rows' predictions. Stated cuts stay."""
        worth = (self.scale.sd / self.unsure) ** 2  # in rows, of what was known before
        clear = max(0, 1 - _BY_CHANCE * (errors @ errors) / (errors.sum() ** 2 + 1e-12))
        shift = clear * errors.sum() / (len(errors) + worth)
        beyond = np.square(errors - shift).sum() - len(errors) * self.scale.sd**2
        doubt = np.sqrt(max(beyond + worth * self.doubt**2, 0) / (len(errors) + worth))
        places = self.places + shift * (len(self.places) == 1 or self.order is not None)
        return replace(self, places=places, offset=self.offset + shift, doubt=doubt)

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
            mass = normalised((own.mean(axis=2) + 1e-12) * _NORMAL)
            for at, share in enumerate(QUANTILES):
                # How many of the grid's cells, and what part of the next, hold that share.
                cells = (1 + (share - mass.cumsum(axis=1)) / mass).clip(0, 1).sum(axis=1)
                found[at, part] = mean[part] + sd * (_GRID[0] + _CELL * (cells - 0.5))
        low, high = self.limits[0, codes].min(axis=1), self.limits[1, codes].max(axis=1)
        return np.asarray(self.scale.value(found).clip(low, high))

    def ratios(self, samples: Sampled, values: Floats) -> Floats:
        """(rows, labels): how many times likelier each rating makes each label, beyond what its
        sample has said. That was learnt from this taxonomy's rows, and so has their offset."""
        mean, sd = self.scale.predict(samples)
        mean, sd = mean + self.offset, float(np.hypot(sd, self.doubt))
        found = self.probabilities(self.scale.score(values)) + 1e-12
        for part in self._parts(len(mean)):
            expected = _NORMAL @ self.probabilities(mean[part, None] + sd * _GRID)
            found[part] /= expected + 0.02 * self.prior
        return found

    def _parts(self, rows: int) -> list[slice]:
        return in_parts(rows, max(1, _AT_ONCE // (len(_GRID) * len(self.prior))))


def _nudges(scale: Scale, names: Sequence[str]) -> list[float]:
    """What moves each range off the ratings themselves. One on an edge is the upper band's, unless
    that is written `(10, 20]`."""
    nudge = max(scale.rating.step / 2, 1e-9 * scale.rating.rmse)
    return [nudge if name.startswith("(") else -nudge for name in names]


def _cuts(graded: Graded, mean: Floats, sd: float) -> tuple[Floats, float]:
    """And the sd of what the scores leave unsaid of the bands."""
    found = fit_cuts([graded], mean, np.full_like(mean, sd**2))
    return found.cuts[0], float(np.exp(found.noise[0]))
