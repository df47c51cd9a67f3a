"""Whether the rounded copy of a text backbone gives what the backbone does, on a project's rows."""

from collections.abc import Mapping
from itertools import chain, islice
from pathlib import Path

import numpy as np

from labelspace.data.dataset import Dataset
from labelspace.modalities.inputs import Backbone, Inputs
from labelspace.space.runtime.graphs import has_gpu
from labelspace.space.runtime.preparation import Preparer
from labelspace.training.backbones.install import copy_export, rounded_export

_ROWS, _AMONG = 96, 2048
_LEAST_COSINE, _MEAN_COSINE = 0.99, 0.998


def round_if_alike(
    backbone: Backbone, modality: str, datasets: Mapping[str, Dataset], folder: Path
) -> Backbone:
    """Replaces the graph in `folder`, unless some text's embedding would change too much."""
    # A tuned backbone serves one fit, and is not worth a place in the cache.
    if backbone.tuned or has_gpu() or not (found := rounded_export(backbone, folder)):
        return backbone
    rounded, cached = found
    texts = list(chain(*(_some(each, -(-_ROWS // len(datasets))) for each in datasets.values())))
    exact, near = (
        Preparer(Inputs(modality=modality, backbone=each), place)(texts, "write").values
        for each, place in ((backbone, folder), (rounded, cached))
    )
    cosines = (exact * near).sum(axis=1)
    if not (len(texts) and cosines.min() >= _LEAST_COSINE and cosines.mean() >= _MEAN_COSINE):
        return backbone
    copy_export(cached, folder)
    return rounded


def _some(dataset: Dataset, count: int) -> list[str]:
    rows = (zip(batch.samples, batch.splits, strict=True) for batch in dataset.batches(_AMONG))
    texts = list(islice((t for t, split in chain.from_iterable(rows) if split != "test"), _AMONG))
    return [texts[at] for at in np.unique(np.arange(count) * len(texts) // count) if texts]
