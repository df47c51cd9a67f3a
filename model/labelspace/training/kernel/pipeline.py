"""Vectors or embeddings to an encoder, and to every row's left-out coordinates."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from labelspace.arrays import Indices, Mask, Prints, document_prints
from labelspace.config.project import Project
from labelspace.kinds.base import Labelled
from labelspace.labels.hints import Hints
from labelspace.labels.records import Layer, changed
from labelspace.modalities import modality_named
from labelspace.modalities.inputs import Inputs
from labelspace.progress import Progress
from labelspace.training.kernel.folds import fit_attribute
from labelspace.training.kernel.graphs import NOVELTY_LIMIT, Encoder, save_graphs
from labelspace.training.trained import Trained, TrainedAxes
from labelspace.training.training_set import Material

_COMMON = 10, 0.01  # rows, and a share of them: a sample that recurs more is a value, not one thing
_STEPS = 100  # of progress, for each attribute


def fit_kernels(
    project: Project,
    material: Material,
    inputs: Inputs,
    hints: Hints,
    seed: int,
    folder: Path,
    progress: Progress,
) -> Trained:
    rng, found, attributes, odds = np.random.default_rng(seed), [], list[TrainedAxes](), 0

    def tick(share: float) -> None:
        progress(
            "Fitting", int(_STEPS * (len(attributes) + share)), _STEPS * len(project.attributes)
        )

    for name, spec in project.attributes.items():
        tick(0)
        layers = [each for each in material.targets if each.attribute == name]
        rows = np.flatnonzero(np.any([each.labelled for each in layers], axis=0))
        sample, single = _numbered(material.alike[rows])
        document = None
        if modality_named(inputs.modality).has_regions:
            document = np.unique(document_prints(material.prints[rows]), return_inverse=True)[1]
        labelled = Labelled(
            values=material.values if len(rows) == len(material.values) else material.values[rows],
            layers=[each.take(rows) for each in layers],
            prints=material.alike[rows],
            sample=sample,
            document=document,
            embedded=inputs.backbone is not None,
            most_axes=spec.most_axes,
            period=spec.turn,
            hints=hints,
            earlier=material.earlier,
        )
        axes, predicted, kept = fit_attribute(labelled, rng, tick)
        found.append(axes)
        samples = axes.samples
        if samples.odds is not None:  # the encoder gives every attribute's side by side
            samples = replace(samples, odds=np.pad(samples.odds, ((0, 0), (odds, 0))))
        attributes.append(
            TrainedAxes(
                record=axes.record,
                layers=[_moved(layer, odds) for layer in axes.layers],
                predicted=predicted,
                rows=rows[kept],
                samples=samples,
                unseen=np.ones(len(kept), dtype=bool),
                kernel=axes.kernel,
                left_out=np.flatnonzero(single[kept]),
                besides=axes.besides,
            )
        )
        odds = odds if samples.odds is None else samples.odds.shape[1]
    content = save_graphs(Encoder(found, material.values), folder)
    return Trained(attributes, content, NOVELTY_LIMIT, {"encoder": "kernel"})


def _numbered(prints: Prints) -> tuple[Indices, Mask]:
    """A number for each distinct sample, and the rows whose sample is not a common one."""
    _, first, which, times = np.unique(prints, True, True, True)
    single = times[which] <= max(_COMMON[0], _COMMON[1] * len(prints))
    return np.unique(np.where(single, first[which], np.arange(len(prints))), False, True)[1], single


def _moved(layer: Layer, columns: int) -> Layer:
    """`layer`, with its log odds so many `columns` further along the encoder's."""
    if not (detail := layer.readout.detail):
        return layer
    detail = changed(detail, column=(detail.column or 0) + columns)
    return changed(layer, readout=changed(layer.readout, detail=detail))
