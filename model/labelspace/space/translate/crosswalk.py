"""For each label of one taxonomy, a distribution over another's labels."""

import numpy as np
from pydantic import Field

from labelspace.errors import InputError
from labelspace.labels.records import Example, Record
from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.ratings import Distribution, distributions
from labelspace.space.translate.stored_rules import with_stored
from labelspace.space.translate.tables import ruled_table
from labelspace.translation.recording import closest
from labelspace.translation.relations import RELATIONS, Relation, relate


class Evidence(Record):
    confidence: float  # that the relation is this one
    rows: int  # of both labels, that are expected to have the other too


class Entry(Record):
    best: str | None  # the closest in meaning, which need not be the most probable
    similarity: float  # of the closest, from 0 to 1
    probabilities: dict[str, float]
    count: int  # rows that the label was placed from
    counts: dict[str, int]  # how many of them each target label can expect
    examples: list[Example]
    relations: dict[str, Relation] = Field(default={})  # `broader`: this label is the wider one
    evidence: dict[str, Evidence] = Field(default={})  # for each of the relations
    missing: float = 0.0  # the probability that it has no counterpart
    ratings: dict[str, Distribution] = Field(default={})


class Crosswalk(Record):
    space: str
    version: int
    revision: int
    source: str
    target: str
    attributes: dict[str, dict[str, Entry]]


def crosswalk(space: FrozenSpace, source: str, target: str) -> Crosswalk:
    """As a merge into `target` would have it, with the reviews and the stored rules."""
    first = space.taxonomy(source)
    # A dataset that has only ratings has no labels to go to, so the source's stay as they are.
    second = first if target in space.unlabelled else space.taxonomy(target)
    shared = [attribute for attribute in first.attributes if attribute in second.attributes]
    if not shared:
        raise InputError(
            f"{source!r} labels {', '.join(first.attributes)} and {target!r} labels "
            f"{', '.join(second.attributes)}. Choose two taxonomies that share an attribute."
        )
    return Crosswalk(
        space=space.name,
        version=space.version,
        revision=space.revision,
        source=source,
        target=target,
        attributes={each: _entries(space, each, source, second.name) for each in shared},
    )


def _entries(space: FrozenSpace, attribute: str, source: str, target: str) -> dict[str, Entry]:
    rules = with_stored(None, space.edits.rules, target)
    table = ruled_table(space, attribute, source, target, rules).table
    related, names, entries = relate(table), table.target.names, {}
    ours, theirs = (
        ((1 - way.missing) * way.source.counts)[:, None] * way.shares
        for way in (table, table.reversed())
    )
    rated = distributions(space, attribute, source)
    for at, (best, similarity) in enumerate(closest(table)):
        label, pairs = table.source.layer.labels[at], np.flatnonzero(related.kind[at] >= 0).tolist()
        pairs.sort(key=lambda each: -table.shares[at, each])
        entries[label.name] = Entry(
            best=best,
            similarity=similarity,
            probabilities=dict(zip(names, table.shares[at].tolist(), strict=True)),
            count=label.count,
            counts=dict(zip(names, map(round, ours[at].tolist()), strict=True)),
            examples=label.examples,
            relations={names[each]: RELATIONS[related.kind[at, each]] for each in pairs},
            evidence={
                names[each]: Evidence(
                    confidence=round(related.confidence[at, each], 3),
                    rows=round(ours[at, each] + theirs[each, at]),
                )
                for each in pairs
            },
            missing=table.missing[at],
            ratings=rated[label.name],
        )
    return entries
