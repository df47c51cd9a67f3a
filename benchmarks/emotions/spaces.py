"""The spaces that the benchmark measures, fitted with default settings and kept on disk."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.emotions.corpora import Corpus
from labelspace.api import Space
from labelspace.config.project import parse_project
from labelspace.kinds.gaussians import Prior
from labelspace.space.loaded import FrozenSpace
from labelspace.space.members import Member
from labelspace.training.fitting import fit_space


def fitted(
    folder: Path,
    corpora: Sequence[Corpus],
    seed: int,
    *,
    tune: bool = False,
    stamps: dict[str, list[float]] | None = None,
) -> FrozenSpace:
    """`stamps` is given the times at which each stage began and ended."""
    if folder.exists():
        return FrozenSpace.load(folder)

    def progress(stage: str, done: int, total: int | None) -> None:
        if stamps is not None:
            stamps.setdefault(stage, [time.monotonic()] * 2)[1] = time.monotonic()

    specs = [{"name": c.name, "dataset": c.name, "labels": {"emotion": "label"}} for c in corpora]
    document = {"name": "emotions", "modality": "text", "tune_backbone": tune, "datasets": specs}
    datasets = {each.name: each.dataset() for each in corpora}
    return fit_space(parse_project(document, None), datasets, folder, seed=seed, progress=progress)


def embed(space: FrozenSpace, texts: Sequence[str]) -> np.ndarray:
    """The backbone's embeddings: the rivals get the same as the space's encoder does."""
    return np.asarray(space.encode(list(texts), "write").values)


def points(space: FrozenSpace, texts: Sequence[str]) -> np.ndarray:
    return space.encode(list(texts), "write").coordinates["emotion"]


def probabilities(
    space: FrozenSpace, corpus: Corpus, *, detail: bool = True, prior: Prior = "observed"
) -> np.ndarray:
    """What `project` gives; without `detail`, what the coordinates alone would."""
    gaussians = space.gaussians(corpus.name, "emotion")
    samples = space.encode(list(corpus.texts), "write").samples["emotion"]
    samples = samples if detail else replace(samples, values=None, odds=None)
    columns = gaussians.probabilities(samples, prior).T
    return corpus.in_order(dict(zip(gaussians.names, columns, strict=True)))


def merged(space: FrozenSpace, corpora: Sequence[Corpus], target: Corpus) -> np.ndarray:
    """The column `emotion_probabilities` of a file merged into `target`, as (rows, labels)."""
    members = [Member(each.name, each.name, each.dataset()) for each in corpora]
    whole = Space(FrozenSpace(space.folder, space.manifest), members)
    rows = whole.merge(to=target.name, keep_leaks=True, force=True)
    column = rows.table["emotion_probabilities"].combine_chunks()
    return target.in_order(
        {field.name: column.field(field.name).to_numpy() for field in column.type}
    )
