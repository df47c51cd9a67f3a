"""How two versions of a space differ: in their labels, their counterparts and their rows."""

from collections.abc import Mapping, Sequence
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
    old, new, found = _label_names(before), _label_names(after), []
    for taxonomy, attribute in old | new:
        had, has = old.get((taxonomy, attribute), []), new.get((taxonomy, attribute), [])
        added, removed = [n for n in has if n not in had], [n for n in had if n not in has]
        if added or removed:
            found.append(
                ChangedLabels(taxonomy=taxonomy, attribute=attribute, added=added, removed=removed)
            )
    return found


def _label_names(space: FrozenSpace) -> dict[tuple[str, str], list[str]]:
    return {
        (taxonomy.name, layer.attribute): layer.names
        for taxonomy in space.taxonomies.values()
        for layer in taxonomy.layers
    }


def changed_counterparts(before: FrozenSpace, after: FrozenSpace) -> list[ChangedCounterpart]:
    found = []
    for source, target in permutations((n for n in after.taxonomies if n in before.taxonomies), 2):
        old, new = (_counterparts(space, source, target) for space in (before, after))
        for (attribute, label), now in new.items():
            if (was := old.get((attribute, label), now)) != now:
                place = {"taxonomy": source, "attribute": attribute, "label": label}
                found.append(ChangedCounterpart(**place, target=target, before=was, after=now))
    return found


def _counterparts(space: FrozenSpace, source: str, to: str) -> dict[tuple[str, str], str | None]:
    """By attribute and label."""
    if not set(space.taxonomy(source).attributes) & set(space.taxonomy(to).attributes):
        return {}
    table = crosswalk(space, source, to).attributes
    return {(a, label): entry.best for a in table for label, entry in table[a].items()}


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
