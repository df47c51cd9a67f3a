"""Stored layers as the objects that work with them. SciPy loads only for those that need it."""

from typing import TYPE_CHECKING

from labelspace.space.gaussians import Gaussians
from labelspace.space.manifest import Attribute, Layer

if TYPE_CHECKING:
    from labelspace.space.frozen import FrozenSpace
    from labelspace.space.labels.units import Units


def open_layer(layer: Layer, attribute: Attribute) -> Gaussians:
    if layer.labels[0].band is None:
        return Gaussians(layer)
    from labelspace.space.labels.bands import Bands

    return Bands(layer, attribute.sd[0])


def units_of(space: "FrozenSpace", attribute: str) -> "Units | None":
    """None unless the ranges of some labels that have rows give the axis a scale."""
    if not space.attribute(attribute).ordered:
        return None
    from labelspace.space.labels.units import Units

    owners = (each for each in space.taxonomies.values() if each.origin in ("fit", "examples"))
    return Units.of(
        [space.gaussians(t.name, attribute) for t in owners if attribute in t.attributes]
    )
