"""Registering a taxonomy from whatever evidence is given."""

from collections.abc import Mapping
from typing import Any

from labelspace.config.declarations import Declared
from labelspace.data.dataset import Dataset
from labelspace.errors import InputError
from labelspace.labels.declaring import with_declared
from labelspace.labels.records import changed
from labelspace.progress import Progress
from labelspace.space.extend import registration
from labelspace.space.extend.by_names import from_names
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Taxonomy


def place_taxonomy(
    space: FrozenSpace,
    name: str,
    examples: Dataset | None = None,
    *,
    links: Mapping[str, Any] | None = None,
    gaussians: Mapping[str, Any] | None = None,
    declared: Mapping[str, Declared],
    progress: Progress | None = None,
) -> Taxonomy:
    if gaussians is not None and not (examples is None and links is None):
        raise InputError("Give labelled `data`, `links`, or both; or else `gaussians` alone.")
    if examples is not None:
        return registration.from_examples(
            space, name, examples, links=links, declared=declared, progress=progress
        )
    if links is not None:
        placed = registration.from_links(space, name, links)
    elif gaussians is not None:
        placed = registration.from_gaussians(space, name, gaussians)
    elif declared:
        return from_names(space, name, declared)
    else:
        raise InputError("Give labelled `data`, `links`, `gaussians`, `definitions` or `ranges`.")
    layers = {layer.attribute: layer for layer in placed.layers}
    for attribute, known in declared.items():
        layer, period = placed.layer(attribute), space.attribute(attribute).period
        known = known.checked(layer.names, f"{placed.name!r}, {attribute}", period)
        layers[attribute] = with_declared(layer, known)
    return registration.translated(space, changed(placed, layers=list(layers.values())))


def is_unverified(space: FrozenSpace, name: str) -> bool:
    """Examples may take the place of such a taxonomy without more ado."""
    return name in space.taxonomies and space.taxonomies[name].origin == "names"


def declared_of(taxonomy: Taxonomy) -> dict[str, Declared]:
    return {layer.attribute: layer.declared for layer in taxonomy.layers if layer.declared}
