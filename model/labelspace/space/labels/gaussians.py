"""A layer's Gaussians as arrays: densities, label probabilities and draws."""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from labelspace.errors import InputError, suggest
from labelspace.space.labels.targets import Floats, Indices, LabelFinder, Mask
from labelspace.space.manifest import Layer

Prior = Literal["observed", "uniform"]
Embeddings = NDArray[np.float32] | None  # (rows, width), from a backbone if the space has one

_FEW_LABELS = 16  # up to which each label's density is quicker to find alone
_AT_ONCE = 512  # rows


def rows_of(embeddings: Embeddings, rows: Indices | Mask) -> Embeddings:
    return None if embeddings is None else embeddings[rows]


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def check_prior(prior: str) -> None:
    if prior not in ("observed", "uniform"):
        raise InputError(f"There is no prior {prior!r}. {suggest(prior, ['observed', 'uniform'])}")


class Gaussians:
    ordered = False  # whether its labels are bands of one axis
    voices = 1  # the taxonomies that its probabilities are a mean of. Given a label, each counts.

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.names = [label.name for label in layer.labels]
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

    def position(self, name: str, taxonomy: str) -> int:
        if (position := self.find(name)) is None:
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
        """Eq. 2. points (rows, axes) -> (rows, labels)"""
        densities = np.empty((len(points), len(self.names)))
        if len(self.names) > _FEW_LABELS:
            first, second = np.triu_indices(points.shape[1])
            square, linear, constant = self._polynomial
            for start in range(0, len(points), _AT_ONCE):
                part = np.ascontiguousarray(points[start : start + _AT_ONCE].T, dtype=float)
                products = part[first] * part[second]
                densities[start : start + _AT_ONCE] = products.T @ square + part.T @ linear
            return np.asarray(densities + constant)
        for label, (mean, whitener) in enumerate(zip(self.means, self._whiteners, strict=True)):
            standard = (points - mean) @ whitener.T
            densities[:, label] = np.log(whitener.diagonal()).sum() - 0.5 * np.einsum(
                "ij,ij->i", standard, standard
            )
        return np.asarray(densities - 0.5 * points.shape[1] * np.log(2 * np.pi))

    @cached_property
    def _detail(self) -> tuple[Floats, Floats] | None:
        if (detail := self.layer.readout.detail) is None:
            return None
        return detail.scale * np.transpose(detail.weights), detail.scale * np.array(detail.bias)

    def evidence(self, points: Floats, embeddings: Embeddings = None) -> Floats:
        """(rows, labels): calibrated log odds, before the prior."""
        readout = self.layer.readout
        logits = readout.sharpness * self.log_density(points)
        if readout.weights is not None:
            logits += points @ np.transpose(readout.weights)
        if embeddings is not None and self._detail:
            logits += embeddings @ self._detail[0] + self._detail[1]
        elif readout.detail:
            logits *= readout.detail.absent
        return logits if readout.bias is None else np.asarray(logits + readout.bias)

    def probabilities(
        self,
        points: Floats,
        prior: Prior = "observed",
        embeddings: Embeddings = None,
        sd: Floats | None = None,
    ) -> Floats:
        """Eq. 1. `observed` takes the label frequencies as the prior. (rows, labels)

        The readout is calibrated on coordinates as they come, so it has no use for their `sd`.
        """
        floor = self.layer.readout.floor
        observed = softmax(self.evidence(points, embeddings) + np.log(self.prior))
        observed = (1 - floor) * observed + floor * self.prior
        return self.with_prior(observed, prior)

    def fits_no_label(self, points: Floats, embeddings: Embeddings = None) -> Mask:
        """Samples that speak for no label as clearly as nearly all held-out rows spoke for one."""
        if (least := self.layer.readout.least_lead) is None:
            return np.zeros(len(points), dtype=bool)
        return np.asarray(lead(self.evidence(points, embeddings)) < least)

    def with_prior(self, observed: Floats, prior: Prior) -> Floats:
        if prior == "observed":
            return observed
        odds = observed / self.prior
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    def draws(self, each: int) -> Floats:
        """(labels, each, axes): the same seeded draws on every call, in mirrored pairs."""
        half = np.random.default_rng(0).standard_normal((each // 2, self.means.shape[1]))
        noise = np.concatenate([half, -half]) @ np.linalg.cholesky(self.correlation).T
        return np.asarray(self.means[:, None] + self.sds[:, None] * noise)

    def mixture(self, codes: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """Mean and sd, both (rows, axes), of an even mixture of each row's labels."""
        present = codes >= 0
        weights = (present / present.sum(axis=1, keepdims=True))[:, :, None]
        means, sds = self.means[codes], self.sds[codes]  # (rows, most labels on a row, axes)
        mean = (weights * means).sum(axis=1)
        return mean, np.sqrt((weights * (sds**2 + (means - mean[:, None]) ** 2)).sum(axis=1))

    def locate(self, points: Floats, sd: Floats, codes: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """Mean and sd, both (rows, axes), of what samples and their own labels say together."""
        return combine(points, sd, *self.mixture(codes))


def lead(evidence: Floats) -> Floats:
    """How far each row's highest log odds lie above its middle ones."""
    return np.asarray(evidence.max(axis=1) - np.median(evidence, axis=1))


def combine(
    mean: Floats, sd: Floats, other_mean: Floats, other_sd: Floats
) -> tuple[Floats, Floats]:
    """The product of two Gaussians, axis by axis: what a sample and its label say together."""
    pull = sd**2 / (sd**2 + other_sd**2)
    return mean + pull * (other_mean - mean), sd * np.sqrt(1 - pull)
