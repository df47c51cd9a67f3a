"""A stored layer as the kind of object that works with it."""

from labelspace.space.gaussians import Gaussians
from labelspace.space.manifest import Attribute, Layer


def open_layer(layer: Layer, attribute: Attribute) -> Gaussians:
    if layer.labels[0].band is None:
        return Gaussians(layer)
    from labelspace.space.labels.bands import Bands  # SciPy, which other spaces serve without

    return Bands(layer, attribute.sd[0])
