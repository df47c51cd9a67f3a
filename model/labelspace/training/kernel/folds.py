"""One attribute's fit, and the outer folds around all of it that give every score."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from labelspace.arrays import Indices, softmax, some_of_each
from labelspace.kinds import KINDS
from labelspace.kinds.axes.earlier import EarlierAxes
from labelspace.kinds.base import Axes, Fold, Kind, Labelled
from labelspace.labels.records import changed
from labelspace.labels.scoring import Predicted
from labelspace.labels.targets import strata
from labelspace.regression.classifier import Classifier, fit_classifier
from labelspace.regression.folds import fold_count, stratified_folds

_ENOUGH = 400  # held-out rows of a taxonomy, which give its accuracy to about 0.02
_IN_ALL, _FEWEST = 5000, 200  # a fold fits every taxonomy anew, so very many make do with fewer
_MOST_HELD = 4000  # of a taxonomy, in one fold
_MOST_TRAINED = 50_000  # of a taxonomy, in one fold: its classifier takes no more
_SUPPORTING = 3000  # rows of the taxonomies that have had enough, in a fold for one that has not


def fit_attribute(
    rows: Labelled, rng: np.random.Generator, progress: Callable[[float], None]
) -> tuple[Axes, list[Predicted], Indices]:
    """The first kind that suits the labels, and the rows that have one on its scale.

    `progress` gets the share that is done.
    """
    whole = _classifier(rows, rng)
    predicted = [softmax(each) for each in whole.split(whole.logits)]
    for kind in KINDS.values():
        left_out = [
            kind.off_scale(each.take(each.labelled), own[each.labelled], rows.hints)
            for each, own in zip(rows.layers, predicted, strict=True)
        ]
        own, kept, classifier = rows, np.arange(len(rows.values)), whole
        if any(left_out):
            own, kept = rows.without(left_out)
            classifier = _classifier(own, rng)
        if axes := kind.fit(own, classifier, rng):
            axes, scores = _checked(kind, axes, own, classifier, rng, progress)
            pairs = zip(axes.layers, left_out, strict=True)
            layers = [changed(layer, off_scale=names) for layer, names in pairs]
            return replace(axes, layers=layers), scores, kept
    raise AssertionError("Any labels can be classes.")


def _checked(
    kind: Kind,
    axes: Axes,
    rows: Labelled,
    classifier: Classifier,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> tuple[Axes, list[Predicted]]:
    folds, dealt = list[Fold](), list(_dealt(rows, rng))
    for trained, held in dealt:
        progress((len(folds) + 1) / (len(dealt) + 1))
        without = replace(rows.take(trained), earlier=EarlierAxes())
        fitted = kind.fit(without, _classifier(without, rng), rng, like=axes)
        assert fitted
        layers = [each.take(held) for each in rows.layers]
        folds.append(Fold(fitted, without.layers, held, fitted(rows.values[held]), layers))
    if not folds:
        nothing = np.zeros(0, np.intp)
        return axes, [Predicted(nothing, nothing, np.zeros((0, 0)))] * len(rows.layers)
    return kind.checked(axes, rows, classifier, folds)


def _classifier(rows: Labelled, rng: np.random.Generator) -> Classifier:
    return fit_classifier(
        rows.values, rows.layers, rows.sample, rng, embedded=rows.embedded, document=rows.document
    )


def _dealt(rows: Labelled, rng: np.random.Generator) -> Iterator[tuple[Indices, Indices]]:
    """The rows to fit on and those to hold out, until each taxonomy has had enough of them."""
    labels, member = strata(rows.layers), np.array([each.labelled for each in rows.layers])
    count = max(fold_count(each.codes[each.labelled, 0]) for each in rows.layers)
    folds, had = stratified_folds(labels, rows.together, count, rng), np.zeros(len(member))
    enough = np.clip(_IN_ALL / len(member), _FEWEST, _ENOUGH)
    for out in (folds == fold for fold in np.unique(folds)):
        wanting = member[had < enough].any(axis=0)
        if not (out & wanting).any() or not all(
            np.count_nonzero(each.take(~out).counts()) > 1 for each in rows.layers
        ):
            continue
        others = np.flatnonzero(~out & ~wanting)
        others = others[some_of_each(labels[others], _SUPPORTING, rng, 2)]
        held = [rng.permutation(np.flatnonzero(out & wanting & own))[:_MOST_HELD] for own in member]
        had += list(map(len, held))
        trained = [np.flatnonzero(~out & wanting & own) for own in member]
        for at, own in enumerate(trained):
            if len(own) > _MOST_TRAINED:
                trained[at] = own[some_of_each(labels[own], _MOST_TRAINED, rng)]
        yield np.unique(np.concatenate([*trained, others])), np.unique(np.concatenate(held))
