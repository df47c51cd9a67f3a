"""For each label of one taxonomy, a distribution over another's labels."""

from labelspace.errors import InputError
from labelspace.space.association import associate, counterparts
from labelspace.space.frozen import FrozenSpace
from labelspace.space.manifest import Example, Record


class Entry(Record):
    best: str | None  # the closest in meaning, which need not be the most probable
    similarity: float  # of the closest, from 0 to 1
    probabilities: dict[str, float]
    count: int  # rows that the label was placed from
    counts: dict[str, int]  # how many of them each target label can expect
    examples: list[Example]


class Crosswalk(Record):
    space: str
    version: int
    revision: int
    source: str
    target: str
    attributes: dict[str, dict[str, Entry]]


def crosswalk(space: FrozenSpace, source: str, target: str) -> Crosswalk:
    first, second = space.taxonomy(source), space.taxonomy(target)
    shared = [attribute for attribute in first.attributes if attribute in second.attributes]
    if not shared:
        raise InputError(
            f"{source!r} labels {', '.join(first.attributes)} and {target!r} labels "
            f"{', '.join(second.attributes)}. Choose two taxonomies that share an attribute."
        )
    attributes: dict[str, dict[str, Entry]] = {attribute: {} for attribute in shared}
    for attribute in shared:
        association = associate(space, attribute, source, target)
        names = space.gaussians(target, attribute).names
        rows = zip(association.table, counterparts(space, attribute, source, target), strict=True)
        for label, (row, (best, similarity)) in zip(
            first.layer(attribute).labels, rows, strict=True
        ):
            attributes[attribute][label.name] = Entry(
                best=None if best is None else names[best],
                similarity=similarity,
                probabilities=dict(zip(names, row.tolist(), strict=True)),
                count=label.count,
                counts={name: round(p * label.count) for name, p in zip(names, row, strict=True)},
                examples=label.examples,
            )
    return Crosswalk(
        space=space.name,
        version=space.version,
        revision=space.revision,
        source=source,
        target=target,
        attributes=attributes,
    )
