"""Vectors or embeddings to an encoder, and to every row's left-out coordinates."""

from pathlib import Path

import numpy as np

from labelspace.config.project import Project
from labelspace.progress import Progress
from labelspace.space.manifest import Inputs
from labelspace.space.translate.estimation.pairs import Hints
from labelspace.training.kernel.classes import fit_classes
from labelspace.training.kernel.graphs import NOVELTY_LIMIT, Encoder, save_graphs
from labelspace.training.kernel.many_axes import fit_many_axes
from labelspace.training.kernel.one_axis import fit_one_axis
from labelspace.training.kernel.rows import Labelled
from labelspace.training.trained import Trained, TrainedAxes
from labelspace.training.training_set import Material


def fit_kernels(
    project: Project,
    material: Material,
    inputs: Inputs,
    hints: Hints,
    seed: int,
    folder: Path,
    progress: Progress,
) -> Trained:
    rng, raw = np.random.default_rng(seed), inputs.backbone is None
    steps = iter(range(1, total := len(material.targets) + len(project.attributes) + 1))
    progress("Fitting", 0, total - 1)

    def tick() -> None:
        progress("Fitting", next(steps), total - 1)

    found, attributes = [], []
    for name, spec in project.attributes.items():
        rows = Labelled.of(material, name)
        classes = fit_classes(
            rows.values, rows.layers, rows.sample, rng, embedded=not raw, tick=tick
        )
        banded = None if spec.circular else fit_one_axis(rows, classes, hints, rng)
        axes = banded or fit_many_axes(
            rows, classes, spec.most_axes, rng, raw=raw, period=spec.turn
        )
        tick()
        found.append((classes.kernel, axes))
        attributes.append(
            TrainedAxes(
                record=axes.record,
                layers=axes.layers,
                rows=rows.rows,
                points=axes.points,
                sd=axes.sd,
                held_out=np.ones(len(rows.rows), dtype=bool),
                kernel=classes.kernel,
                left_out=np.flatnonzero(rows.single),
                besides=axes.besides,
            )
        )
    content = save_graphs(Encoder(found, material.values), folder)
    return Trained(attributes, content, NOVELTY_LIMIT, {"encoder": "kernel"})
