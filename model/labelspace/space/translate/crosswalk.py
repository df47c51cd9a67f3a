"""For each label of one taxonomy, a distribution over another's labels."""

from labelspace.errors import InputError
from labelspace.space.frozen import FrozenSpace
from labelspace.space.manifest import Example, Record
from labelspace.space.translate.association import conditional, counterparts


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
        given, closest = (
            conditional(space, attribute, source, target),
            _closest(space, attribute, source, target),
        )
        names, labels = given.target.names, first.layer(attribute).labels
        for label, row, missing, (best, similarity) in zip(
            labels, given.alone, given.missing, closest, strict=True
        ):
            rows = (1 - missing) * label.count
            attributes[attribute][label.name] = Entry(
                best=best,
                similarity=similarity,
                probabilities=dict(zip(names, row.tolist(), strict=True)),
                count=label.count,
                counts={name: round(p * rows) for name, p in zip(names, row, strict=True)},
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


def _closest(
    space: FrozenSpace, attribute: str, source: str, target: str
) -> list[tuple[str | None, float]]:
    if stored := space.translations.get((source, target, attribute)):
        labels = (stored.labels[name] for name in space.gaussians(source, attribute).names)
        return [(each.best, each.similarity) for each in labels]
    names, found = (
        space.gaussians(target, attribute).names,
        counterparts(space, attribute, source, target),
    )
    return [(None if best is None else names[best], similarity) for best, similarity in found]
