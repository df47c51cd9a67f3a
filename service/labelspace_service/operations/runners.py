"""Where a relabelling's chunks are computed: here, or on Ray."""

from collections.abc import Iterable, Iterator
from functools import partial

from labelspace.data.dataset import Batch
from labelspace.errors import InputError
from labelspace.space.relabelling import Relabelled, Relabeller
from labelspace_service.operations.relabelling import Runner


def here(relabeller: Relabeller, batches: Iterable[Batch]) -> Iterator[Relabelled]:
    return map(relabeller, batches)


def on_ray(address: str) -> Runner:
    raise InputError("x")
