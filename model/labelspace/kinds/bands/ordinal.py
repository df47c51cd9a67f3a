"""One hidden quantity behind ordered labels: Gaussian-process ordinal regression.

It is fitted by expectation propagation, whose cavities are left-out predictions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from labelspace.arrays import Floats, Indices, Numbers, principal
from labelspace.kinds.bands.cuts import WRONG, Cuts, Graded, fit_cuts
from labelspace.kinds.bands.truncation import log_mass, moments
from labelspace.regression.kernel import Kernel
from labelspace.regression.linear import posterior
from labelspace.regression.ridge import AT_ONCE

_LANDMARKS, _CURVED, _STRAIGHT = 400, 200, 400  # the last two are the most features of each kind
_STEP = 0.7  # of the way to its new value that a site moves in a round
_LEVEL_SD = 0.5  # the prior on how far a taxonomy's rows lie from the others', in sds of the axis


@dataclass(frozen=True)
class Basis:
    """Features of a scaled sample: its principal components, and the kernel's."""

    straight: Floats  # (numbers, features)
    landmarks: Floats
    curved: Floats  # (landmarks, features)
    centre: Floats

    @classmethod
    def of(cls, kernel: Kernel, points: Floats, rng: np.random.Generator) -> "Basis":
        some = points[rng.permutation(len(points))[:AT_ONCE]]
        landmarks = some[:_LANDMARKS].astype(np.float32).astype(float)
        curved = kernel.components(landmarks)[:, -_CURVED:]
        basis = cls(principal(some, _STRAIGHT), landmarks, curved, np.zeros(1))
        return replace(basis, centre=basis(kernel, some).mean(axis=0))

    def __call__(self, kernel: Kernel, points: Floats) -> Floats:
        curved = kernel(points, self.landmarks) @ self.curved
        return np.asarray(np.column_stack([points @ self.straight, curved]) - self.centre)


@dataclass(frozen=True)
class Ordinal:
    basis: Basis
    weights: Floats  # (features, 1)
    root: Floats  # (features, features): times its transpose, the weights' covariance
    mean: Floats  # (rows,), left out
    variance: Floats  # (rows,), left out

    def __call__(self, points: Floats, kernel: Floats) -> tuple[Floats, Floats]:
        """Mean and variance, both (rows, 1), from scaled samples and their kernel with the
        landmarks. The variance is that of the fit alone, without the noise."""
        basis, split = self.basis, self.basis.straight.shape[1]

        def times(matrix: Floats) -> Floats:
            straight, curved = basis.straight @ matrix[:split], basis.curved @ matrix[split:]
            return points @ straight + kernel @ curved - basis.centre @ matrix

        error = times(self.root)
        return times(self.weights), (error * error).sum(axis=1, keepdims=True)


def fit_ordinal(
    kernel: Kernel,
    values: Numbers,
    layers: Sequence[Graded],
    sample: Indices,
    most: int,
    rounds: int,
    rng: np.random.Generator,
    hopeless: Floats | float = np.inf,
) -> Ordinal:
    """Fitted on the rows of `most` samples at most. The hidden quantity gets an sd of 1.

    It is not refined once a layer's loss has proved to be `hopeless`.
    """
    used = rng.permutation(sample.max() + 1)[sample] < most
    points, layers = kernel.scaled(values[used]), [each.take(used) for each in layers]
    basis = Basis.of(kernel, points, rng)
    found = _propagate(basis, basis(kernel, points), layers, sample[used], rounds, hopeless)
    mean, variance = np.zeros((2, len(values)))
    mean[used], variance[used] = found.mean, found.variance
    others = np.flatnonzero(~used)
    for part in (others[at : at + AT_ONCE] for at in range(0, len(others), AT_ONCE)):
        points = kernel.scaled(values[part])
        mean[part, None], variance[part, None] = found(points, kernel(points, basis.landmarks))
    return replace(found, mean=mean, variance=variance)


def _propagate(
    basis: Basis,
    features: Floats,
    layers: Sequence[Graded],
    sample: Indices,
    rounds: int,
    hopeless: Floats | float,
) -> Ordinal:
    rows, width = features.shape
    # The last features say whose row it is, so that no sample is bent to explain a whole dataset.
    whose = np.zeros((rows, len(layers)))
    for at, layer in enumerate(layers):
        whose[layer.row, at] = 1
    features = np.column_stack([features, whose])
    kind = np.repeat([0, 1, 2], [basis.straight.shape[1], basis.curved.shape[1], len(layers)])
    precisions = np.array([1.0, 1.0, _LEVEL_SD**-2])
    cuts = Cuts([layer.quantiles() for layer in layers], [], np.array([-0.5, 0, 0]), [])
    sites = _sites(layers, cuts, np.zeros(rows), np.full(rows, 0.6))
    for done in range(rounds):
        weighted = features * np.sqrt(sites[0])[:, None]
        gram = weighted.T @ weighted
        weights, root, settled = posterior(gram, sites[1] @ features, precisions, kind)
        own = np.square(features @ root).sum(axis=1)
        taken = [np.bincount(sample, each)[sample] for each in sites]
        variance = own / np.maximum(1 - own * taken[0], 0.02)
        mean = variance * (features @ weights / own - taken[1])
        cuts = fit_cuts(layers, mean, variance, cuts, rounds=15)
        if done and np.any(np.array(cuts.losses) > hopeless):
            break
        sites += _STEP * (_sites(layers, cuts, mean, variance) - sites)
        # MacKay's rule: the weights that the rows pin down, over their squared size.
        precisions[:2] = ((settled + 0.1) / (np.bincount(kind, weights**2) + 0.01))[:2]
    mean -= whose @ weights[width:]
    scale = np.sqrt(mean.var() + variance.mean() + np.exp(2 * cuts.noise[0]))
    weights, root = weights[:width, None] / scale, root[:width, :width] / scale
    return Ordinal(basis, weights, root, mean / scale, variance / scale**2)


def _sites(layers: Sequence[Graded], cuts: Cuts, mean: Floats, variance: Floats) -> Floats:
    """(2, rows): the precision, and precision times mean, of the normal that stands in for each
    row's label, given what the other rows say of it."""
    sites = np.zeros((2, len(mean)))
    for layer, own in zip(layers, cuts.cuts, strict=True):
        centre, spread = mean[layer.row], variance[layer.row]
        sd = np.sqrt(spread + np.exp(2 * cuts.noise[0]))
        low, high = ((bound - centre) / sd for bound in layer.bounds(own))
        mass = np.exp(log_mass(low, high))
        right = mass / (mass + WRONG * layer.prior[layer.rank])
        shift, remaining = moments(low, high)
        slope, curve = right * shift / sd, right * (1 - remaining) / sd**2
        share = layer.weight / np.maximum(1 - spread * curve, 0.02)
        np.add.at(sites[0], layer.row, share * curve)
        np.add.at(sites[1], layer.row, share * (slope + centre * curve))
    return sites
