"""Each taxonomy's labels predicted from the samples, by kernel ridge regression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from labelspace.space.kernels.kernel import Kernel, Numbers
from labelspace.space.kernels.link import Link, fit_link
from labelspace.space.kernels.ridge import (
    AT_ONCE,
    exact_ridge,
    landmark_ridge,
    ridge_path,
    some_of_each,
)
from labelspace.space.labels.targets import Floats, Indices, Targets

_PENALTIES = np.geomspace(0.003, 10, 8)
_WIDTHS = (1.0, 4.0, 16.0)
_PILOT_ROWS = 600  # of a layer, on which the kernel and the penalty are chosen; or 16 a label
_PILOT_LAYERS, _PILOT_LABELS = 4, 100
_MOST_WEIGHED = 100  # numbers in a vector that may each get a weight of their own
_MOST_ROWS, _MOST_CELLS = 50_000, 50_000_000  # that one layer is fitted on
_LANDMARKS = 1024, 4096  # the fewest and the most; between them, 64 for each number of a vector
_SPARSE_LANDMARKS = 3072  # the most, once they are not all the rows


@dataclass(frozen=True)
class Distinct:
    """A layer's distinct samples. One that stands in several rows has their labels as votes."""

    rows: Indices  # one row of the fit for each
    shares: Floats  # (samples, labels)

    @classmethod
    def of(
        cls, targets: Targets, sample: Indices, most: int, rng: np.random.Generator
    ) -> "Distinct":
        labelled = np.flatnonzero(targets.labelled)
        labelled = labelled[some_of_each(targets.codes[labelled, 0], most, rng)]
        _, first, which = np.unique(sample[labelled], return_index=True, return_inverse=True)
        votes = np.zeros((len(first), len(targets.names)))
        np.add.at(votes, which, targets.take(labelled).shares())
        return cls(labelled[first], votes / votes.sum(axis=1, keepdims=True))

    @property
    def prior(self) -> Floats:
        mass = self.shares.sum(axis=0) + 1
        return np.asarray(mass / mass.sum())


@dataclass(frozen=True)
class Classes:
    """The layers' labels stand side by side in every array's last dimension."""

    kernel: Kernel
    landmarks: Floats  # (landmarks, numbers), scaled
    coefficients: Floats  # (landmarks, labels)
    links: list[Link]
    logits: Floats  # (rows, labels): no row's own sample had a part in its own

    def split(self, values: Floats) -> list[Floats]:
        return np.split(values, np.cumsum([len(link.gain) for link in self.links])[:-1], axis=-1)


