"""The fitted taxonomies: their layers, and the translations between them."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from labelspace.arrays import Indices, some_of_each
from labelspace.kinds import KINDS
from labelspace.labels.declaring import scale_warnings, with_stated
from labelspace.labels.hints import Hints
from labelspace.labels.records import Layer, changed
from labelspace.labels.sides import Side
from labelspace.labels.targets import Targets
from labelspace.space.extend.description import scarce_labels, with_examples
from labelspace.space.manifest import REFERENCE_FILE, Taxonomy
from labelspace.space.reference import Reference
from labelspace.training.trained import Trained, TrainedAxes
from labelspace.training.training_set import Material
from labelspace.translation.estimation import translate_pair
from labelspace.translation.records import Translation

_MOST_ROWS = 20_000  # of a taxonomy, that its translations are estimated from
_LEAST_ROWS = 60  # of a label: where fewer were held out, fitted rows make up the number
_ALL_PAIRS, _HUBS = 6, 2  # past so many taxonomies, only the first ones' pairs are made at once
_KEPT = 1500  # rows of a taxonomy, or 8 a label, that a space keeps for later registrations
_MOST_LEFT_OUT = 2_000_000  # coordinates


def declare(material: Material, trained: Trained, hints: Hints) -> Trained:
    """Keep what the user stated with each layer, and warn of what could not be used."""
    attributes = []
    for axes in trained.attributes:
        layers = []
        for layer, targets in zip(axes.layers, axes.targets(material), strict=True):
            layers.append(with_stated(layer, targets))
            found = scale_warnings(layers[-1], use_names=hints.use_names)
            material.warnings += [f"{targets.taxonomy}: {each}" for each in found]
        attributes.append(replace(axes, layers=layers))
    return replace(trained, attributes=attributes)


def describe_taxonomies(material: Material, trained: Trained) -> list[Taxonomy]:
    layers: dict[str, list[Layer]] = {name: [] for name in material.links}
    for axes in trained.attributes:
        for targets, layer in zip(axes.targets(material), axes.layers, strict=True):
            rows, candidates = material.rows.take(axes.rows), np.flatnonzero(targets.labelled)
            layers[targets.taxonomy].append(
                with_examples(layer, targets, axes.samples, candidates, rows)
            )
    return [
        Taxonomy(
            name=name,
            origin="fit",
            layers=own,
            links=material.links[name],
            warnings=[warning for layer in own for warning in scarce_labels(layer)],
        )
        for name, own in layers.items()
    ]


def relate_taxonomies(
    taxonomies: list[Taxonomy], material: Material, trained: Trained, hints: Hints, folder: Path
) -> list[Taxonomy]:
    """Give each its translations to and from those before it, and save the reference rows."""
    reference, found = Reference(), {each.name: list[Translation]() for each in taxonomies}
    for axes in trained.attributes:
        name, every = axes.record.name, axes.targets(material)
        sides = [_side(material, axes, targets) for targets in every]
        layers = [KINDS[axes.record.kind].open(layer, axes.record) for layer in axes.layers]
        for a, b in combinations(range(len(sides)), 2):
            if len(sides) > _ALL_PAIRS and a >= _HUBS:
                break
            both = (sides[a], sides[b]), (layers[a], layers[b])
            found[every[b].taxonomy] += translate_pair(*both, hints, axes.besides.get((a, b)))
        for side in sides:
            reference.keep_examples(side.some(max(_KEPT, 8 * len(side.targets.names))))
        if axes.kernel:
            rows = _most_swaying(axes, every)
            reference.keep_kernel(name, axes.kernel)
            reference.keep_left_out(name, material.prints[axes.rows[rows]], axes.samples.take(rows))
    reference.write(folder / REFERENCE_FILE)
    return [changed(each, translations=found[each.name]) for each in taxonomies]


def _side(material: Material, axes: TrainedAxes, targets: Targets) -> Side:
    held, first = targets.labelled & axes.unseen, targets.codes[:, 0]
    scarce = targets.labelled & (targets.take(held).counts() < _LEAST_ROWS)[first]
    extra = np.flatnonzero(scarce & ~held)
    most = _LEAST_ROWS * len(set(first[extra].tolist()))
    extra = extra[some_of_each(first[extra], most, np.random.default_rng(0), _LEAST_ROWS)]
    rows = np.union1d(np.flatnonzero(held), extra)
    # By fingerprint, so that a sample which two taxonomies label is taken for both or for neither.
    lots = material.alike[axes.rows[rows]]
    last = np.sort(lots)[:_MOST_ROWS][-1]
    rare = np.bincount(first[rows])[first[rows]] <= 100
    rows = rows[(lots <= last) | rare]
    scaled = axes.samples.points[rows]
    if axes.kernel:
        scaled = axes.kernel.scaled(material.values[axes.rows[rows]]).astype(np.float32)
    return Side(
        targets.take(rows), axes.samples.take(rows), material.alike[axes.rows[rows]], scaled
    )


def _most_swaying(axes: TrainedAxes, layers: list[Targets]) -> Indices:
    """Past the limit, the rows of the rarest labels: among many, one row hardly moves the fit."""
    company = np.max([np.append(t.counts(), 0)[t.codes[:, 0]] for t in layers], axis=0)
    order = np.argsort(company[axes.left_out], kind="stable")
    return axes.left_out[order[: _MOST_LEFT_OUT // axes.record.axes]]
