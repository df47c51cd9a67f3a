"""An attribute whose labels cut one quantity into bands, if held-out rows bear that out."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from labelspace.arrays import Floats, Indices, softmax
from labelspace.kinds.bands.alignment import Banded
from labelspace.kinds.bands.cuts import Graded, fit_cuts, noise_sd
from labelspace.kinds.bands.ordering import (
    correlation,
    is_certain,
    named_order,
    normal_scores,
    row_scores,
    seriate,
)
from labelspace.kinds.bands.ordinal import fit_ordinal
from labelspace.kinds.bands.placing import place_bands
from labelspace.kinds.bands.populations import expected_offset
from labelspace.kinds.base import Axes, Beside, Labelled
from labelspace.kinds.gaussians import Alignment
from labelspace.labels.records import Attribute, Doubt
from labelspace.labels.scoring import nearly_as_good
from labelspace.labels.sides import Sampled, Side, shared_rows
from labelspace.labels.targets import Targets
from labelspace.regression.classifier import Classifier

_HOPELESS = 0.5  # of the classes' gain: a first guess at the axis that has less is not refined
_CAUGHT_UP = 0.3  # nats: several times what refining gains after two rounds
_SEPARATE = 0.005  # labels that are mistaken for no other this often are clusters, not bands
_MOST_ROWS = 20_000
_ROUNDS, _FOLD_ROUNDS = 14, 6  # a fold only gives scores, which settle sooner than the cuts do
# Evidence that two taxonomies run alike, in standard errors: what settles it, what a name gives,
# and what a link or stated ranges give.
_SETTLED, _BY_NAME, _BY_LINK = 3.0, 3.5, 50.0
_TRANSFERS = 0.3  # of its own correlation: what a predictor must keep on the other's rows


def fit_bands(
    rows: Labelled, classes: Classifier, rng: np.random.Generator, *, insist: bool
) -> Axes | None:
    """None if bands predict left-out labels worse than `classes` do, unless we `insist`."""
    layers, predicted = rows.layers, [softmax(each) for each in classes.split(classes.logits)]
    orders, named = _orders(layers, predicted, rows.hints.use_names)
    certain = [is_certain(t, named=n) for t, n in zip(layers, named, strict=True)]
    bases = [float(-each.prior @ np.log(each.prior)) for each in layers]
    losses = [link.loss for link in classes.links]
    if not (insist or all(certain) or _promising(layers, orders, predicted, bases, losses)):
        return None
    evidence, weak = _agreement(rows, orders, named, predicted)
    upwards = [
        _BY_NAME * is_named + _BY_LINK * sure + correlation(row_scores(t, order), rows.probe)
        for t, order, is_named, sure in zip(layers, orders, named, certain, strict=True)
    ]
    signs = _directions(evidence, upwards)
    orders = [order[:: int(sign)] for order, sign in zip(orders, signs, strict=True)]
    along = np.sum(list(map(row_scores, layers, orders)), axis=0)
    if not any(certain) and rows.earlier.turn(along[:, None], layers).item() < 0:
        orders = [order[::-1] for order in orders]
    graded = [Graded.of(targets, order) for targets, order in zip(layers, orders, strict=True)]
    rounds = _FOLD_ROUNDS if insist else _ROUNDS
    behind = np.maximum(_CAUGHT_UP, _HOPELESS * np.subtract(bases, losses))
    hopeless = np.where(np.logical_or(certain, insist), np.inf, losses + behind)
    ordinal = fit_ordinal(
        classes.kernel, rows.values, graded, rows.sample, _MOST_ROWS, rounds, rng, hopeless
    )
    mean, variance = ordinal.mean, ordinal.variance
    cuts = fit_cuts(graded, mean, variance, terms=3)
    good = np.logical_or(certain, list(map(nearly_as_good, cuts.losses, losses, bases)))
    if not (insist or good.all()):
        return None
    sd = np.sqrt(variance + noise_sd(cuts.noise, mean) ** 2)
    placed = Sampled(mean[:, None], sd[:, None])
    level, banded = np.mean([mean[t.labelled].mean() for t in layers]), []
    some = np.sort(rng.permutation(len(mean))[:_MOST_ROWS])
    scaled = classes.kernel.scaled(rows.values[some])
    for at, targets in enumerate(layers):
        own = targets.labelled
        offset = expected_offset(own[some], level, mean[some], sd[some], scaled, rng)
        side = Side(targets, placed, rows.prints).take(own)
        banded.append(
            Banded(side, orders[at], named[at], cuts.cuts[at], cuts.covariances[at], offset)
        )
    placed_layers, besides = place_bands(banded, rows.hints)
    for a, b in besides:
        if weak[a, b]:
            text = (
                "the data cannot settle whether they run the same way or opposite ways. "
                "Declare each one's `order`, or a label at one end of each the `same`."
            )
            doubts = [Doubt(grade="weak", text=text), *besides[a, b].doubts]
            besides[a, b] = Beside(Alignment(blur=besides[a, b].alignment.blur, stray=1.0), doubts)

    def formula(points: Floats, kernel: Floats) -> Sampled:
        mean, variance = ordinal(points, kernel)
        noise = noise_sd(cuts.noise, mean)
        return Sampled(mean, np.sqrt(variance + noise * noise))

    typical = [float(np.sqrt(np.square(sd).mean()))]
    record = Attribute(
        name=layers[0].attribute, kind="bands", axes=1, sd=typical, shares=[1.0], ordered=True
    )
    landmarks = ordinal.basis.landmarks
    return Axes(record, placed_layers, placed, classes.kernel, landmarks, formula, besides)


def _orders(
    layers: Sequence[Targets], predicted: list[Floats], use_names: bool
) -> tuple[list[Indices], list[bool]]:
    """Each layer's order, and whether its names gave it."""
    orders, named, every = [], [], np.concatenate(predicted, axis=1)
    for targets, own in zip(layers, predicted, strict=True):
        rows = targets.labelled
        found = seriate(targets.take(rows).shares(), every[rows])
        stated = named_order(targets.take(rows), found, own[rows], use_names=use_names)
        orders.append(found if stated is None else stated)
        named.append(stated is not None)
    return orders, named


