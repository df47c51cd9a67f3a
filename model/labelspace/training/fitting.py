"""A project to a space on disk, whole or not at all."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import numpy as np
import torch

from labelspace.data.dataset import Dataset
from labelspace.errors import InputError, suggest
from labelspace.evaluation.verdict import judge
from labelspace.folders import new_folder
from labelspace.progress import Progress, silent
from labelspace.project import Project
from labelspace.space.frozen import FrozenSpace, write_manifest
from labelspace.space.manifest import Backbone, Inputs, Manifest, Method
from labelspace.space.preparation import Preparer
from labelspace.training.assessment import Assessment
from labelspace.training.backbones import DEFAULT_TEXT_BACKBONE, install_backbone
from labelspace.training.graphs import Encoder, save_graphs
from labelspace.training.layers import place_taxonomies
from labelspace.training.learning import Learnt, Start, learn, make_feeder
from labelspace.training.material import (
    Material,
    choose_inputs,
    declared_links,
    gather,
    layer_names,
)
from labelspace.training.novelty import fit_novelty
from labelspace.training.tuning import tune_backbone

_PARITY_ROWS = 32


def fit_space(
    project: Project,
    datasets: Mapping[str, Dataset],
    folder: str | Path,
    *,
    seed: int = 0,
    method: Method = "default",
    start: Start | None = None,
    progress: Progress | None = None,
) -> FrozenSpace:
    """`datasets` holds each of the project's datasets by name. `folder` must be new or empty.

    The label means `start` in order, except under `baseline`, where they start at random.
    """
    if method not in get_args(Method):
        raise InputError(f"There is no method {method!r}. {suggest(method, get_args(Method))}")
    if not 0 <= seed < 2**63:
        raise InputError(f"The seed cannot be {seed}. Give a whole number from 0 to 2^63 - 1.")
    start, progress = start or ("random" if method == "baseline" else "ordered"), progress or silent
    declared_links(project, layer_names(project, datasets))  # before a backbone is downloaded
    with new_folder(Path(folder)) as scratch, _seeded(seed):
        inputs = choose_inputs(
            project, datasets, _backbone(project, datasets, scratch, seed, progress)
        )
        material = gather(project, datasets, Preparer(inputs, scratch), seed, progress)
        learnt = learn(
            make_feeder(material.values, material.targets, material.train, material.dev, seed),
            {name: None if a.axes == "auto" else a.axes for name, a in project.attributes.items()},
            material.links,
            embedded=inputs.backbone is not None,
            method=method,
            start=start,
            progress=progress,
        )
        manifest = _finish(project.name, seed, start, inputs, material, learnt, scratch, progress)
        write_manifest(manifest, scratch)
    return FrozenSpace.load(folder)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seeds torch, and leaves the caller's own random state as it was."""
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        torch.set_flush_denormal(True)  # Adam's decaying moments otherwise slow a CPU many times
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


def _backbone(
    project: Project, datasets: Mapping[str, Dataset], folder: Path, seed: int, progress: Progress
) -> Backbone | None:
    if project.tune_backbone and project.modality != "text":
        raise InputError("Only a text backbone can be tuned. Remove `tune_backbone`.")
    name = project.backbone or (DEFAULT_TEXT_BACKBONE if project.modality == "text" else None)
    if name is None:
        return None
    progress("Preparing the backbone", 0, None)
    if project.tune_backbone:
        return tune_backbone(name, project, datasets, folder, seed, progress)
    return install_backbone(name, project.modality, folder)


def _finish(
    name: str,
    seed: int,
    start: Start,
    inputs: Inputs,
    material: Material,
    learnt: Learnt,
    folder: Path,
    progress: Progress,
) -> Manifest:
    objective = learnt.objective
    progress("Scoring and exporting", 0, 3)
    style, content = objective.encode(np.arange(len(material.source)))
    points = learnt.frame(style).double().cpu().numpy()
    parts = np.split(points, np.cumsum(list(learnt.axes.values()))[:-1], axis=1)
    coordinates = dict(zip(learnt.axes, parts, strict=True))
    taxonomies = place_taxonomies(material, learnt, coordinates)
    progress("Scoring and exporting", 1, 3)
    assessment = Assessment(material, learnt, coordinates, taxonomies)
    attributes, datasets, findings = (
        assessment.attributes(),
        assessment.datasets(),
        assessment.findings(),
    )
    novelty, limit = fit_novelty(objective.feeder)
    progress("Scoring and exporting", 2, 3)
    example = torch.from_numpy(material.values[objective.feeder.some_train(_PARITY_ROWS)])
    save_graphs(
        Encoder(objective.network, learnt.frame, novelty), example, folder, objective.recipe.method
    )
    progress("Scoring and exporting", 3, 3)
    settings = asdict(objective.recipe) | {"hidden": str(objective.recipe.hidden), "start": start}
    # A real sample's code, the one nearest the middle: the middle itself may decode to a blur.
    typical = (content - content.median(dim=0).values).square().sum(dim=1).argmin()
    return Manifest(
        name=name,
        seed=seed,
        method=settings.pop("method"),
        settings=settings,
        inputs=inputs,
        attributes=attributes,
        content=content[typical].tolist(),
        novelty_limit=limit,
        taxonomies=taxonomies,
        datasets=datasets,
        verdict=judge(datasets, findings.separation),
        findings=findings,
    )
