"""Projecting samples and decoding points, for callers that do not hold the library's objects."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from PIL import Image

from labelspace.errors import InputError
from labelspace.limits import current_limits
from labelspace.space.space import Space
from labelspace_service.operations.spaces import StoredSpace, open_space
from labelspace_service.store.store import Store

Prior = Literal["observed", "uniform"]


def open_warm_space(store: Store, reference: str, known: StoredSpace | None) -> StoredSpace:
    """As `open_space`, with the encoder loaded, so that no request waits for that."""
    opened = open_space(store, reference, known)
    if known is None or known.id != opened.id:
        width = opened.space.manifest.inputs.vector_width or 1
        blank = {"text": "a", "image": np.zeros((8, 8), np.uint8), "vector": [0.0] * width}
        opened.space.project([blank[opened.space.modality]])
    return opened


def check_samples(space: Space, modality: str, samples: list[Any]) -> list[Any]:
    """Besides being clear, this keeps a text from being opened as the path of an image."""
    if modality != space.modality:
        raise InputError(
            f"Space {space.name!r} takes {space.modality}s, not {modality}s. "
            f"Give it {space.modality}s, or name another space."
        )
    if not samples:
        raise InputError(f"There are no {modality}s to project. Give at least one.")
    if len(samples) > 1 and len(samples) > (limits := current_limits()).batch_length:
        raise limits.exceeded("batch_length", f"The batch has {len(samples):,} items")
    return samples


def project_together(
    space: Space, requests: list[list[Any]], taxonomy: str | None, prior: Prior
) -> list[dict[str, Any] | Exception]:
    """Each request's own reply or error, from one call of the encoder where all are sound."""
    samples = [sample for request in requests for sample in request]
    try:
        reply = space.project(samples, taxonomy=taxonomy, prior=prior).to_json()
    except Exception as error:
        if len(requests) == 1:
            return [error]
        return [project_together(space, [request], taxonomy, prior)[0] for request in requests]
    results = iter(reply["results"])
    return [reply | {"results": [next(results) for _ in request]} for request in requests]


def decode(
    space: Space,
    at: Mapping[str, float | list[float] | str],
    *,
    like: bytes | None = None,
    taxonomy: str | None = None,
    traverse: str | None = None,
    axis: int = 0,
    steps: int = 9,
) -> Image.Image:
    if traverse is None:
        return space.decode(at, like=like, taxonomy=taxonomy)
    if at:
        raise InputError("A traversal takes no coordinates. Give an image to start from instead.")
    return space.traverse(traverse, axis, steps=steps, like=like)