def _promising(
    layers: Sequence[Targets],
    orders: list[Indices],
    predicted: list[Floats],
    base_losses: list[float],
    class_losses: list[float],
) -> bool:
    """A quick look, with each row at the mean score of its predicted labels."""
    losses, doubts = [], []
    for targets, order, own in zip(layers, orders, predicted, strict=True):
        rows = np.flatnonzero(targets.labelled)[:: -(-targets.labelled.sum() // 2000)]
        mean = own[rows] @ normal_scores(targets, order)
        graded = Graded.of(targets.take(rows), order)
        losses += fit_cuts([graded], mean, np.zeros(len(rows)), rounds=15).losses
        doubts.append(1 - own[rows].max(axis=1).mean())
    base = np.mean(base_losses)
    enough = base - np.mean(losses) >= _HOPELESS * (base - np.mean(class_losses))
    return bool(enough and max(doubts) > _SEPARATE)


def _agreement(
    rows: Labelled, orders: list[Indices], named: list[bool], predicted: list[Floats]
) -> tuple[Floats, Floats]:
    """(layers, layers): the evidence that two run the same way, and where nothing settles that."""
    layers, hints = rows.layers, rows.hints
    scores, truths = list(map(normal_scores, layers, orders)), list(map(row_scores, layers, orders))

    def transfer(of: int, to: int) -> float:
        own = layers[to].labelled
        return correlation((predicted[of] @ scores[of])[own], truths[to][own])

    evidence = np.zeros((len(layers), len(layers)))
    for a, b in combinations(range(len(layers)), 2):
        across, within = transfer(a, b) + transfer(b, a), transfer(a, a) + transfer(b, b)
        found = across * np.sqrt(min(layers[at].labelled.sum() for at in (a, b)) / 2)
        if abs(across) < _TRANSFERS * within:
            found = np.clip(found, -1, 1)
        first, second = layers[a], layers[b]
        here, there = shared_rows(rows.prints[first.labelled], rows.prints[second.labelled])
        if len(here):
            twice = truths[a][first.labelled][here], truths[b][second.labelled][there]
            found += correlation(*twice) * np.sqrt(len(here))
        products = np.outer(scores[a], scores[b])
        agree = np.sign(products) * (np.abs(products) > 0.1)
        found += _BY_LINK * np.sign((agree * hints.linked(first, second)).sum())
        if named[a] and named[b]:
            found += np.inf if all(is_certain(t, named=True) for t in (first, second)) else _BY_NAME
        else:
            found += _BY_NAME * np.sign((agree * hints.namesakes(first, second)).sum())
        evidence[a, b] = evidence[b, a] = min(found, 1e6)
    settled = np.eye(len(layers)) + (np.abs(evidence) >= _SETTLED)
    return evidence, np.linalg.matrix_power(settled, len(layers)) == 0


def _directions(evidence: Floats, first: Sequence[float]) -> Floats:
    """+1 or -1 for each taxonomy, from `evidence` (taxonomies, taxonomies) that two run alike.

    The pair with the strongest evidence is settled first. `first` is the evidence that each
    runs upwards, which turns them all together.
    """
    signs = np.zeros(len(evidence))
    signs[0] = 1
    while not signs.all():
        pull = signs @ evidence
        surest = np.where(signs == 0, np.abs(pull), -1).argmax()
        signs[surest] = -1 if pull[surest] < 0 else 1
    return -signs if signs @ first < 0 else signs
