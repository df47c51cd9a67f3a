"""Vectors: a list of numbers in one column, or a column for each number."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from labelspace.config.ranges import is_range
from labelspace.errors import InputError
from labelspace.formats.columns import (
    VECTOR_NAMES,
    as_text,
    column_key,
    is_list,
    is_number,
    listed,
    python_values,
    texts,
    values,
)
from labelspace.formats.numbers import (
    looks_numeric,
    read_number,
    read_numbers,
    table_decimal_mark,
    units_in,
    written_columns,
)
from labelspace.formats.table import Chunk, Table
from labelspace.modalities.adjustments import adjustments
from labelspace.modalities.base import (
    Embedder,
    Front,
    Given,
    Modality,
    Prepared,
    is_numeric,
    part_columns,
    some_samples,
)
from labelspace.modalities.column_guessing import first_cells, is_id
from labelspace.modalities.comparison import (
    Surveyed,
    ask,
    differences,
    renaming,
    take_out_sentinels,
)
from labelspace.modalities.decoding.cells import as_numbers, clean
from labelspace.modalities.detection import MOST_FIELDS, check_column, column_kind, is_written
from labelspace.modalities.inputs import Backbone, Inputs
from labelspace.modalities.readers import Reader, Samples
from labelspace.modalities.sources import Batch, Dataset, Part

_SERIES = 8  # this many numbered columns of fractions are an embedding

Matrix = NDArray[np.float32]  # a row for each vector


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
        found = [cell for cell in cells if cell.lstrip()[0] == "[" and as_vector(cell) is not None]
        intervals = 2 * len(set(found)) <= len(found) and all(map(is_range, set(found)))
        return 2 * len(found) > len(cells) and not intervals

    def guess_columns(self, table: Table, free: list[str]) -> list[str]:
        numbers = [c for c in free if column_kind(table, c) is None and not is_id(table, c)]
        return [c for c in numbers if column_key(c) not in ("label", "labels", "class", "target")]

    def check_columns(self, part: Part) -> None:
        if len(part.sample) == 1:
            check_column(part.table, part.sample[0], self.name)

    def align(
        self, part: Part, names: Sequence[str], aliases: Mapping[str, str]
    ) -> list[str] | None:
        """These columns, in this order, where the table has them all and asks for no others."""
        stated = part.options.sample is not None
        own = part_columns(part, part.sample if stated else part.table.schema.names)
        wanted = [own.get(column_key(name), "") for name in names]
        complete = all(wanted) and len(set(wanted)) == len(wanted) > 0
        if complete and part.sample and not (stated and len(wanted) < len(part.sample)):
            return wanted
        if len(part.sample) == len(names) > 1 and not _are_numbered_alike(part.sample, names):
            taken = f"the columns {listed(part.sample)} are taken in order for {listed(names)}"
            part.remarks = [f"{part.table.name}: {taken}. `rename` pairs them otherwise."]
        return None

    def reader(self, part: Part) -> Reader:
        return VectorReader(part)

    def compare(self, datasets: Mapping[str, Dataset]) -> list[str]:
        """Where each number has a column. Those of a long vector or an embedding have no units."""
        named = {name: each for name, each in datasets.items() if each.vector_columns}
        columns = [each.vector_columns for each in named.values()]
        if not named:
            return []
        is_long = max(map(len, columns)) > MOST_FIELDS
        every = [Surveyed(name, dataset, cells=not is_long) for name, dataset in named.items()]
        first, questions = every[0], []
        for other, own in zip(every[1:], columns[1:], strict=True):
            ours = [key for key in first.columns if key not in other.columns]
            theirs = [key for key in other.columns if key not in first.columns]
            if 0 < len(ours) == len(theirs) and not _are_numbered_alike(own, columns[0]):
                questions.append(renaming(first, other, dict(zip(ours, theirs, strict=True))))
        fractions = any((as_numbers(cells) % 1).any() for cells in first.cells.values())
        if len(columns[0]) >= _SERIES and _numbering(columns[0]) and fractions:
            return questions
        questions += [
            f"{what}. If that stands for a missing value, set `modality: table`, which allows "
            "those. If it is a true value, list the column under `as_is`."
            for _, what in take_out_sentinels(every, least=2).values()  # a fit names a lone cell
        ]
        leave_out = "Leave it out of `sample`, or list it under `as_is`."
        return questions + [f"{d.what}. {d.remedy or leave_out}" for d in differences(every)]

    def survey(self, datasets: Mapping[str, Dataset], backbone: Backbone | None) -> Inputs:
        columns = next(iter(datasets.values())).vector_columns
        widths = {
            name: len(some_samples(name, dataset.align_to(columns))[0])
            for name, dataset in datasets.items()
        }
        if len(set(widths.values())) > 1:
            stated = ", ".join(f"{name!r} has {width}" for name, width in widths.items())
            raise InputError(f"The vectors differ in length: {stated}. Give all the same columns.")
        ask(self.compare(datasets))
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


def as_vector(sample: object) -> NDArray[np.float64] | None:
    """A list, an array, or either as text (`[1, 2]`, `1 2`); None if it is no vector."""
    if isinstance(sample, str):
        sample = re.sub(r"[,;\"']", " ", sample.strip("[]() \r\n")).split()
    try:
        vector = np.asarray(sample, np.float64)
    except (ValueError, TypeError, OverflowError):
        return None
    return vector if vector.ndim == 1 and vector.size else None


def prepare_vectors(samples: Any, width: int) -> tuple[Matrix, dict[int, str]]:
    """Finite float32 (n, width), zeros where a sample is unusable, and why by index."""
    problems: dict[int, str] = {}
    with np.errstate(over="ignore"):
        if is_numeric(samples) and samples.shape[1:] == (width,):
            vectors = np.array(samples, np.float32, order="C")
        else:
            vectors = np.zeros((len(samples), width), np.float32)
            for index, sample in enumerate(samples):
                if (vector := as_vector(sample)) is None:
                    problems[index] = f"expected a list of {width} numbers, not {sample!r:.40}"
                elif len(vector) != width:
                    problems[index] = f"the vector has {len(vector)} numbers, not {width}"
                else:
                    vectors[index] = vector
    for index in np.flatnonzero(~np.isfinite(vectors).all(axis=1)).tolist():
        problems[index] = "the vector holds a missing, infinite or too large number"
        vectors[index] = 0
    return vectors, dict(sorted(problems.items()))


def _numbering(columns: Sequence[str]) -> list[int]:
    """The numbers of a series such as `e0`, `e1`, `e2`, counted from its first; else none."""
    found = [re.fullmatch(r"(\D*)(\d{1,9})", column) for column in columns]
    series = [each for each in found if each]
    if len(series) < len(columns) or len({each[1] for each in series}) > 1:
        return []
    return [int(each[2]) - int(series[0][2]) for each in series]


def _are_numbered_alike(first: Sequence[str], second: Sequence[str]) -> bool:
    return _numbering(first) == _numbering(second) != []


class VectorReader(Reader):
    def __init__(self, part: Part) -> None:
        table, columns = self._table, self._columns = part.table, part.sample
        self._adjustments = adjustments(part)
        self._signs: dict[str, set[str]] = {}  # of the columns whose first rows have any
        self._width: int | None = None  # where one column holds the whole vector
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
            self.decimal = part.decimal or table_decimal_mark(table, columns)
            if self.decimal == ",":
                table.detected["decimal"] = "comma"
            self._signs = {name: set() for name in _with_units(table, columns)}

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        table = chunk.table
        for name, adjust in self._adjustments.items():
            cells = [adjust(clean(cell, self.decimal)) for cell in values(table, name)]
            numbers = pa.array(as_numbers(cells))
            table = table.set_column(table.schema.get_field_index(name), name, numbers)
        if self._width:
            vectors, problems = _read_lists(table.column(self._columns[0]), self._width)
        else:
            vectors, problems = _read_columns(table, self._columns, self.decimal)
        for column, signs in self._signs.items():
            signs |= units_in(set(texts(chunk.table, column)))
            if len(signs) > 1:
                self._table.warn(
                    f"the numbers in {column!r} differ in their per cent or currency sign. "
                    "8% is read as 0.08, and no currency is converted. Write them all alike."
                )
        yield Samples(vectors, problems=problems)


def _read_lists(cells: pa.ChunkedArray, width: int) -> tuple[Matrix, dict[int, str]]:
    column = cells.combine_chunks()
    is_numbers = is_list(column.type) and is_number(column.type.value_type)
    if is_numbers and not column.null_count and (np.asarray(column.value_lengths()) == width).all():
        flat = column.flatten().to_numpy(zero_copy_only=False)
        return prepare_vectors(flat.reshape(len(column), width), width)
    return prepare_vectors(python_values(column), width)


def _read_columns(table: pa.Table, names: list[str], decimal: str) -> tuple[Matrix, dict[int, str]]:
    matrix = np.stack([read_numbers(table, name, decimal) for name in names], axis=1)
    vectors, problems = prepare_vectors(matrix, len(names))
    for row in problems:
        name = names[int(np.argmin(np.abs(matrix[row]) <= np.finfo(np.float32).max))]
        cell = as_text(values(table.slice(row, 1), name)[0])
        problems[row] = f"column {name!r} holds {cell!r:.40}, which is not a finite number"
        if looks_numeric(cell, units=True) and np.isnan(read_number(cell, decimal)):
            problems[row] += f" with {decimal!r} as the `decimal` mark. Use one mark in the file"
    return vectors, problems


def _with_units(table: Table, columns: list[str]) -> Iterator[str]:
    for name in written_columns(table, columns):
        cells = table.head.table.column(name)
        worded = cells.filter(pc.match_substring_regex(cells, r"[^-+\d.,\seE]"))
        if units_in(worded.to_pylist()) - {""}:
            yield name
