"""A layer at work. Every label has a Gaussian, and a kind of label may know more of it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, Protocol, Self

import numpy as np

from labelspace.arrays import Codes, Floats, Indices, Mask, in_parts, normalised, softmax
from labelspace.errors import InputError, suggest
from labelspace.labels.records import Detail, Label, Layer, Record
from labelspace.labels.sides import Sampled, Side
from labelspace.labels.targets import LabelFinder, Targets

Prior = Literal["observed", "uniform"]

MIN_SD = 0.02  # axes have a standard deviation of 1
_FEW_LABELS = 16  # up to which each label's density is quicker to find alone
_AT_ONCE = 512  # rows
_DRAWS, _FEWEST_DRAWS = 2000, 8  # that stand for a layer's rows, and for one label's


class Alignment(Record):
    """How one layer lies beside another, where both cut one scale."""

    blur: float = 0.0  # the sd of one's place beside the other
    stray: float = 0.0  # the share of rows whose own label says nothing beside their sample
    # From a review: a factor on each sample's sd, and how far each of the target's cuts lies from
    # its place, for the source's rows.
    stretch: float = 1.0
    shifts: list[float] = []


class Overlap(Protocol):
    """A translation that follows from where two layers' labels lie, and so needs no matching."""

    @property
    def alignment(self) -> Alignment: ...

    def __call__(self, code: Indices, samples: Sampled) -> Floats:
        """(rows, target labels): p(target label | the source label at `code`, the sample)."""

    def reversed(self) -> Self: ...

    def with_shared(self, code: Indices, samples: Sampled, answers: Indices) -> Self:
        """As loose as rows that have both labels show it to be."""

    def with_answers(self, code: Indices, samples: Sampled, answers: Indices) -> Self:
        """Moved to fit a review."""

    def drawn(self, rng: np.random.Generator) -> Self:
        """Another that the evidence would allow as well."""


def check_prior(prior: str) -> None:
    if prior not in ("observed", "uniform"):
        raise InputError(f"There is no prior {prior!r}. {suggest(prior, ['observed', 'uniform'])}")


