"""Ordered labels as bands of one axis. A sample says where a row lies, give or take its sd."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from labelspace.arrays import Codes, Floats, Indices, softmax
from labelspace.kinds.bands.truncation import FAR, band_edges, log_mass, moments
from labelspace.kinds.gaussians import Alignment, Gaussians, Overlap, Prior
from labelspace.labels.records import Band, Label, Layer, Readout, changed
from labelspace.labels.sides import Sampled

# The middles of seven equally likely stretches of a standard normal, scaled to a variance of 1.
_SEVENTHS = np.array([-1.604, -0.867, -0.401, 0.0, 0.401, 0.867, 1.604])
_BLURS, _STRAYS = (0.0, 0.15, 0.3, 0.6), (0.0, 0.03, 0.1, 0.3, 0.6, 1.0)  # that rows choose among
_SLIPS = 0.01  # the share of answers taken to be wrong
_MISPLACED, _STRETCHED = 0.08, 0.2  # prior sds: of a cut beyond its blur, and of the log stretch
_WIDTHS = (0.2, 1.0, 2.5)  # factors on those, among which the answers choose


class BandLayer(Gaussians):
    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        bounds = [label.band.bounds for label in layer.labels if label.band]
        self.low, self.high = np.clip(bounds, -FAR, FAR).T
        self.order = np.lexsort((self.high, self.low))  # from the lowest label to the highest
        self.cuts = self.high[self.order][:-1]

    def standard(self, bounds: Floats, samples: Sampled) -> Floats:
        """How many of each row's sds the `bounds` lie above it."""
        return (bounds - samples.points - self.layer.offset) / samples.sd

    def probabilities(self, samples: Sampled, prior: Prior = "observed") -> Floats:
        """The share of each sample's normal that lies in each band."""
        masses = log_mass(self.standard(self.low, samples), self.standard(self.high, samples))
        floor = self.layer.readout.floor
        return self.with_prior((1 - floor) * softmax(masses) + floor * self.prior, prior)

    def locate(self, samples: Sampled, codes: Codes) -> tuple[Floats, Floats]:
        """A sample's normal, cut off at the edges of its own band, so that it never leaves it."""
        low, high = (self.standard(each[codes], samples) for each in (self.low, self.high))
        means, variances = moments(low, high)
        weights = (codes >= 0) / (codes >= 0).sum(axis=1, keepdims=True)
        mean = (weights * means).sum(axis=1, keepdims=True)
        variance = (weights * (variances + (means - mean) ** 2)).sum(axis=1, keepdims=True)
        return samples.points + self.layer.offset + samples.sd * mean, samples.sd * variance**0.5

    def overlap(self, target: Gaussians, alignment: Alignment) -> Overlap | None:
        return BandOverlap(self, target, alignment) if isinstance(target, BandLayer) else None

    def united(self, union: Layer, members: list[list[Label]]) -> tuple[Layer, Indices] | None:
        """Slivers between two nearly equal cuts got no label, so neighbours meet half way."""
        if not all(label.band for own in members for label in own):
            return None
        bounds = [np.array([each.band.bounds for each in own if each.band]) for own in members]
        edges = np.clip([(own[:, 0].max(), own[:, 1].min()) for own in bounds], -FAR, FAR)
        order = np.argsort(edges.sum(axis=1), kind="stable")
        cuts = np.clip((edges[order[:-1], 1] + edges[order[1:], 0]) / 2, -9, 9)
        cuts = np.maximum.accumulate(cuts)
        bands = zip(order, map(Band.between, [-np.inf, *cuts], [*cuts, np.inf]), strict=True)
        labels = [changed(union.labels[at], band=band) for at, band in bands]
        readout = Readout(floor=self.layer.readout.floor)
        return Layer(attribute=union.attribute, labels=labels, readout=readout), order


