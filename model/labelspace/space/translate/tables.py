"""A space's joint tables: stored or estimated when first wanted, and as rules then leave them."""

from dataclasses import dataclass

import numpy as np

from labelspace.arrays import Floats, Mask
from labelspace.errors import InputError, suggest
from labelspace.kinds.base import Beside
from labelspace.labels.hints import Hints
from labelspace.labels.sides import Side
from labelspace.labels.targets import LabelFinder
from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.rules import Rule, Rules
from labelspace.translation.estimation import translate_pair
from labelspace.translation.records import Translation
from labelspace.translation.table import Table


def joint_table(space: FrozenSpace, attribute: str, source: str, target: str) -> Table:
    first, second = space.gaussians(source, attribute), space.gaussians(target, attribute)
    if source == target:
        return Table.within(first, first, np.eye(len(first.names), dtype=bool))
    keys = (source, target, attribute), (target, source, attribute)
    known = space.translations if keys[0] in space.translations else space.estimated
    if keys[0] not in known:
        # In the space's own order, so that it is one table whichever way it is first asked for.
        earlier, later = sorted((source, target), key=[*space.taxonomies].index)
        known.update({each.key: each for each in estimated(space, attribute, earlier, later)})
    return Table.of(first, second, *(known[key] for key in keys))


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


@dataclass(frozen=True)
class Ruled:
    """A table under the user's rules, in the one direction that they speak of."""

    table: Table
    labels: Mask  # the source's that a rule sends somewhere
    silent: Mask  # those that a rule leaves without a label


def ruled_table(
    space: FrozenSpace, attribute: str, source: str, target: str, rules: Rules
) -> Ruled:
    table = joint_table(space, attribute, source, target)
    names, grouping = regrouped(space, attribute, target, rules)
    allowed, find = np.zeros(table.pairs.shape, dtype=bool), LabelFinder(names)
    labels, silent, zeroed = np.zeros((3, len(allowed)), dtype=bool)
    for at, rule in rules_by_label(space, rules, source, attribute).items():
        labels[at], silent[at] = bool(rule.allowed), rule.abstain
        # In the target itself, a new name is no choice among its labels.
        zeroed[at] = bool(rule.abstain or rule.restrict or (rule.allowed and source != target))
        for name in rule.allowed if zeroed[at] else ():
            if (position := find(name)) is not None:
                allowed[at] |= grouping[:, position] > 0
            elif (own := table.target.find(name)) is not None and grouping[own].any():
                allowed[at, own] = True
            else:
                raise InputError(
                    f"A rule gives the label {name!r}, which {target!r} lacks or has dropped. "
                    + suggest(name, names)
                )
    return Ruled(table.ruled(zeroed, allowed) if zeroed.any() else table, labels, silent)


def rules_by_label(
    space: FrozenSpace, rules: Rules, taxonomy: str, attribute: str
) -> dict[int, Rule]:
    """The rule for each label of one layer that has one. Every rule is checked on the way."""
    found: dict[int, Rule] = {}
    for rule in rules.rules:
        named = space.taxonomy(rule.taxonomy)
        for name in rule.names:
            candidates = named.attributes if rule.attribute is None else [rule.attribute]
            layers = [space.gaussians(rule.taxonomy, each) for each in candidates]
            owners = [layer for layer in layers if layer.find(name) is not None] or layers[:1]
            if len(owners) > 1:
                raise InputError(f"Several attributes have {name!r}. Add `attribute` to its rule.")
            position = owners[0].position(name, rule.taxonomy)
            if (rule.taxonomy, owners[0].layer.attribute) == (taxonomy, attribute):
                if position in found:
                    raise InputError(f"Two rules name {name!r} of {taxonomy!r}. Keep one.")
                found[position] = rule
    return found


def regrouped(
    space: FrozenSpace, attribute: str, target: str, rules: Rules
) -> tuple[list[str], Floats]:
    """The target's labels after its own rules, and the 0/1 map from old labels to new."""
    layer = space.gaussians(target, attribute)
    renamed: list[str | None] = list(layer.names)
    for position, rule in rules_by_label(space, rules, target, attribute).items():
        if new := rule.rename or rule.group:
            renamed[position] = new if (known := layer.find(new)) is None else layer.names[known]
        elif rule.drop:
            renamed[position] = None
    kept = list(dict.fromkeys(name for name in renamed if name is not None))
    if not kept:
        raise InputError("The rules drop every label of the target taxonomy. Keep at least one.")
    return kept, np.array([[name == new for new in kept] for name in renamed], dtype=float)