class Gaussians:
    def __init__(self, layer: Layer, period: float | None = None) -> None:
        self.period = period  # of ranges that wrap round
        self.layer = layer
        self.names = layer.names
        self.means = np.array([label.mean for label in layer.labels])  # (labels, axes)
        self.sds = np.array([label.sd for label in layer.labels])  # (labels, axes)
        self.correlation = np.array(layer.correlation or np.eye(self.means.shape[1]))
        self.counts = np.array([label.count for label in layer.labels])
        odds = np.array([label.frequency or label.count + 1 for label in layer.labels])
        self.prior: Floats = odds / odds.sum()
        self.find = LabelFinder(self.names)

    @property
    def skill(self) -> float:
        """The share of the labels' entropy that samples remove. Stated labels have no doubt."""
        scores = self.layer.scores
        return max(0.0, 1 - scores.log_loss / max(scores.base_log_loss, 1e-9)) if scores else 1.0

    def is_off_scale(self, name: str) -> bool:
        return self.find(name) is None and LabelFinder(self.layer.off_scale)(name) is not None

    def positions(self, names: Sequence[str], taxonomy: str) -> list[int]:
        """Of a row's labels, but for those that are off the scale."""
        return [self.position(name, taxonomy) for name in names if not self.is_off_scale(name)]

    def position(self, name: str, taxonomy: str) -> int:
        if (position := self.find(name)) is None:
            if self.is_off_scale(name):
                raise InputError(
                    f"{name!r} is off the scale of {taxonomy!r}, so its rows count as unlabelled. "
                    "Name another label, or declare the labels' `order` and fit again."
                )
            raise InputError(
                f"Taxonomy {taxonomy!r} has no {self.layer.attribute} label {name!r}. "
                + suggest(name, self.names)
            )
        return position

    @cached_property
    def _whiteners(self) -> Floats:
        """(labels, axes, axes): each label's inverse Cholesky factor."""
        return np.asarray(np.linalg.inv(np.linalg.cholesky(self.correlation)) / self.sds[:, None])

    @cached_property
    def _polynomial(self) -> tuple[Floats, Floats, Floats]:
        """The log densities multiplied out, so that one matrix product serves every label: the
        weights of each product of two coordinates, those of the coordinates, and the constants."""
        inverse, axes = np.linalg.inv(self.correlation), self.means.shape[1]
        first, second = np.triu_indices(axes)
        halved = inverse[first, second] * np.where(first == second, -0.5, -1)
        linear = self.means / self.sds @ inverse / self.sds
        constant = (self.means * linear).sum(axis=1) + 2 * np.log(self.sds).sum(axis=1)
        constant += np.linalg.slogdet(self.correlation)[1] + axes * np.log(2 * np.pi)
        return (halved / (self.sds[:, first] * self.sds[:, second])).T, linear.T, -0.5 * constant

    def log_density(self, points: Floats) -> Floats:
        """The paper's Eq. 2. points (rows, axes) -> (rows, labels)"""
        densities = np.empty((len(points), len(self.names)))
        if len(self.names) > _FEW_LABELS:
            first, second = np.triu_indices(points.shape[1])
            square, linear, constant = self._polynomial
            for rows in in_parts(len(points), _AT_ONCE):
                part = np.ascontiguousarray(points[rows].T, dtype=float)
                densities[rows] = (part[first] * part[second]).T @ square + part.T @ linear
            return np.asarray(densities + constant)
        for label, (mean, whitener) in enumerate(zip(self.means, self._whiteners, strict=True)):
            standard = (points - mean) @ whitener.T
            squares = np.einsum("ij,ij->i", standard, standard)
            densities[:, label] = np.log(whitener.diagonal()).sum() - 0.5 * squares
        return np.asarray(densities - 0.5 * points.shape[1] * np.log(2 * np.pi))

    @cached_property
    def _detail(self) -> tuple[Floats, Floats]:
        detail = self.layer.readout.detail or Detail()
        return np.transpose(detail.weights), np.array(detail.bias)

    def by_axes(self, points: Floats) -> Floats:
        """(rows, labels): the log odds that the coordinates give."""
        readout = self.layer.readout
        logits = readout.sharpness * self.log_density(points)
        if readout.weights is not None:
            logits += points @ np.transpose(readout.weights)
        return logits if readout.bias is None else np.asarray(logits + readout.bias)

    def by_detail(self, samples: Sampled) -> Floats | None:
        """(rows, labels): the log odds that the axes lack, where the samples are at hand."""
        if (detail := self.layer.readout.detail) is None:
            return None
        if detail.column is not None and samples.odds is not None:
            own = samples.odds[:, detail.column : detail.column + len(self.names)]
            return np.asarray(detail.scale * (own - np.log(self.prior)))
        if detail.column is None and samples.values is not None:
            weights, bias = self._detail
            return np.asarray(detail.scale * (samples.values @ weights + bias))
        return None

    def evidence(self, samples: Sampled) -> Floats:
        """(rows, labels): calibrated log odds, before the prior."""
        logits, detail = self.by_axes(samples.points), self.layer.readout.detail
        if (more := self.by_detail(samples)) is not None:
            return np.asarray(logits + more)
        return logits * detail.absent if detail else logits

    def probabilities(self, samples: Sampled, prior: Prior = "observed") -> Floats:
        """The paper's Eq. 1, as (rows, labels). `observed` takes the frequencies as the prior."""
        floor = self.layer.readout.floor
        observed = softmax(self.evidence(samples) + np.log(self.prior))
        return self.with_prior((1 - floor) * observed + floor * self.prior, prior)

    def ratios(self, samples: Sampled) -> Floats:
        """(rows, labels): how many times likelier each sample makes each label."""
        return self.probabilities(samples) / self.prior

    def fits_no_label(self, samples: Sampled) -> Mask:
        """Samples that speak for no label as clearly as nearly all held-out rows spoke for one."""
        if (least := self.layer.readout.least_lead) is None:
            return np.zeros(len(samples), dtype=bool)
        return np.asarray(lead(self.evidence(samples)) < least)

    def overlap(self, target: "Gaussians", alignment: Alignment) -> Overlap | None:
        """None unless both layers' labels cut one scale."""
        return None

    def united(self, union: Layer, members: list[list[Label]]) -> tuple[Layer, Indices] | None:
        """A `union` as a layer of this kind, and the order that its labels then have, if it can
        be one. `members` are the labels that each of its own is made of."""
        return None

    def with_prior(self, observed: Floats, prior: Prior) -> Floats:
        return observed if prior == "observed" else normalised(observed / self.prior)

    def draws(self, each: int) -> Floats:
        """(labels, each, axes): the same seeded draws on every call, in mirrored pairs."""
        half = np.random.default_rng(0).standard_normal((each // 2, self.means.shape[1]))
        noise = np.concatenate([half, -half]) @ np.linalg.cholesky(self.correlation).T
        return np.asarray(self.means[:, None] + self.sds[:, None] * noise)

    def drawn_side(self, taxonomy: str, sd: list[float]) -> Side:
        """Draws from each label's Gaussian, for a taxonomy whose rows were not kept."""
        rng = np.random.default_rng(0)
        counts = np.maximum(_FEWEST_DRAWS, self.prior * _DRAWS).astype(int)
        codes = np.repeat(np.arange(len(counts)), counts)
        noise = rng.standard_normal((len(codes), len(sd))) @ np.linalg.cholesky(self.correlation).T
        points = self.means[codes] + self.sds[codes] * noise
        return Side(
            self.targets(taxonomy, codes[:, None]),
            Sampled(points, np.tile(sd, (len(codes), 1))),
            rng.integers(2**63, size=len(codes), dtype=np.uint64),
        )

    def targets(self, taxonomy: str, codes: Codes) -> Targets:
        return Targets(taxonomy, self.layer.attribute, self.names, codes, self.layer.declared)

    def mixture(self, codes: Codes) -> tuple[Floats, Floats]:
        """Mean and sd, both (rows, axes), of an even mixture of each row's labels."""
        present = codes >= 0
        weights = (present / present.sum(axis=1, keepdims=True))[:, :, None]
        means, sds = self.means[codes], self.sds[codes]  # (rows, most labels on a row, axes)
        mean = (weights * means).sum(axis=1)
        return mean, np.sqrt((weights * (sds**2 + (means - mean[:, None]) ** 2)).sum(axis=1))

    def locate(self, samples: Sampled, codes: Codes) -> tuple[Floats, Floats]:
        """Mean and sd, both (rows, axes), of what samples and their own labels say together: the
        product of two Gaussians, axis by axis."""
        mean, sd = self.mixture(codes)
        pull = samples.sd**2 / (samples.sd**2 + sd**2)
        return samples.points + pull * (mean - samples.points), samples.sd * np.sqrt(1 - pull)


def lead(evidence: Floats) -> Floats:
    """How far each row's highest log odds lie above its middle ones."""
    return np.asarray(evidence.max(axis=1) - np.median(evidence, axis=1))


def within_covariance(layers: Iterable[Gaussians]) -> Floats:
    """The usual covariance of a label, over some layers of one attribute."""
    total = [np.einsum("l,li,lj->ij", e.prior, e.sds, e.sds) * e.correlation for e in layers]
    return np.asarray(np.mean(total, axis=0))
