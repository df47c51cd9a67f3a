"""The autoencoder's part of a fit: trained, its labels placed, and its graphs saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from labelspace.arrays import Floats, Indices
from labelspace.config.project import Project
from labelspace.kinds.axes.orientation import between_labels, label_means
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.hints import Hints
from labelspace.labels.records import Attribute
from labelspace.labels.sides import Sampled
from labelspace.modalities.inputs import Inputs
from labelspace.progress import Progress
from labelspace.space.manifest import Method
from labelspace.training.network.declared_bands import declared_orders, runs_backwards, with_bands
from labelspace.training.network.export.graphs import Encoder, save_graphs
from labelspace.training.network.export.novelty import fit_novelty
from labelspace.training.network.layers import place_layer
from labelspace.training.network.learning import Learnt, learn, make_feeder
from labelspace.training.network.uncertainty import sample_sd
from labelspace.training.trained import Start, Trained, TrainedAxes
from labelspace.training.training_set import Material

_PARITY_ROWS = 32
_SURVEYED = 20_000


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds torch, and leaves the caller's own random state as it was."""
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        torch.set_flush_denormal(True)  # Adam's decaying moments otherwise slow a CPU many times
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


def fit_network(
    project: Project,
    material: Material,
    hints: Hints,
    inputs: Inputs,
    method: Method,
    start: Start,
    seed: int,
    folder: Path,
    progress: Progress,
) -> Trained:
    layers = {a: [t for t in material.targets if t.attribute == a] for a in project.attributes}
    orders = {
        a: None if spec.circular else declared_orders(layers[a])
        for a, spec in project.attributes.items()
    }
    with seeded(seed):
        feeder = make_feeder(material.values, material.targets, material.train, material.dev, seed)
        learnt = learn(
            feeder,
            {name: 1 if orders[name] else a.most_axes for name, a in project.attributes.items()},
            material.links,
            embedded=inputs.backbone is not None,
            method=method,
            start=start,
            progress=progress,
            periods={name: spec.turn for name, spec in project.attributes.items()},
        )
        objective = learnt.objective
        progress("Exporting", 0, None)
        style, content = objective.encode(np.arange(len(material.source)))
        starts = np.cumsum([0, *learnt.axes.values()]).tolist()
        for (name, own), at in zip(orders.items(), starts, strict=False):
            span = slice(at, at + learnt.axes[name])
            found = learnt.frame(style)[:, span].double().cpu().numpy()
            if not own:
                # The paper's Gaussians have no correlation, so their axes cannot be rotated.
                rotate = objective.ours and learnt.frame.is_straight(span)
                learnt.frame.turn(span, material.earlier.turn(found, layers[name], rotate=rotate))
            elif runs_backwards(layers[name], own, found[:, 0]):
                learnt.frame.reverse(at)
        points = learnt.frame(style).double().cpu().numpy()
        parts = np.split(points, starts[1:-1], axis=1)
        attributes = [
            _axes(material, learnt, name, own, project.attributes[name].turn)
            for name, own in zip(learnt.axes, parts, strict=True)
        ]
        attributes = [
            with_bands(axes, material, own, hints) if own else axes
            for axes, own in zip(attributes, orders.values(), strict=True)
        ]
        novelty, limit = fit_novelty(feeder)
        example = torch.from_numpy(material.values[feeder.some_train(_PARITY_ROWS)])
        save_graphs(Encoder(objective.network, learnt.frame, novelty), example, folder, method)
    settings = asdict(objective.recipe) | {"hidden": str(objective.recipe.hidden), "start": start}
    del settings["method"]
    # A real sample's code, the one nearest the middle: the middle itself may decode to a blur.
    typical = (content - content.median(dim=0).values).square().sum(dim=1).argmin()
    front = feeder.front  # which the export has moved to the CPU

    def features(rows: Indices) -> Floats:
        return np.asarray(front(torch.from_numpy(material.values[rows])) / front.scale)

    return Trained(attributes, content[typical].tolist(), limit, settings, features)


def _axes(
    material: Material, learnt: Learnt, name: str, points: Floats, period: float | None
) -> TrainedAxes:
    own = {at: each for at, each in enumerate(material.targets) if each.attribute == name}
    layers, predicted = zip(
        *(place_layer(material, learnt, index, points) for index in own), strict=True
    )
    some = learnt.objective.feeder.some_train(_SURVEYED)
    present = [each.take(some) for each in own.values() if each.labelled[some].any()]
    between = between_labels(label_means(points[some], present)).diagonal()
    enough = sum(each.labelled[material.dev].sum() for each in own.values()) >= 100
    held = material.dev if enough else some
    taken = [
        (t.take(held), Gaussians(layer)) for t, layer in zip(own.values(), layers, strict=True)
    ]
    sd = sample_sd(points[held], [each for each in taken if each[0].labelled.any()])
    record = Attribute(
        name=name,
        kind="circle" if period else "classes",
        period=period,
        axes=points.shape[1],
        unused=learnt.unused[name],
        sd=[sd] * points.shape[1],
        shares=(between / (between.sum() + 1e-12)).tolist(),
    )
    rows = np.arange(len(points))
    samples, unseen = Sampled(points, np.full_like(points, sd)), np.isin(rows, material.dev)
    return TrainedAxes(record, list(layers), list(predicted), rows, samples, unseen)
