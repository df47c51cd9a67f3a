"""Vectors: a list of numbers in one column, or a column for each number."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelspace.data.batch import Batch
from labelspace.errors import InputError
from labelspace.formats.columns import (
    VECTOR_NAMES,
    column_key,
    is_list,
    is_number,
    is_text,
    texts,
    values,
)
from labelspace.formats.table import Chunk, Table
from labelspace.modalities.base import (
    Embedder,
    Front,
    Given,
    Modality,
    Prepared,
    some_samples,
)
from labelspace.modalities.column_guessing import first_cells, is_id, mostly
from labelspace.modalities.decoding.vectors import (
    as_vector,
    decimal_mark,
    prepare_vectors,
    read_vectors,
    units_in,
)
from labelspace.modalities.detection import check_column, column_kind, is_written
from labelspace.modalities.inputs import Backbone, Inputs
from labelspace.modalities.readers import Reader, Samples

if TYPE_CHECKING:
    from labelspace.data.column_roles import Part
    from labelspace.data.dataset import Dataset


class Vectors(Modality):
    name = noun = "vector"
    json_schema: ClassVar[dict[str, Any]] = {"examples": [[[0.5, -1.0]]]}
    column_names = VECTOR_NAMES
    by_column = True

    def holds(self, table: Table, column: str) -> bool:
        kind = table.schema.field(column).type
        if is_list(kind) and is_number(kind.value_type):
            return True
        cells = first_cells(table, column) if is_written(kind) else []
        return mostly([cell.lstrip()[0] == "[" and as_vector(cell) is not None for cell in cells])

    def guess_columns(self, table: Table, free: list[str]) -> list[str]:
        numbers = [c for c in free if column_kind(table, c) is None and not is_id(table, c)]
        return [c for c in numbers if column_key(c) not in ("label", "labels", "class", "target")]

    def check_columns(self, part: "Part") -> None:
        if len(part.sample) == 1:
            check_column(part.table, part.sample[0], self.name)

    def align(
        self, part: "Part", names: Sequence[str], aliases: Mapping[str, str]
    ) -> list[str] | None:
        """These columns, in this order, where the table has them all and asks for no others."""
        stated = part.source.options.sample is not None
        own = {
            column_key(name): name for name in (part.sample if stated else part.table.schema.names)
        }
        wanted = [own.get(column_key(name), "") for name in names]
        complete = all(wanted) and len(set(wanted)) == len(wanted) > 0
        if complete and part.sample and not (stated and len(wanted) < len(part.sample)):
            return wanted
        return None

    def reader(self, part: "Part") -> Reader:
        return VectorReader(part.table, part.sample, part.decimal)

    def survey(self, datasets: Mapping[str, "Dataset"], backbone: Backbone | None) -> Inputs:
        columns = next(iter(datasets.values())).vector_columns
        widths = {
            name: len(some_samples(name, dataset.align_to(columns))[0])
            for name, dataset in datasets.items()
        }
        if len(set(widths.values())) > 1:
            stated = ", ".join(f"{name!r} has {width}" for name, width in widths.items())
            raise InputError(f"The vectors differ in length: {stated}. Give all the same columns.")
        return Inputs(modality=self.name, vector_width=max(widths.values()), vector_columns=columns)

    def front(self, inputs: Inputs, embedder: Embedder) -> Front:
        return lambda samples, _: Prepared(*prepare_vectors(samples, inputs.vector_width or 0))

    def example(self, inputs: Inputs) -> Any:
        return [0.0] * (inputs.vector_width or 1)

    def as_batch(self, samples: Any, inputs: Inputs) -> Given:
        if isinstance(samples, list | tuple):
            return [samples] if samples and isinstance(samples[0], int | float) else samples
        columns = inputs.vector_columns
        if columns and set(columns) <= set(getattr(samples, "columns", ())):
            samples = samples[columns]
        batch = super().as_batch(samples, inputs)
        return np.atleast_2d(batch) if isinstance(batch, np.ndarray) else batch

    def merged_column(self, batch: Batch) -> pa.Array:
        vectors = [] if batch.samples is None else list(np.asarray(batch.samples, np.float32))
        return pa.array(vectors, pa.list_(pa.float32()))


class VectorReader(Reader):
    def __init__(self, table: Table, columns: list[str], decimal: str | None) -> None:
        self._columns, self._units = columns, not table.legacy
        self._table = table
        self._signs: dict[str, set[str]] = {}  # of the columns whose first rows have any
        self._width: int | None = None
        self.decimal: str = "."
        if len(columns) == 1 and column_kind(table, columns[0]) is not None:
            vectors = map(as_vector, values(table.head.table, columns[0]))
            widths = [len(vector) for vector in vectors if vector is not None]
            if not widths:
                raise InputError(
                    f"{table.name}: the column {columns[0]!r} holds no vectors. "
                    "Name a column of lists, or the columns of numbers, with `sample`."
                )
            self._width = max(widths, key=widths.count)
        else:
            self.decimal = decimal or table_decimal_mark(table, columns)
            if self.decimal == ",":
                table.detected["decimal"] = "comma"
            if self._units:
                self._signs = {name: set() for name in _with_units(table, columns)}

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        vectors, problems = read_vectors(
            chunk.table, self._columns, self._width, self.decimal, units=self._units
        )
        for column, signs in self._signs.items():
            signs |= units_in(set(texts(chunk.table, column)))
            if len(signs) > 1:
                self._table.warn(
                    f"the numbers in {column!r} differ in their per cent or currency sign. "
                    "8% is read as 0.08, and no currency is converted. Write them all alike."
                )
        yield Samples(vectors, None, problems)


def _with_units(table: Table, columns: list[str]) -> Iterator[str]:
    for name in _written(table, columns):
        cells = table.head.table.column(name)
        worded = cells.filter(pc.match_substring_regex(cells, r"[^-+\d.,\seE]"))
        if units_in(worded.to_pylist()) - {""}:
            yield name


def _written(table: Table, columns: list[str]) -> list[str]:
    """Those whose numbers are text."""
    return sorted({field.name for field in table.schema if is_text(field.type)} & set(columns))


def table_decimal_mark(table: Table, columns: list[str]) -> str:
    """One mark for the whole table, from its first cells that have any."""
    written = _written(table, columns)
    marked: list[str] = []
    for chunk in table.chunks(1000) if written else ():
        for cells in map(chunk.table.column, written):
            marked += cells.filter(pc.match_substring_regex(cells, "[.,]"))[:200].to_pylist()
        if len(marked) >= 200:
            break
    return decimal_mark(marked, table.name, table.detected.get("separator"), units=not table.legacy)
