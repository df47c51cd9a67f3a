"""A dataset that is part of a space."""

from dataclasses import dataclass

from labelspace.data.dataset import Dataset
from labelspace.data.held_out import HeldOut, stated_shares
from labelspace.space.loaded import FrozenSpace


@dataclass(frozen=True)
class Member:
    name: str
    taxonomy: str
    dataset: Dataset


def as_examples(space: FrozenSpace, dataset: Dataset) -> Dataset:
    """What a registration may learn from: its rows are dealt as a merge will deal them."""
    dataset = space.aligned(dataset)
    return HeldOut([dataset], stated_shares(space.manifest.settings)).to_learn_from(dataset)
