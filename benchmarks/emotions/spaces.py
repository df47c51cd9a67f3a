"""The spaces that the benchmark measures, fitted with default settings and kept on disk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.emotions.corpora import Corpus
from labelspace.project import parse_project
from labelspace.space.frozen import FrozenSpace
from labelspace.space.preparation import Preparer
from labelspace.training.fitting import fit_space


def fitted(
    folder: Path,
    corpora: Sequence[Corpus],
    seed: int,
    *,
    tune: bool = False,
    same: Sequence[dict[str, str]] = (),
) -> FrozenSpace:
    if folder.exists():
        return FrozenSpace.load(folder)
    specs = [{"name": c.name, "dataset": c.name, "labels": {"emotion": "label"}} for c in corpora]
    document = {"name": "emotions", "modality": "text", "tune_backbone": tune, "datasets": specs}
    document["same"] = [{"attribute": "emotion", "labels": labels} for labels in same]
    datasets = {each.name: each.dataset() for each in corpora}
    return fit_space(parse_project(document, None), datasets, folder, seed=seed)


def embed(space: FrozenSpace, texts: Sequence[str]) -> np.ndarray:
    """The backbone's embeddings, which are all that the rivals see."""
    return Preparer(space.manifest.inputs, space.folder)(list(texts), "write").values


def points(space: FrozenSpace, texts: Sequence[str]) -> np.ndarray:
    return space.encode(list(texts), "write").coordinates["emotion"]


def probabilities(space: FrozenSpace, corpus: Corpus) -> np.ndarray:
    gaussians = space.gaussians(corpus.name, "emotion")
    columns = gaussians.probabilities(points(space, corpus.texts)).T
    return corpus.in_order(dict(zip(gaussians.names, columns, strict=True)))
