"""Small copies of some fitted images, which a space that cannot draw shows in their place."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

from labelspace.data.dataset import Dataset
from labelspace.labels.records import changed
from labelspace.modalities.base import Given
from labelspace.modalities.decoding.images import prepare_images
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import GALLERY_FILE
from labelspace.training.some_rows import spread_rows

_IMAGES, _SIDE = 300, 96


def write_gallery(space: FrozenSpace, datasets: Mapping[str, Dataset]) -> int:
    """Returns how many images it holds."""
    inputs = space.manifest.inputs
    if inputs.image is None or inputs.backbone is None:
        return 0
    small = changed(inputs.image, height=_SIDE, width=_SIDE)
    record = np.dtype(
        [("pixels", "u1", (_SIDE, _SIDE, 3)), ("at", "f4", (sum(space.axes.values()),))]
    )

    def convert(samples: Given) -> tuple[NDArray[Any], dict[int, str]]:
        encoded, found = space.encode(samples, "read"), np.zeros(len(samples), record)
        found["pixels"] = prepare_images(samples, small)[0]
        found["at"] = np.hstack(list(encoded.coordinates.values()))
        return found, encoded.problems

    each = [spread_rows(one, -(-_IMAGES // len(datasets)), convert) for one in datasets.values()]
    if not (parts := [rows.values for rows in each if len(rows.values)]):
        return 0
    kept = np.concatenate(parts)
    arrays = {"pixels": kept["pixels"].copy(), "coordinates": kept["at"].copy()}
    (space.folder / GALLERY_FILE).write_bytes(save(arrays))
    return len(kept)
