"""A merge's columns: those that lead, those of a relabelling that it keeps, and the user's."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from labelspace.data.dataset import Batch
from labelspace.data.schemas import conform, shared_schema
from labelspace.formats.columns import column_key
from labelspace.modalities import modality_named
from labelspace.space.loaded import FrozenSpace
from labelspace.space.members import Member


def leading_columns(space: FrozenSpace, member: Member, batch: Batch) -> pa.Table:
    columns = {
        "dataset": pa.array([member.name] * len(batch), pa.string()),
        "id": pa.array(batch.ids, pa.string()),
        "split": pa.array(batch.splits, pa.string()),
        "sample": modality_named(space.modality).merged_column(batch),
        **modality_named(space.modality).leading_columns(batch.table),
    }
    for attribute in space.axes:
        labels = batch.labels.get(attribute, [()] * len(batch))
        columns[f"{attribute}_original"] = pa.array(labels, pa.list_(pa.string()))
    return pa.table(columns)


class OtherColumns:
    """Those that are no sample, label, id or split. A dataset that lacks one has empty cells."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._own: dict[str, pa.Schema] = {}
        for member in members:
            used = {
                column_key(name)
                for part in member.dataset.parts
                for name in (*part.sample, *part.taken)
                if name not in (part.dialogue, part.weight, *part.ratings.every)
            }
            if member.dataset.has_regions:  # its few columns all lead
                used = set(map(column_key, member.dataset.schema.names))
            fields = (each for each in member.dataset.schema if column_key(each.name) not in used)
            self._own[member.name] = pa.schema(fields)
        self._schema = shared_schema(list(self._own.values()))

    def __call__(self, member: Member, table: pa.Table) -> dict[str, pa.ChunkedArray]:
        own = conform(table.select(self._own[member.name].names), self._schema)
        return dict(zip(own.column_names, own.columns, strict=True))


def free_name(name: str, taken: Collection[str]) -> str:
    """For a column of the user's, which must not hide one of ours."""
    while name in taken:
        name = f"source_{name}"
    return name


def without_coordinates(added: pa.Table, space: FrozenSpace) -> pa.Table:
    unwanted = {
        f"{attribute}_{ending}"
        for attribute, axes in space.axes.items()
        for axis in range(axes)
        for ending in (axis, f"{axis}_sd", "source")
    }
    return added.select([name for name in added.column_names if name not in unwanted])


def with_top_probabilities(added: pa.Table, attribute: str, count: int) -> pa.Table:
    """From a struct with a field for every label, to a map of `count`, the likeliest first.

    The probabilities stay as they were, so what a row's map lacks of 1 is the other labels' share.
    """
    column = added[name := f"{attribute}_probabilities"]
    labels = pa.array(field.name for field in column.type)
    every = np.column_stack([each.to_numpy() for each in column.flatten()])  # (rows, labels)
    top = np.argsort(-every, axis=1, kind="stable")[:, :count]
    offsets = np.arange(len(top) + 1, dtype=np.int32) * top.shape[1]
    values = np.take_along_axis(every, top, axis=1)
    maps = pa.MapArray.from_arrays(offsets, labels.take(top.ravel()), values.ravel())
    return added.set_column(added.column_names.index(name), name, maps)
