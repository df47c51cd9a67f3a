"""A space's joint tables: those that it stores, and those that are estimated when first wanted."""

import numpy as np

from labelspace.kinds.base import Beside
from labelspace.labels.hints import Hints
from labelspace.labels.sides import Side
from labelspace.space.loaded import FrozenSpace
from labelspace.translation.estimation import translate_pair
from labelspace.translation.records import Translation
from labelspace.translation.table import Table


def joint_table(space: FrozenSpace, attribute: str, source: str, target: str) -> Table:
    first, second = space.gaussians(source, attribute), space.gaussians(target, attribute)
    if source == target:
        return Table.within(first, first, np.eye(len(first.names), dtype=bool))
    keys = (source, target, attribute), (target, source, attribute)
    if keys[0] in space.translations:
        return Table.of(first, second, *(space.translations[key] for key in keys))
    if keys[0] not in space.estimated:
        # In the space's own order, so that it is one table whichever way it is first asked for.
        earlier, later = sorted((source, target), key=[*space.taxonomies].index)
        for each in estimated(space, attribute, earlier, later):
            space.estimated[each.score.source, each.score.target, attribute] = each
    return Table.of(first, second, *(space.estimated[key] for key in keys))


def estimated(
    space: FrozenSpace,
    attribute: str,
    first: str,
    second: str,
    examples: Side | None = None,
    beside: Beside | None = None,
) -> list[Translation]:
    """From the first to the second, and back. `examples` are the second's rows, if at hand."""
    sides = side_of(space, attribute, first), examples or side_of(space, attribute, second)
    layers = space.gaussians(first, attribute), space.gaussians(second, attribute)
    defined = space.taxonomy(second).origin == "links"
    return translate_pair(sides, layers, hints_of(space), beside, defined=defined)


def hints_of(space: FrozenSpace) -> Hints:
    links = {name: each.links for name, each in space.taxonomies.items()}
    return Hints(links, space.manifest.use_names, space.embed_names)


def side_of(space: FrozenSpace, attribute: str, taxonomy: str) -> Side:
    """The rows that the space has kept of a taxonomy, or else draws from its labels."""
    layer = space.gaussians(taxonomy, attribute)
    kept = space.reference.examples(taxonomy, layer)
    return kept or layer.drawn_side(taxonomy, space.attribute(attribute).sd)
