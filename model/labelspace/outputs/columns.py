"""The columns of a merge that are the user's own, and those that a dataset to train on adds."""

import json
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelspace.data.columns import column_key
from labelspace.data.schemas import conform, shared_schema
from labelspace.space.loaded import FrozenSpace
from labelspace.space.rows.merging import Member


class OtherColumns:
    """Those that are no sample, label, id or split. A dataset that lacks one has empty cells."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._own: dict[str, pa.Schema] = {}
        for member in members:
            used = {
                column_key(name)
                for part in member.dataset.parts
                for name in (*part.sample, *part.taken)
                if name != part.dialogue
            }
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


def coordinate_columns(space: FrozenSpace) -> set[str]:
    return {
        f"{attribute}_{ending}"
        for attribute, axes in space.axes.items()
        for axis in range(axes)
        for ending in (axis, f"{axis}_sd", "source")
    }


class Targets:
    """What a classifier is trained on: each row's label as a class number, and its weight."""

    def __init__(self, space: FrozenSpace, to: str | None) -> None:
        layers = space.taxonomy(to).layers if to is not None else []
        self.names = {each.attribute: [label.name for label in each.labels] for each in layers}
        self.columns = {a: f"{a}_class" if len(layers) > 1 else "label" for a in self.names}

    def __call__(self, added: pa.Table) -> dict[str, pa.Array]:
        found, weight = {}, np.ones(added.num_rows)
        for attribute, names in self.names.items():
            label = added[f"{attribute}_label"]
            found[self.columns[attribute]] = pc.index_in(label, pa.array(names)).cast(pa.int64())
            sure = pc.if_else(label.is_null(), 0.0, added[f"{attribute}_probability"])
            weight = np.minimum(weight, sure.to_numpy())
        return found | {"weight": pa.array(weight)}

    @property
    def metadata(self) -> dict[str, str]:
        """By which Hugging Face's readers know the classes' names."""
        features = {
            self.columns[attribute]: {"_type": "ClassLabel", "names": names}
            for attribute, names in self.names.items()
        }
        return {"huggingface": json.dumps({"info": {"features": features}})}
