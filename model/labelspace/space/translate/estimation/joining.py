"""A registered layer set beside those that a space has: as bands if it can be, and translated."""

from collections.abc import Mapping

import numpy as np

from labelspace.space.labels.bands.cuts import Graded, fit_cuts
from labelspace.space.labels.bands.layer import Bands
from labelspace.space.labels.bands.ordering import (
    correlation,
    is_certain,
    named_order,
    normal_scores,
)
from labelspace.space.labels.bands.placing import Banded, nearly_as_good, place_bands
from labelspace.space.labels.bands.populations import Offset, expected_offset
from labelspace.space.labels.declaring import with_declared
from labelspace.space.labels.layers import open_layer
from labelspace.space.labels.names import stated_ranges
from labelspace.space.labels.targets import Targets
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Layer, Link, Translation
from labelspace.space.translate.estimation.pairs import Beside, Hints, translate_pair
from labelspace.space.translate.estimation.sides import Side


def join_layer(
    space: FrozenSpace, side: Side, layer: Layer, links: list[Link]
) -> tuple[Layer, list[Translation]]:
    """`layer` holds Gaussians that were placed from the examples `side`."""
    attribute = space.attribute(layer.attribute)
    known = known_sides(space, attribute.name)
    hints = _hints(space, side, links)
    besides: dict[str, Beside] = {}
    if attribute.ordered and (
        banded := _banded(side, layer, list(known.values()), hints.use_names)
    ):
        layers = {name: space.gaussians(name, attribute.name) for name in known}
        old = {n: Banded.of_layer(known[n], e) for n, e in layers.items() if isinstance(e, Bands)}
        placed, found = place_bands([*old.values(), banded], hints)
        layer, besides = placed[-1], {name: found[at, len(old)] for at, name in enumerate(old)}
    layer = with_declared(layer, side.targets.declared)
    return layer, translate_layer(space, side, layer, links, besides)


def translate_layer(
    space: FrozenSpace, side: Side, layer: Layer, links: list[Link], besides: Mapping[str, Beside]
) -> list[Translation]:
    """To and from each taxonomy that has rows."""
    attribute, hints = space.attribute(layer.attribute), _hints(space, side, links)
    opened, translations = open_layer(layer, attribute), []
    for name, other in known_sides(space, attribute.name).items():
        both, beside = (space.gaussians(name, attribute.name), opened), besides.get(name, Beside())
        translations += translate_pair((other, side), both, hints, beside, attribute.period)
    return translations


def _hints(space: FrozenSpace, side: Side, links: list[Link]) -> Hints:
    every = {name: each.links for name, each in space.taxonomies.items()}
    return Hints(
        every | {side.targets.taxonomy: links}, space.manifest.use_names, space.embed_names
    )


def known_sides(space: FrozenSpace, attribute: str) -> dict[str, Side]:
    """Rows for each taxonomy that examples have placed."""
    sides, reference = {}, space.reference if space.manifest.format_version > 1 else None
    for name, taxonomy in space.taxonomies.items():
        if attribute in taxonomy.attributes and taxonomy.origin in ("fit", "examples"):
            layer = space.gaussians(name, attribute)
            if reference and (kept := reference.examples(attribute, name)):
                rows, codes, scaled = kept
                embeddings = (
                    reference.embeddings(attribute, scaled)
                    if space.manifest.inputs.backbone
                    else None
                )
                sides[name] = Side(
                    Targets(name, attribute, layer.names, codes, layer.layer.declared),
                    rows,
                    scaled,
                    embeddings,
                )
            else:
                sides[name] = Side.drawn(name, layer, space.attribute(attribute).sd)
    return sides


def _banded(side: Side, layer: Layer, known: list[Side], use_names: bool) -> Banded | None:
    """None if the labels are not bands of this axis."""
    targets, mean, sd = side.targets, side.rows.points[:, 0], side.rows.sd[:, 0]
    order = np.argsort([label.mean[0] for label in layer.labels], kind="stable")
    named = named_order(targets, order, mean, use_names=use_names)
    if named is not None:
        falls = (
            correlation(targets.shares() @ normal_scores(targets, named), mean) * len(mean) ** 0.5
            < -2
        )
        # Ranges give the axis its units, so they cannot run against it.
        if falls and (targets.declared.ranges or stated_ranges(targets.names)):
            return None
        order = named[::-1] if falls else named
    ranged = is_certain(targets, named=named is not None)
    cuts, scores = fit_cuts([Graded.of(targets, order)], mean, sd**2, terms=0), layer.scores
    if not ranged:
        if not (scores and targets.counts().all()):
            return None
        # The cuts were fitted on these same rows, which flatters them by a nat each.
        if not nearly_as_good(
            cuts.losses[0] + len(order) / len(mean), scores.log_loss, scores.base_log_loss
        ):
            return None
    offset = Offset()
    every = [side, *(each for each in known if each.scaled is not None)]
    if len(every) > 1:
        placed = (
            np.concatenate([getattr(e.rows, key)[:, 0] for e in every]) for key in ("points", "sd")
        )
        mean, sd = placed
        own, scaled = np.arange(len(mean)) < len(side), np.concatenate([e.scaled for e in every])
        offset = expected_offset(own, mean[~own].mean(), mean, sd, scaled, np.random.default_rng(0))
    return Banded(side, order, named is not None, cuts.cuts[0], cuts.covariances[0], offset)
