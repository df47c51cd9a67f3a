"""Each taxonomy's labels predicted from the samples, by kernel ridge regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from labelspace.arrays import Floats, Indices, Numbers, groups, in_parts, some_of_each
from labelspace.labels.targets import Targets, strata
from labelspace.regression.folds import stratified_folds
from labelspace.regression.kernel import Kernel
from labelspace.regression.link import Link, fit_link
from labelspace.regression.ridge import AT_ONCE, Landmarks, exact_ridge, landmark_ridge, ridge_path

_PENALTIES = np.geomspace(0.003, 10, 8)
_WIDTHS = (1.0, 4.0, 16.0)
# The kernel and the penalty are chosen on so many rows, labels and layers.
_PILOT_ROWS, _PILOT_LABELS, _PILOT_LAYERS = 500, 40, 4
_FEW_ROWS = 20  # of a label
_MOST_WEIGHED = 100  # numbers in a vector that may each get a weight of their own
_MOST_ROWS, _MOST_CELLS = 50_000, 50_000_000  # that one layer is fitted on
_LANDMARKS = 1024, 4096  # the fewest and the most; between them, 64 for each number of a vector
_LARGEST_BLOCK = 2000  # regions: without a larger document, too little would be left or too slowly
_SPARSE_LANDMARKS = 3072  # the most, once they are not all the rows


@dataclass(frozen=True)
class Distinct:
    """A layer's distinct samples. One that stands in several rows has their labels as votes."""

    rows: Indices  # one row of the fit for each, in the order of the samples' numbers
    shares: Floats  # (samples, labels)
    weights: Floats  # the mean of each one's rows'

    @classmethod
    def of(
        cls, targets: Targets, sample: Indices, most: int, rng: np.random.Generator
    ) -> "Distinct":
        labelled = np.flatnonzero(targets.labelled)
        labelled = labelled[some_of_each(targets.codes[labelled, 0], most, rng)]
        _, first, which = np.unique(sample[labelled], return_index=True, return_inverse=True)
        votes = np.zeros((len(first), len(targets.names)))
        np.add.at(votes, which, targets.take(labelled).shares())
        weights = np.ones(len(first))
        if targets.weights is not None:
            weights = np.bincount(which, targets.weights[labelled]) / np.bincount(which)
        return cls(labelled[first], votes / votes.sum(axis=1, keepdims=True), weights)

    @property
    def prior(self) -> Floats:
        mass = self.weights @ self.shares + 1
        return np.asarray(mass / mass.sum())


@dataclass(frozen=True)
class Classifier:
    """The layers' labels stand side by side in every array's last dimension."""

    kernel: Kernel
    landmarks: Floats  # (landmarks, numbers), scaled
    coefficients: Floats  # (landmarks, labels)
    links: list[Link]
    logits: Floats  # (rows, labels): no row's own sample had a part in its own

    def __call__(self, kernel: Floats) -> Floats:
        """Log odds, from samples' kernel with the landmarks. Written so that it can be traced."""
        height = np.concatenate([np.full(len(link.gain), link.height) for link in self.links])
        gain = np.concatenate([link.gain for link in self.links])
        bias = np.concatenate([link.bias for link in self.links])
        logits: Floats = height * np.arcsinh(gain * (kernel @ self.coefficients)) + bias
        return logits

    @property
    def owners(self) -> Floats:
        """(labels, layers): 1 where the label is the layer's."""
        sizes = [len(link.gain) for link in self.links]
        return np.repeat(np.eye(len(sizes)), sizes, axis=0)

    def levelled(self, logits: Floats) -> Floats:
        """Less each layer's mean, which says nothing of its labels."""
        parts = [each - each.mean(axis=-1, keepdims=True) for each in self.split(logits)]
        return np.concatenate(parts, axis=-1)

    def split(self, values: Floats) -> list[Floats]:
        return np.split(values, np.cumsum([len(link.gain) for link in self.links])[:-1], axis=-1)


