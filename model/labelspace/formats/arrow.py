"""Parquet files and Arrow schemas, with the class names that Hugging Face stores in them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from labelspace.errors import InputError
from labelspace.formats.table import CHUNK_BYTES, Chunk, Table
from labelspace.limits import current_limits


def plain_schema(schema: pa.Schema) -> pa.Schema:
    """Without metadata, and with categories and every kind of string as plain values."""

    def plain(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_dictionary(kind):
            return plain(kind.value_type)
        return pa.string() if kind in (pa.large_string(), pa.string_view()) else kind

    return pa.schema([(field.name, plain(field.type)) for field in schema])


def class_names(schema: pa.Schema) -> dict[str, Any]:
    """The names of each `ClassLabel` column's numbers."""
    found = {}
    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
        for column, feature in features.items():
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
                found[column] = [str(name) for name in feature["names"]]
    except (KeyError, ValueError, TypeError, AttributeError, IndexError, RecursionError):
        pass  # no such metadata: the numbers are the labels
    return found


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Save it again.") from None


def read_parquet(path: Path, name: str) -> Table:
    import pyarrow.parquet as pq

    limits = current_limits()
    with _explained(name), pq.ParquetFile(path) as file:
        original, about = file.schema_arrow, file.metadata
    if about.num_columns > limits.columns:
        raise limits.exceeded("columns", f"{name} has {about.num_columns:,} columns")
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    unpacked = sum(group.total_byte_size for group in groups)
    limits.check_expansion(name, path.stat().st_size, unpacked)
    if len(set(original.names)) < len(original):
        raise InputError(f"Two columns of {name} share a name. Rename one.")
    schema = plain_schema(original)
    most = max(1, CHUNK_BYTES * about.num_rows // max(unpacked, 1))

    def chunks(size: int) -> Iterator[Chunk]:
        start = 1
        # Buffered and not read ahead: a row group may be the whole file.
        with _explained(name), pq.ParquetFile(path, buffer_size=2**18, pre_buffer=False) as file:
            for batch in file.iter_batches(min(size, most), use_threads=False):
                table = pa.Table.from_batches([batch]).cast(schema)
                table.validate(full=True)
                yield Chunk(table, range(start, start + len(batch)))
                start += len(batch)

    names = class_names(original)
    return Table(
        name, schema, chunks, {"format": "parquet"}, rows=about.num_rows, label_names=names
    )