def fit_classes(
    values: Numbers,
    layers: Sequence[Targets],
    sample: Indices,
    rng: np.random.Generator,
    *,
    embedded: bool,
    tick: Callable[[], None],
) -> Classes:
    """`sample` numbers the distinct samples among the rows of `values`."""
    pilots = [_pilot_rows(targets, sample, rng) for targets in layers]
    kernel = _choose_kernel(values, pilots[:_PILOT_LAYERS], rng, embedded)
    most = int(np.clip(64 * values.shape[1], *_LANDMARKS))
    distinct = np.unique(sample, return_index=True)[1]
    if not (exact := len(distinct) <= most):
        label = np.max([(t.codes[:, 0] + 1) * len(layers) + at for at, t in enumerate(layers)], 0)
        distinct = distinct[some_of_each(label[distinct], min(most, _SPARSE_LANDMARKS), rng)]
    landmarks = kernel.scaled(values[distinct]).astype(np.float32).astype(float)
    fitted = []
    for targets, pilot in zip(layers, pilots, strict=True):
        own = Distinct.of(targets, sample, min(_MOST_ROWS, _MOST_CELLS // len(targets.names)), rng)
        penalty, outputs = _pilot(kernel, values, pilot)[1], own.shares - own.prior
        if exact:
            points = landmarks[sample[own.rows]]
            ridge = exact_ridge(kernel(points, points), outputs, penalty)
            coefficients = np.zeros((len(landmarks), len(targets.names)))
            coefficients[sample[own.rows]] = ridge.coefficients
        else:
            points = kernel.scaled(values[own.rows])
            ridge = landmark_ridge(points, landmarks, kernel.width, outputs, penalty)
            coefficients = ridge.coefficients
        fitted.append((own, ridge.left_out, coefficients))
        tick()
    coefficients = np.concatenate([each[2] for each in fitted], axis=1)
    parts = (values[at : at + AT_ONCE] for at in range(0, len(values), AT_ONCE))
    scores = np.concatenate([kernel(kernel.scaled(p), landmarks) @ coefficients for p in parts])
    links = [fit_link(left_out, own.shares, own.prior) for own, left_out, _ in fitted]
    classes = Classes(kernel, landmarks, coefficients, links, scores)
    for part, link, (own, left_out, _) in zip(classes.split(scores), links, fitted, strict=True):
        place = np.full(sample.max() + 1, -1)
        place[sample[own.rows]] = np.arange(len(own.rows))
        seen = place[sample] >= 0
        part[seen] = left_out[place[sample[seen]]]
        part[:] = link(part)
    return classes


def _pilot_rows(targets: Targets, sample: Indices, rng: np.random.Generator) -> Distinct:
    """Of very many labels, some are taken whole: two rows of each would choose badly."""
    if len(targets.names) > 2 * _PILOT_LABELS:
        kept = np.argsort(-targets.counts(), kind="stable")[:_PILOT_LABELS]
        place = np.full(len(targets.names) + 1, -1)
        place[kept] = np.arange(len(kept))
        codes = -np.sort(-place[targets.codes], axis=1)
        targets = replace(targets, names=[targets.names[at] for at in kept], codes=codes)
    most = np.clip(16 * len(targets.names), _PILOT_ROWS, 2000)
    return Distinct.of(targets, sample, int(most), rng)


def _pilot(kernel: Kernel, values: Numbers, pilot: Distinct) -> tuple[float, float, Floats]:
    """The left-out loss under the best penalty, that penalty, and how much each number counts."""
    points = kernel.scaled(values[pilot.rows])
    path = ridge_path(kernel(points, points), pilot.shares - pilot.prior, _PENALTIES)
    losses = [fit_link(ridge.left_out, pilot.shares, pilot.prior, 6).loss for ridge in path]
    best = int(np.argmin(losses))
    relevance = np.ones(values.shape[1])
    if values.shape[1] <= _MOST_WEIGHED:
        relevance = kernel.relevance(points, points, path[best].coefficients[:, :32])
    return losses[best], float(_PENALTIES[best]), relevance


def _choose_kernel(
    values: Numbers, pilots: Sequence[Distinct], rng: np.random.Generator, embedded: bool
) -> Kernel:
    """Its width, and for a short vector each number's weight, by the left-out loss."""
    some = values[np.sort(rng.permutation(len(values))[: _MOST_ROWS // 10])]
    short = values.shape[1] <= _MOST_WEIGHED
    kernel = Kernel.of(some, shared_units=embedded)
    if embedded:
        return kernel

    def tried(kernel: Kernel) -> tuple[float, Kernel, Floats]:
        losses, _, relevances = zip(*(_pilot(kernel, values, p) for p in pilots), strict=True)
        return float(np.mean(losses)), kernel, np.sqrt(np.square(relevances).mean(axis=0))

    def best(*trials: tuple[float, Kernel, Floats]) -> tuple[float, Kernel, Floats]:
        return min(trials, key=lambda trial: trial[0])

    found = best(*(tried(replace(kernel, width=width)) for width in _WIDTHS))
    if short:
        return best(found, tried(found[1].reweighted(found[1].weight * found[2], some)))[1]
    shared = replace(Kernel.of(some, shared_units=True), width=found[1].width)
    return best(found, tried(shared))[1]