def fit_classifier(
    values: Numbers,
    layers: Sequence[Targets],
    sample: Indices,
    rng: np.random.Generator,
    *,
    embedded: bool,
    document: Indices | None = None,
) -> Classifier:
    """`sample` numbers the distinct samples among the rows of `values`. Those of one `document`
    are left out together, since each would give the others away."""
    pilots = [_pilot_rows(targets, sample, rng) for targets in layers]
    chosen = _choose_kernel(values, pilots[:_PILOT_LAYERS], rng, embedded)
    kernel, penalties = chosen.kernel, chosen.penalties
    if others := pilots[_PILOT_LAYERS:]:
        penalties += _trial(kernel, values, others).penalties
    most = int(np.clip(64 * values.shape[1], *_LANDMARKS))
    distinct = np.unique(sample, return_index=True)[1]
    if not (exact := len(distinct) <= most):
        label = strata(layers)
        distinct = distinct[some_of_each(label[distinct], min(most, _SPARSE_LANDMARKS), rng)]
    landmarks = kernel.scaled(values[distinct]).astype(np.float32).astype(float)
    gram = kernel.between(landmarks, landmarks) if exact else None
    shared = None if exact else Landmarks(landmarks, kernel.width)
    left_outs, columns, links = [], [], []
    for targets, penalty in zip(layers, penalties, strict=True):
        own = Distinct.of(targets, sample, min(_MOST_ROWS, _MOST_CELLS // len(targets.names)), rng)
        outputs, at = own.shares - own.prior, sample[own.rows]
        blocks = [] if document is None else groups(document[own.rows])
        blocks = [each for each in blocks if len(each) <= min(len(own.rows) / 2, _LARGEST_BLOCK)]
        if shared:
            points = kernel.scaled(values[own.rows])
            ridge = landmark_ridge(points, shared, outputs, penalty, own.weights, blocks)
            columns.append(ridge.coefficients)
        elif gram is not None:
            ridge = exact_ridge(gram[np.ix_(at, at)], outputs, penalty / own.weights, blocks)
            columns.append(np.zeros((len(landmarks), len(targets.names))))
            columns[-1][at] = ridge.coefficients
        left_outs.append((at, ridge.left_out))
        links.append(fit_link(ridge.left_out, own.shares * own.weights[:, None], own.prior))
    coefficients = np.concatenate(columns, axis=1)
    if gram is not None:
        scores = (gram @ coefficients)[sample]
    else:
        parts = (kernel.scaled(values[part]) for part in in_parts(len(values), AT_ONCE))
        scores = np.concatenate([kernel.between(each, landmarks) @ coefficients for each in parts])
    classes = Classifier(kernel, landmarks, coefficients, links, scores)
    for part, link, (at, left_out) in zip(classes.split(scores), links, left_outs, strict=True):
        seen = np.isin(sample, at)
        part[seen] = left_out[np.searchsorted(at, sample[seen])]
        part[:] = link(part)
    return classes


def _pilot_rows(targets: Targets, sample: Indices, rng: np.random.Generator) -> Distinct:
    """Of very many labels, some are taken whole: two rows of each would choose badly."""
    if len(targets.names) > _PILOT_LABELS:
        kept = np.argsort(-targets.counts(), kind="stable")[:_PILOT_LABELS]
        place = np.full(len(targets.names) + 1, -1)
        place[kept] = np.arange(len(kept))
        codes = -np.sort(-place[targets.codes], axis=1)
        targets = replace(targets, names=[targets.names[at] for at in kept], codes=codes)
    return Distinct.of(replace(targets, weights=None), sample, _PILOT_ROWS, rng)


@dataclass(frozen=True)
class _Trial:
    """A kernel, as the layers' pilot rows find it."""

    kernel: Kernel
    loss: float  # left out, under each layer's best penalty
    penalties: list[float]
    relevance: Floats  # how much each number counts


def _trial(kernel: Kernel, values: Numbers, pilots: Sequence[Distinct]) -> _Trial:
    losses, penalties, relevances = [], [], []
    for pilot in pilots:
        points, outputs = kernel.scaled(values[pilot.rows]), pilot.shares - pilot.prior
        # A row that is left out alone leaves its own label the one with fewest rows, which tells
        # against a high penalty. So where rows are few, a fold takes from every label alike.
        labels, folds = pilot.shares.argmax(axis=1), None
        if 2 <= (typical := int(np.median(np.bincount(labels)[labels]))) <= _FEW_ROWS:
            each = np.arange(len(labels))
            folds = stratified_folds(labels, each, typical, np.random.default_rng(0))
        path = ridge_path(kernel.between(points, points), outputs, _PENALTIES, folds)
        links = cache(
            lambda at, path=path, own=pilot: fit_link(path[at].left_out, own.shares, own.prior, 6)
        )
        # Downhill from the penalty whose scores follow the labels most closely.
        fits = [np.vdot(r.left_out, outputs) / (np.linalg.norm(r.left_out) + 1e-12) for r in path]
        best = int(np.argmax(fits))
        while best and links(best - 1).loss < links(best).loss:
            best -= 1
        losses.append(links(best).loss)
        penalties.append(float(_PENALTIES[best]))
        if values.shape[1] <= _MOST_WEIGHED:
            relevances.append(kernel.relevance(points, points, path[best].coefficients[:, :32]))
    relevance = np.sqrt(np.square(relevances or [np.ones(1)]).mean(axis=0))
    return _Trial(kernel, float(np.mean(losses)), penalties, relevance)


def _choose_kernel(
    values: Numbers, pilots: Sequence[Distinct], rng: np.random.Generator, embedded: bool
) -> _Trial:
    """Its width, and for a short vector each number's weight, by the left-out loss."""
    some = values[np.sort(rng.permutation(len(values))[: _MOST_ROWS // 10])]
    kernel = Kernel.of(some, shared_units=embedded)
    if embedded:
        return _trial(kernel, values, pilots)
    trials = [_trial(replace(kernel, width=width), values, pilots) for width in _WIDTHS]
    best = min(trials, key=lambda each: each.loss)
    if values.shape[1] <= _MOST_WEIGHED:
        other = best.kernel.reweighted(best.kernel.weight * best.relevance, some)
    else:
        other = replace(Kernel.of(some, shared_units=True), width=best.kernel.width)
    return min(best, _trial(other, values, pilots), key=lambda each: each.loss)
