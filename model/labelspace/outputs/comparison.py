"""How two versions of a space differ: in their labels, their counterparts and their rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pyarrow as pa

from labelspace.data.dataset import Batch
from labelspace.errors import InputError
from labelspace.formats.writing import RowWriter
from labelspace.labels.records import Record
from labelspace.outputs.relabelling import Labelling
from labelspace.progress import Progress
from labelspace.space.loaded import FrozenSpace
from labelspace.space.members import Member
from labelspace.space.rows.relabelling import BATCH_ROWS, Relabeller
from labelspace.space.translate.crosswalk import crosswalk

_COLUMNS = ("dataset", "id", "split", "sample", "attribute", "before", "after", "to")
_SCHEMA = pa.schema([(name, pa.string()) for name in _COLUMNS])


class ChangedLabels(Record):
    taxonomy: str
    attribute: str
    added: list[str]
    removed: list[str]


class ChangedCounterpart(Record):
    """A label whose closest in `target` is another one now. None is no counterpart."""

    taxonomy: str
    attribute: str
    label: str
    target: str
    before: str | None
    after: str | None


class ChangedRows(Record):
    dataset: str
    compared: int
    changed: int
    new: int  # rows whose label the earlier version lacks
    to: str
    added: int  # rows beyond those that the earlier version had, or below zero if fewer


def changed_labels(before: FrozenSpace, after: FrozenSpace) -> list[ChangedLabels]:
    old, new = (
        {
            (taxonomy.name, layer.attribute): [label.name for label in layer.labels]
            for taxonomy in space.taxonomies.values()
            for layer in taxonomy.layers
        }
        for space in (before, after)
    )
    return [
        ChangedLabels(
            taxonomy=key[0],
            attribute=key[1],
            added=[name for name in new.get(key, []) if name not in old.get(key, [])],
            removed=[name for name in old.get(key, []) if name not in new.get(key, [])],
        )
        for key in old | new
        if set(old.get(key, [])) != set(new.get(key, []))
    ]


def changed_counterparts(before: FrozenSpace, after: FrozenSpace) -> list[ChangedCounterpart]:
    shared = [name for name in after.taxonomies if name in before.taxonomies]
    old, new = (dict(_counterparts(space, shared)) for space in (before, after))
    return [
        ChangedCounterpart(
            taxonomy=key[0],
            attribute=key[1],
            label=key[2],
            target=key[3],
            before=old[key],
            after=now,
        )
        for key, now in new.items()
        if old.get(key, now) != now
    ]


def _counterparts(
    space: FrozenSpace, names: list[str]
) -> Iterator[tuple[tuple[str, str, str, str], str | None]]:
    for source, target in permutations(names, 2):
        if set(space.taxonomy(source).attributes) & set(space.taxonomy(target).attributes):
            for attribute, entries in crosswalk(space, source, target).attributes.items():
                for label, entry in entries.items():
                    yield (source, attribute, label, target), entry.best


def shared_targets(before: FrozenSpace, after: FrozenSpace, to: str | None) -> list[str]:
    """`to`, or else every taxonomy that both have."""
    shared = [name for name in after.taxonomies if name in before.taxonomies]
    if before.modality != after.modality or not shared:
        raise InputError(
            f"{before.name}@{before.version} and {after.name}@{after.version} differ in their "
            "modality or share no taxonomy. Name two versions of one space."
        )
    return shared if to is None else [after.taxonomy(before.taxonomy(to).name).name]


def changed_rows(
    before: FrozenSpace,
    after: FrozenSpace,
    members: Sequence[Member],
    targets: Sequence[str],
    earlier_rows: Mapping[str, int],
    output: Path,
    progress: Progress,
) -> list[ChangedRows]:
    """Write each row to which merges by the two versions give different labels.

    A dataset is translated into the first of `targets` that is not its own taxonomy, in which it
    would keep its labels. `earlier_rows` counts, by name, the rows that `before` had.
    """
    members = [member for member in members if member.taxonomy in before.taxonomies]
    tallies, done, total = [], 0, sum(member.dataset.count() for member in members)
    with RowWriter(output) as writer:
        writer.write(_SCHEMA.empty_table())
        for member in members:
            to = next((name for name in targets if name != member.taxonomy), targets[0])
            attributes = [
                a for a in after.taxonomy(to).attributes if a in before.taxonomy(to).attributes
            ]
            relabellers = [
                Labelling(space, {"to": to, "force": True}, taxonomy=member.taxonomy).relabeller
                for space in (before, after)
            ]
            compared = changed = fresh = 0
            for batch in after.aligned(member.dataset).batches(BATCH_ROWS):
                old, new = (_labels(each, batch, attributes) for each in relabellers)
                rows = [
                    (member.name, batch.ids[at], batch.splits[at], batch.names[at], *difference, to)
                    for at in sorted(new.keys() & old.keys())
                    for difference in zip(attributes, old[at], new[at], strict=True)
                    if difference[1] != difference[2]
                ]
                cells = [dict(zip(_COLUMNS, row, strict=True)) for row in rows]
                writer.write(pa.Table.from_pylist(cells, _SCHEMA))
                compared += len(new.keys() & old.keys())
                changed += sum(old.get(at, labels) != labels for at, labels in new.items())
                fresh += len(new.keys() - old.keys())
                progress("Relabelling", done := done + len(batch), total)
            counts = {"compared": compared, "changed": changed, "new": fresh}
            added = compared + fresh - earlier_rows.get(member.name, 0)
            tallies.append(ChangedRows(dataset=member.name, to=to, added=added, **counts))
    return tallies


def _labels(
    relabeller: Relabeller, batch: Batch, attributes: list[str]
) -> dict[int, list[str | None]]:
    """By position in `batch`, for each row that is accepted."""
    chunk = relabeller(replace(batch, lines=range(len(batch))))  # regions share their own lines
    columns = [chunk.added[f"{attribute}_label"].to_pylist() for attribute in attributes]
    return {at: [column[row] for column in columns] for row, at in enumerate(chunk.batch.lines)}
