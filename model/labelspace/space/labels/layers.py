"""Stored layers as the objects that work with them. SciPy loads only for those that need it."""

from typing import TYPE_CHECKING

from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.manifest import Attribute, Layer

if TYPE_CHECKING:
    from labelspace.space.labels.bands.units import Units
    from labelspace.space.labels.circle_units import Dial
    from labelspace.space.loaded import FrozenSpace


def open_layer(layer: Layer, attribute: Attribute) -> Gaussians:
    if layer.labels[0].band is None:
        return Gaussians(layer)
    from labelspace.space.labels.bands.layer import Bands

    return Bands(layer, attribute.sd[0])


def units_of(space: "FrozenSpace", attribute: str) -> "Units | Dial | None":
    """None unless the ranges of some labels that have rows give the axes a scale."""
    record = space.attribute(attribute)
    if not (record.ordered or record.period):
        return None
    from labelspace.space.labels.bands.units import Units
    from labelspace.space.labels.circle_units import Dial

    owners = (each for each in space.taxonomies.values() if each.origin in ("fit", "examples"))
    layers = [space.gaussians(t.name, attribute) for t in owners if attribute in t.attributes]
    return Dial.of(layers, record.period) if record.period else Units.of(layers)
