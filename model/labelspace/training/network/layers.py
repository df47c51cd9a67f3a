"""Each taxonomy's Gaussians, on the finished axes."""

import numpy as np

from labelspace.arrays import Floats
from labelspace.kinds.classes.placement import fit_layer
from labelspace.kinds.classes.readout import calibrated
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.records import Label, Layer
from labelspace.labels.scoring import Predicted
from labelspace.training.network.learning import Learnt
from labelspace.training.training_set import Material


def place_layer(
    material: Material, learnt: Learnt, index: int, points: Floats
) -> tuple[Layer, Predicted]:
    """The layer of the fit's targets at `index`, calibrated on its dev rows."""
    targets = material.targets[index]
    train, dev = (rows[targets.labelled[rows]] for rows in (material.train, material.dev))
    if learnt.objective.ours:
        layer = fit_layer(targets.take(train), points[train])
    else:
        layer = _trained_layer(learnt, index, targets.take(train).counts().tolist())
    odds = Gaussians(layer).by_axes(points[dev])
    layer, probabilities = calibrated(layer, odds[None], targets.take(dev).shares())
    return layer, Predicted(dev, np.zeros_like(dev), probabilities)


def _trained_layer(learnt: Learnt, index: int, counts: list[int]) -> Layer:
    """The sampling layer's own Gaussians, as the paper reports them, on standardised axes."""
    objective = learnt.objective
    targets = objective.feeder.targets[index]
    at = next(at for at, plan in enumerate(objective.plans) if index in plan.layers)
    start = sum(objective.widths[:at])
    own = slice(start, start + objective.widths[at])
    gaussians = objective.layers[at].gaussians(objective.plans[at].layers.index(index))
    means, log_sds = (each.detach().double().cpu().numpy() for each in gaussians)
    centre, scale = (
        e.cpu().numpy() for e in (learnt.frame.centre[own], learnt.frame.matrix[own, own])
    )
    sds = np.exp(log_sds) @ np.abs(scale)  # which has one entry in each row and column
    rows = zip(targets.names, (means - centre) @ scale, sds, counts, strict=True)
    labels = [Label(name=n, mean=m.tolist(), sd=sd.tolist(), count=c) for n, m, sd, c in rows]
    return Layer(attribute=targets.attribute, labels=labels)