@dataclass(frozen=True)
class BandOverlap:
    """Translates a row: its normal, cut off at its own band, is shared among the target's."""

    source: BandLayer
    target: BandLayer
    alignment: Alignment

    def __call__(self, code: Indices, samples: Sampled) -> Floats:
        """Averaged over what is left unknown of the two taxonomies' places."""
        how, ours, theirs = self.alignment, self.source, self.target
        stretched = replace(samples, sd=how.stretch * samples.sd)
        shifts = (np.add(how.shifts or 0.0, e) for e in (how.blur * _SEVENTHS if how.blur else [0]))
        inside = np.mean([self._inside(code, stretched, each) for each in shifts], axis=0)
        # Where a rule or a range allows none of those bands, the nearest wins.
        near = 1e-7 * np.exp(-3 * np.abs(theirs.means.T - ours.means[code]))
        stray = how.stray * theirs.probabilities(samples) if how.stray else 0
        return np.asarray((1 - how.stray) * inside + stray + near + 1e-30)

    def _inside(self, code: Indices, samples: Sampled, shifts: Floats) -> Floats:
        source, target = self.source, self.target
        low, high = band_edges(np.maximum.accumulate(target.cuts + shifts), target.order)
        low = np.maximum(source.low[code, None], low)
        high = np.maximum(np.minimum(source.high[code, None], high), low)
        masses = log_mass(source.standard(low, samples), source.standard(high, samples))
        return softmax(np.maximum(masses, -1e300))

    def _with(self, **changes: float | list[float]) -> Self:
        return replace(self, alignment=changed(self.alignment, **changes))

    def _logs(self, code: Indices, samples: Sampled, answers: Indices) -> Floats:
        return np.log(self(code, samples)[np.arange(len(answers)), answers] + _SLIPS)

    def reversed(self) -> Self:
        shifts = self.alignment.shifts
        if shifts:
            shifts = (-np.interp(self.source.cuts, self.target.cuts, shifts)).tolist()
        return replace(self._with(shifts=shifts), source=self.target, target=self.source)

    def with_shared(self, code: Indices, samples: Sampled, answers: Indices) -> Self:
        least = self.alignment.blur
        tried = (self._with(blur=max(b, least), stray=s) for b in _BLURS for s in _STRAYS)
        return max(tried, key=lambda each: each._logs(code, samples, answers).sum())

    def drawn(self, rng: np.random.Generator) -> Self:
        noise = rng.standard_normal(len(self.target.cuts) + 1)
        shifts = self._root @ noise[1:] + (self.alignment.shifts or 0.0)
        stretch = self.alignment.stretch * np.exp(_STRETCHED * noise[0])
        return self._with(shifts=shifts.tolist(), stretch=stretch, blur=0.0)

    @property
    def _root(self) -> Floats:
        """Of the prior covariance of the cuts' shifts: they move together, and each by itself."""
        variance = (_MISPLACED + self.alignment.blur) ** 2
        return np.asarray(np.linalg.cholesky(variance * (2 + np.eye(len(self.target.cuts)))))

    def with_answers(self, code: Indices, samples: Sampled, answers: Indices) -> Self:
        """With the likeliest places of the target's cuts, for the source's rows."""
        root = self._root
        if not (len(answers) and len(root)):
            return self

        def tried(numbers: Floats, stray: float = 0.0) -> "BandOverlap":
            shifts, stretch = root @ numbers[1:], float(np.exp(_STRETCHED * numbers[0]))
            return self._with(shifts=shifts.tolist(), stretch=stretch, blur=0.0, stray=stray)

        def logs(numbers: Floats, stray: float = 0.0) -> Floats:
            return tried(numbers, stray)._logs(code, samples, answers)

        def loss(numbers: Floats) -> float:
            return float(numbers @ numbers / (2 * max(_WIDTHS) ** 2) - logs(numbers).sum())

        # A cut that lies in the wrong band gives no slope, so the search has several starts.
        together = np.append(0, np.linalg.solve(root, np.full(len(root), root[0, 0])))
        start = min((step * together for step in np.linspace(-8, 8, 25)), key=loss)
        options = {"maxiter": 25, "ftol": 1e-5}
        best = scipy.optimize.minimize(loss, start, method="L-BFGS-B", options=options).x
        slopes = scipy.optimize.approx_fprime(best, logs, 1e-3).reshape(len(answers), -1)
        mean, covariance = _averaged(best, slopes.T @ slopes)
        usual = self.alignment.stray
        stray = max(_STRAYS, key=lambda each: logs(mean, each).sum() - 3 * (each != usual))
        blur = np.sqrt(max((root @ covariance[1:, 1:] @ root.T).mean(), 0))
        return replace(self, alignment=changed(tried(mean, stray).alignment, blur=float(blur)))


def _averaged(best: Floats, information: Floats) -> tuple[Floats, Floats]:
    """The posterior's mean and covariance, over priors of each width, by Laplace's method.

    `best` is the mode under the widest. Answers that agree with the fit then hardly move it.
    """
    unit = np.eye(len(best))
    pull = (information + unit / max(_WIDTHS) ** 2) @ best
    covariances = np.linalg.inv([information + unit / width**2 for width in _WIDTHS])
    means = covariances @ pull
    evidence = means @ pull / 2 + np.linalg.slogdet(covariances)[1] / 2
    weights = softmax(evidence - len(best) * np.log(_WIDTHS))
    return weights @ means, np.tensordot(weights, covariances, 1)
