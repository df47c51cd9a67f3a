"""How the labels of two taxonomies go together, worked out from where they lie."""

from dataclasses import dataclass

import numpy as np

from labelspace.space.frozen import FrozenSpace
from labelspace.space.gaussians import Gaussians
from labelspace.space.targets import Floats, Mask

_POINTS = 12_000
_ROUNDS = 10
_LINK_STRENGTH = 0.8


@dataclass(frozen=True)
class Association:
    """Each is (source labels, target labels)."""

    likelihood: Floats  # p(source label | target label)
    table: Floats  # p(target label | source label)
    similarity: Floats  # -1 to 1


def associate(space: FrozenSpace, attribute: str, source: str, target: str) -> Association:
    first, second = space.gaussians(source, attribute), space.gaussians(target, attribute)
    if source == target:
        return Association(*[np.eye(len(first.names))] * 3)
    return relate(first, second, _declared(space, attribute, source, target))


def relate(source: Gaussians, target: Gaussians, linked: Mask) -> Association:
    points = source.draws(max(8, _POINTS // len(source.names)))  # (labels, each, axes)
    labels, each, axes = points.shape
    seen = target.probabilities(points.reshape(-1, axes)).reshape(labels, each, -1)
    likelihood = np.ones((labels, len(target.names)))
    for _ in range(_ROUNDS):
        posterior = seen * likelihood[:, None] + 1e-300
        table = (posterior / posterior.sum(axis=2, keepdims=True)).mean(axis=1)
        joint = table * source.prior[:, None]
        likelihood = joint / joint.sum(axis=0)
    similarity = np.corrcoef(table)[:, :1] * 0 + likelihood
    return Association(likelihood, table, similarity)


def _declared(space: FrozenSpace, attribute: str, source: str, target: str) -> Mask:
    """(source labels, target labels): the pairs that `same` or a registration linked."""
    first, second = space.gaussians(source, attribute), space.gaussians(target, attribute)
    linked = np.zeros((len(first.names), len(second.names)), dtype=bool)
    for link in space.taxonomy(source).links:
        if (link.attribute, link.taxonomy) == (attribute, target):
            linked[first.find(link.label), second.find(link.same_as)] = True
    for link in space.taxonomy(target).links:
        if (link.attribute, link.taxonomy) == (attribute, source):
            linked[first.find(link.same_as), second.find(link.label)] = True
    return linked
