"""How common a new taxonomy's labels are, when its examples were picked so many to a label."""

from collections.abc import Sequence

import numpy as np

from labelspace.space.gaussians import Gaussians, softmax
from labelspace.space.manifest import Layer
from labelspace.space.placement import within_covariance
from labelspace.space.targets import Floats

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
    """Each `known` label hands its frequency to the labels of `layer` that lie nearest to it."""
    # By the new labels' own spread: where they overlap, none is much nearer than another.
    whitener = np.linalg.inv(np.linalg.cholesky(within_covariance([layer]))).T

    def places(gaussians: Gaussians) -> Floats:
        # Centred, because a whole dataset may lie to one side of another.
        return np.asarray((gaussians.means - gaussians.means.mean(axis=0)) @ whitener)

    new = places(Gaussians(layer))
    handed = [
        each.prior @ softmax(2 * places(each) @ new.T - np.square(new).sum(axis=1))
        for each in map(Gaussians, known)
    ]
    odds = (np.mean(handed, axis=0) + _EVEN_SHARE / len(new)) ** _TRUST
    labels = [
        label.model_copy(update={"frequency": float(share)})
        for label, share in zip(layer.labels, odds / odds.sum(), strict=True)
    ]
    return layer.model_copy(update={"labels": labels})


def quota_warning(layer: Layer) -> str:
    common = max(layer.labels, key=lambda label: label.frequency or 0)
    return (
        f"The {layer.attribute} labels have equal numbers of examples, so their frequencies are "
        f"estimated from the labels that they resemble: {common.name!r} is the commonest, at "
        f"{common.frequency:.0%}. If they are equally common, use `--prior uniform`."
    )
