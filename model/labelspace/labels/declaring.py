"""A layer with what the user stated of its labels and rows, and warnings about its scale."""

from labelspace.config.declarations import Declared
from labelspace.config.ranges import is_range
from labelspace.labels.records import Band, Layer, changed
from labelspace.labels.targets import Targets


def with_declared(layer: Layer, declared: Declared) -> Layer:
    labels = [
        changed(label, range=Band.between(*declared.bounds(label.name)))
        if label.name in declared.ranges
        else label
        for label in layer.labels
    ]
    return changed(layer, labels=labels, declared=declared)


def with_stated(layer: Layer, targets: Targets) -> Layer:
    """With their declarations, and the labels' frequencies under any weights."""
    if targets.weights is not None:
        layer = layer.with_labels(frequency=targets.prior.tolist())
    return with_declared(layer, targets.declared)


def scale_warnings(layer: Layer, *, use_names: bool) -> list[str]:
    """Of labels that are off the scale, and of those that have no range where others seem to."""
    found, left = [], [label.name for label in layer.labels if label.range is None]
    if layer.off_scale:
        found.append(
            f"{_listed(layer, layer.off_scale)}: off the scale, as a refusal is. No row is given "
            "such a label, and a row that has one is placed by its sample. If it is a band, "
            "declare the labels' `order`."
        )
    if left and layer.declared.ranges:
        found.append(
            f"{_listed(layer, left)}: no range is declared. The others' ranges hold in every "
            "translation, but rows get estimates only once every label has one."
        )
    elif use_names and 3 * sum(map(is_range, left)) >= len(layer.labels):
        found.append(
            f"{_listed(layer, left)}: these names were not read as ranges of one scale, so a row's "
            "estimate or new label may lie outside its own. Declare the labels' `ranges`."
        )
    return found


def _listed(layer: Layer, names: list[str]) -> str:
    return f"{layer.attribute} {', '.join(map(repr, names[:8]))}"
