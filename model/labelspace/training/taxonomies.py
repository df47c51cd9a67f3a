"""The fitted taxonomies: their layers, and the translations between them."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from labelspace.config.project import Project
from labelspace.space.kernels.ridge import some_of_each
from labelspace.space.labels.declaring import unranged_labels, with_declared
from labelspace.space.labels.description import scarce_labels, with_examples
from labelspace.space.labels.layers import open_layer
from labelspace.space.labels.targets import Indices, Targets
from labelspace.space.manifest import REFERENCE_FILE, Layer, Taxonomy, Translation
from labelspace.space.reference import Placed, Reference
from labelspace.space.translate.estimation.pairs import Beside, Hints, translate_pair
from labelspace.space.translate.estimation.sides import Side
from labelspace.training.trained import Trained, TrainedAxes
from labelspace.training.training_set import Material

_MOST_ROWS = 20_000  # of a taxonomy, that its translations are estimated from
_LEAST_ROWS = 60  # of a label: where fewer were held out, fitted rows make up the number
_KEPT = 1500  # rows of a taxonomy, or 8 a label, that a space keeps for later registrations
_MOST_LEFT_OUT = 2_000_000  # coordinates


def declare(project: Project, material: Material, trained: Trained) -> Trained:
    """Keep what the user declared with each attribute and layer."""
    attributes = []
    for axes in trained.attributes:
        pairs = zip(axes.layers, axes.targets(material), strict=True)
        layers = [with_declared(layer, targets.declared) for layer, targets in pairs]
        period = project.attributes[axes.record.name].turn
        record = axes.record.model_copy(update={"period": period})
        attributes.append(replace(axes, layers=layers, record=record))
    return replace(trained, attributes=attributes)


def describe_taxonomies(material: Material, trained: Trained) -> list[Taxonomy]:
    layers: dict[str, list[Layer]] = {name: [] for name in material.links}
    for axes in trained.attributes:
        for targets, layer in zip(axes.targets(material), axes.layers, strict=True):
            rows, candidates = material.rows.take(axes.rows), np.flatnonzero(targets.labelled)
            layers[targets.taxonomy].append(
                with_examples(layer, targets, axes.points, candidates, rows)
            )
    return [
        Taxonomy(
            name=name,
            origin="fit",
            layers=own,
            links=material.links[name],
            warnings=[
                warning
                for layer in own
                for warning in scarce_labels(layer) + unranged_labels(layer)
            ],
        )
        for name, own in layers.items()
    ]


def relate_taxonomies(
    taxonomies: list[Taxonomy], material: Material, trained: Trained, hints: Hints, folder: Path
) -> list[Taxonomy]:
    """Give each its translations to and from those before it, and save the reference rows."""
    reference, found = Reference(), {each.name: list[Translation]() for each in taxonomies}
    for axes in trained.attributes:
        name, placed = axes.record.name, Placed(material.prints[axes.rows], axes.points, axes.sd)
        every = axes.targets(material)
        sides = [_side(material, axes, placed, targets) for targets in every]
        layers = [open_layer(layer, axes.record) for layer in axes.layers]
        for a, b in combinations(range(len(sides)), 2):
            beside = axes.besides.get((a, b), Beside())
            pair = translate_pair(
                (sides[a], sides[b]), (layers[a], layers[b]), hints, beside, axes.record.period
            )
            found[every[b].taxonomy] += pair
        for side in sides:
            kept = side.some(max(_KEPT, 8 * len(side.targets.names)))
            reference.keep_examples(name, kept.targets, kept.rows, kept.scaled)
        if axes.kernel:
            reference.keep_kernel(name, axes.kernel)
            reference.keep_left_out(name, placed.take(_most_swaying(axes, every)))
    reference.write(folder / REFERENCE_FILE)
    return [each.model_copy(update={"translations": found[each.name]}) for each in taxonomies]


def _side(material: Material, axes: TrainedAxes, placed: Placed, targets: Targets) -> Side:
    held, first = targets.labelled & axes.held_out, targets.codes[:, 0]
    scarce = targets.labelled & (targets.take(held).counts() < _LEAST_ROWS)[first]
    extra = np.flatnonzero(scarce & ~held)
    most = _LEAST_ROWS * len(set(first[extra].tolist()))
    extra = extra[some_of_each(first[extra], most, np.random.default_rng(0), _LEAST_ROWS)]
    rows = np.union1d(np.flatnonzero(held), extra)
    # By fingerprint, so that a sample which two taxonomies label is taken for both or for neither.
    lots = placed.prints[rows]
    last = np.sort(lots)[:_MOST_ROWS][-1]
    rare = np.bincount(first[rows])[first[rows]] <= 100
    rows = rows[(lots <= last) | rare]
    scaled = axes.points[rows]
    if axes.kernel:
        scaled = axes.kernel.scaled(material.values[axes.rows[rows]]).astype(np.float32)
    return Side(targets.take(rows), placed.take(rows), scaled)


def _most_swaying(axes: TrainedAxes, layers: list[Targets]) -> Indices:
    """Past the limit, the rows of the rarest labels: among many, one row hardly moves the fit."""
    company = np.max([np.append(t.counts(), 0)[t.codes[:, 0]] for t in layers], axis=0)
    order = np.argsort(company[axes.left_out], kind="stable")
    return axes.left_out[order[: _MOST_LEFT_OUT // axes.record.axes]]
