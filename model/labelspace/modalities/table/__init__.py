"""Rows of a table: numbers, categories, dates and short texts side by side."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import orjson
import pyarrow as pa

from labelspace.errors import InputError
from labelspace.formats.columns import LABEL_NAMES, column_key, listed
from labelspace.formats.nested_fields import holds_objects
from labelspace.formats.table import Table
from labelspace.modalities.base import (
    CacheUse,
    Embedder,
    Front,
    Given,
    Modality,
    Prepared,
    part_columns,
)
from labelspace.modalities.column_guessing import is_id, named_as
from labelspace.modalities.decoding.cells import Cell, clean
from labelspace.modalities.detection import check_column, column_kind
from labelspace.modalities.inputs import Backbone, Inputs
from labelspace.modalities.readers import Reader
from labelspace.modalities.sources import Batch, Dataset, Part
from labelspace.modalities.table.fields import Layout
from labelspace.modalities.table.reader import CleanRow, RowReader
from labelspace.modalities.table.survey import choose_layout, compare_tables


class Tables(Modality):
    name, noun = "table", "row"
    json_type = dict[str, Any]
    json_schema: ClassVar[dict[str, Any]] = {"examples": [[{"age": 39, "job": "clerk"}]]}
    by_column = True

    def guess_columns(self, table: Table, free: list[str]) -> list[str]:
        plain = [c for c in free if column_kind(table, c) in (None, "text") and not is_id(table, c)]
        labels = named_as(plain, LABEL_NAMES[:2])
        return [c for c in plain if c not in labels and not holds_objects(table, c)]

    def check_columns(self, part: Part) -> None:
        stated = part.options.sample or []
        if any("*" in name for name in stated):  # a pattern does not mean the labels or the ids
            part.sample = [c for c in part.sample if c in stated or c not in part.taken]
        for column in part.sample:
            check_column(part.table, column, self.name)

    def align(
        self, part: Part, names: Sequence[str], aliases: Mapping[str, str]
    ) -> list[str] | None:
        """Those of these columns that the table has. The others count as missing."""
        if not (part.sample and names):
            return None
        stated = part.options.sample is not None
        offered = part.sample if stated else part.table.schema.names
        own = part_columns(part, offered)
        for alias, name in aliases.items():
            if column_key(alias) in own:
                own.setdefault(column_key(name), own[column_key(alias)])
        lacking = [name for name in names if column_key(name) not in own]
        if len(lacking) == len(names) and (stated or not part.options.labels):
            raise InputError(
                f"{part.table.name} has none of the columns {listed(names, 12)}. "
                "Give its columns those names."
            )
        if lacking:
            absent = f"there is no column {listed(lacking, 20)}, which counts as missing."
            part.remarks = [f"{part.table.name}: {absent}"]
        return [own[column_key(name)] for name in names if name not in lacking]

    def reader(self, part: Part) -> Reader:
        return RowReader(part)

    def compare(self, datasets: Mapping[str, Dataset]) -> list[str]:
        return compare_tables(datasets)

    def survey(self, datasets: Mapping[str, Dataset], backbone: Backbone | None) -> Inputs:
        layout, aliases = choose_layout(datasets)
        columns = [field.name for field in layout.fields]
        for dataset in datasets.values():
            dataset.align_to(columns, aliases)
        return Inputs(
            modality=self.name,
            vector_columns=columns,
            column_aliases=aliases,
            preprocessing=layout.model_dump(exclude_defaults=True),
        )

    def front(self, inputs: Inputs, embedder: Embedder) -> Front:
        return _Front(inputs)

    def describe(self, inputs: Inputs) -> list[str]:
        fields = Layout.model_validate(inputs.preprocessing).fields
        return [f"Columns used: {', '.join(f'{each.name} ({each.kind})' for each in fields)}."]

    def example(self, inputs: Inputs) -> Any:
        field = Layout.model_validate(inputs.preprocessing).fields[0]
        return {field.name: "2000-01-01" if field.kind == "date" else 0}

    def as_batch(self, samples: Any, inputs: Inputs) -> Given:
        if hasattr(samples, "to_pylist"):
            return list(samples.to_pylist())
        if hasattr(samples, "iloc"):
            return samples.to_dict("records") if samples.ndim == 2 else [samples.to_dict()]
        return super().as_batch(samples, inputs)

    def to_json(self, sample: Any) -> Any:
        if not isinstance(sample, Mapping):
            return sample
        return {str(name): clean(cell) for name, cell in sample.items()}

    def merged_column(self, batch: Batch) -> pa.Array:
        """Each row as JSON, since datasets differ in their columns' names and types."""
        return pa.array([orjson.dumps(row).decode() for row in batch.samples], pa.string())

    def training_columns(self, batch: Batch, inputs: Inputs) -> dict[str, pa.Array]:
        """A column for each of the fit's, of one type whatever the datasets wrote."""
        front = _Front(inputs)
        columns = zip(front.fields, front.cells(batch.samples)[0], strict=True)
        return {field.name: field.typed(cells) for field, cells in columns}


class _Front:
    def __init__(self, inputs: Inputs) -> None:
        layout = Layout.model_validate(inputs.preprocessing)
        self.fields, self._names = layout.fields, inputs.vector_columns
        self._unused = set(map(column_key, layout.unused))
        self._places = {column_key(name): at for at, name in enumerate(self._names)}
        for alias, name in inputs.column_aliases.items():
            if name in self._names:
                self._places[column_key(alias)] = self._names.index(name)

    def __call__(self, samples: Given, cache: CacheUse) -> Prepared:
        (columns, problems), parts = self.cells(samples), []
        for field, cells in zip(self.fields, columns, strict=True):
            numbers, faults = field.encode(cells)
            parts.append(numbers)
            problems = faults | problems
        return Prepared(np.concatenate(parts, axis=1, dtype=np.float32), problems)

    def cells(self, samples: Given) -> tuple[list[list[Cell]], dict[int, str]]:
        """Each field's, and by index why a row cannot be read."""
        columns: list[list[Cell]] = [[None] * len(samples) for _ in self.fields]
        problems: dict[int, str] = {}
        places: dict[tuple[Any, ...], list[int | None] | str] = {}
        for at, row in enumerate(samples):
            if not isinstance(row, Mapping):
                problems[at] = f"expected the cells of {listed(self._names)} by name"
                continue
            if (names := tuple(row)) not in places:
                places[names] = self._find(list(map(str, names)))
            if isinstance(found := places[names], str):
                problems[at] = found
                continue
            for place, cell in zip(found, row.values(), strict=True):
                if place is not None:
                    columns[place][at] = cell if isinstance(row, CleanRow) else clean(cell)
            if all(column[at] is None for column in columns):
                problems[at] = f"the row has nothing in the columns {listed(self._names)}"
        return columns, problems

    def _find(self, names: list[str]) -> list[int | None] | str:
        """Each cell's field; or why not, where a name may be a mistyped one."""
        places = [self._places.get(column_key(name)) for name in names]
        unknown = [n for n in names if column_key(n) not in self._places.keys() | self._unused]
        lacking = [name for at, name in enumerate(self._names) if at not in places]
        if unknown and lacking:
            return (
                f"the space has no column {listed(unknown)}, and the row lacks {listed(lacking)}. "
                "Correct the name, or give a missing cell as null"
            )
        return places
