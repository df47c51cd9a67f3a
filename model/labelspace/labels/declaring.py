"""A layer with what the user declared of its labels."""

from labelspace.config.declarations import Declared
from labelspace.labels.records import Band, Layer


def with_declared(layer: Layer, declared: Declared) -> Layer:
    labels = [
        label.model_copy(update={"range": Band.between(*declared.bounds(label.name))})
        if label.name in declared.ranges
        else label
        for label in layer.labels
    ]
    return layer.model_copy(update={"labels": labels, "declared": declared})


def unranged_labels(layer: Layer) -> list[str]:
    """A warning, where only some labels have a range."""
    left = [repr(label.name) for label in layer.labels if label.range is None]
    if not (left and layer.declared.ranges):
        return []
    return [
        f"{layer.attribute} {', '.join(left[:8])}: no range is declared. The others' ranges "
        "hold in every translation, but rows get estimates only once every label has one."
    ]
