"""What Arrow and Parquet share: schemas, and the class names that Hugging Face stores in them."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

from labelspace.errors import InputError
from labelspace.formats.base import File
from labelspace.formats.table import Chunk, Table
from labelspace.limits import current_limits

DAMAGE = pa.ArrowException, OSError, UnicodeError


def plain_schema(schema: pa.Schema) -> pa.Schema:
    """Without metadata, and with categories and every kind of string as plain values."""

    def plain(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_dictionary(kind):
            return plain(kind.value_type)
        return pa.string() if kind in (pa.large_string(), pa.string_view()) else kind

    return pa.schema([(field.name, plain(field.type)) for field in schema])


def class_names(schema: pa.Schema) -> dict[str, Any]:
    """The names of each `ClassLabel` column's numbers."""
    try:
        return feature_names(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    except (KeyError, ValueError, TypeError, RecursionError):
        return {}  # no such metadata: the numbers are the labels


def feature_names(features: Any) -> dict[str, Any]:
    found = {}
    with suppress(KeyError, TypeError, AttributeError, IndexError):
        for column, feature in features.items():
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
                found[column] = [str(name) for name in feature["names"]]
    return found


def batch_table(
    file: File, format: str, original: pa.Schema, batches: Callable[[int], Iterable[pa.RecordBatch]]
) -> Table:
    """`batches` is given the most rows that one may hold."""
    if len(original) > (limits := current_limits()).columns:
        raise limits.exceeded("columns", f"{file.name} has {len(original):,} columns")
    if len(set(original.names)) < len(original):
        raise InputError(f"Two columns of {file.name} share a name. Rename one.")
    schema, names = plain_schema(original), class_names(original)

    def chunks(size: int) -> Iterator[Chunk]:
        start = 1
        with file.damaged_if(*DAMAGE):
            for batch in batches(size):
                table = pa.Table.from_batches([batch]).cast(schema)
                table.validate(full=True)
                yield Chunk(table, range(start, start + len(batch)))
                start += len(batch)

    return Table(file.name, schema, chunks, {"format": format}, typed=True, label_names=names)
