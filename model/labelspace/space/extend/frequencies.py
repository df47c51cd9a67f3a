"""How common a new taxonomy's labels are, when its examples were picked so many to a label."""

from collections.abc import Sequence

import numpy as np

from labelspace.errors import Remedy
from labelspace.space.labels.gaussians import Gaussians, softmax
from labelspace.space.labels.placement import within_covariance
from labelspace.space.labels.targets import Floats
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Layer, Translation
from labelspace.space.translate.conditionals import Conditional, normalised

_LEAST_LABELS = 3
_LARGEST_QUOTA = 100  # a larger even set is taken to be the data itself, balanced by design
_EVEN_SHARE = 0.3  # added to the estimate, spread over all labels
_TRUST = 0.75  # the power that the estimate is raised to; 0 would make all labels equally common


def by_quota(layer: Layer) -> bool:
    """Whether most labels have exactly the largest count, which chance would hardly give."""
    counts = np.array([label.count for label in layer.labels])
    full = int((counts == counts.max()).sum())
    return bool(full >= _LEAST_LABELS and 2 * full > len(counts) and counts.max() <= _LARGEST_QUOTA)


def with_frequencies(layer: Layer, known: Sequence[Layer]) -> Layer:
    """Format 1: each `known` label hands its frequency to the nearest labels of `layer`."""
    handed = [each.prior @ _nearness(each, layer) for each in map(Gaussians, known)]
    return _with_shares(layer, _tempered(handed))


def _nearness(known: Gaussians, layer: Layer) -> Floats:
    """(known labels, new labels), in rows that sum to 1."""
    # By the new labels' own spread: where they overlap, none is much nearer than another.
    whitener = np.linalg.inv(np.linalg.cholesky(within_covariance([layer]))).T
    # Centred, because a whole dataset may lie to one side of another.
    old, new = ((e.means - e.means.mean(axis=0)) @ whitener for e in (known, Gaussians(layer)))
    return softmax(2 * old @ new.T - np.square(new).sum(axis=1))


def _tempered(handed: Sequence[Floats]) -> Floats:
    """Nearer to even than their mean, since the new dataset may be unlike any known."""
    return normalised((np.mean(handed, axis=0) + _EVEN_SHARE / len(handed[0])) ** _TRUST)


def _with_shares(layer: Layer, shares: Floats) -> Layer:
    labels = [
        label.model_copy(update={"frequency": float(share)})
        for label, share in zip(layer.labels, shares, strict=True)
    ]
    return layer.model_copy(update={"labels": labels})


def with_handed_frequencies(
    space: FrozenSpace, layer: Layer, translations: list[Translation]
) -> tuple[Layer, list[Translation]]:
    """Each known label that has a counterpart hands its frequency to the nearest new labels.

    `translations` lead in turn to the layer and back. A label that has no counterpart stays as
    common as its examples make it.
    """
    even, handed = Gaussians(layer), []
    for forth, back in zip(translations[::2], translations[1::2], strict=True):
        known = space.gaussians(forth.score.source, layer.attribute)
        given = Conditional.of(forth, known, even, None)
        own = (known.prior * (1.001 - given.missing)) @ _nearness(known, layer)
        missing = np.array([back.labels[name].missing for name in even.names])
        # Where a known label says nothing of the new ones, their frequencies stay unknown too.
        unknown = np.maximum(missing, any(d.grade == "do-not-use" for d in forth.score.doubts))
        handed.append(unknown * even.prior + (1 - unknown) * own / own.sum())
    shares = _tempered(handed)
    # A translation has said already how each label divides, so the new prior must not count again.
    undone, revised = dict(zip(even.names, even.prior / shares, strict=True)), list(translations)
    for at, forth in list(enumerate(translations))[::2]:
        counterparts = {
            name: each.model_copy(update={"odds": {n: v * undone[n] for n, v in each.odds.items()}})
            for name, each in forth.labels.items()
        }
        revised[at] = forth.model_copy(update={"labels": counterparts})
    return _with_shares(layer, shares), revised


def quota_warning(layer: Layer) -> str:
    common = max(layer.labels, key=lambda label: label.frequency or 0)
    return (
        f"The {layer.attribute} labels have equal numbers of examples, so their frequencies are "
        f"estimated from the labels that they resemble: {common.name!r} is the commonest, at "
        f"{common.frequency:.0%}. {Remedy.UNIFORM_PRIOR}"
    )
