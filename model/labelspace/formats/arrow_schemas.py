"""Arrow schemas, with the class names that Hugging Face stores in them."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa

from labelspace.errors import InputError
from labelspace.formats.table import Chunk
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


def checked_schema(schema: pa.Schema, name: str) -> pa.Schema:
    if len(schema) > (limits := current_limits()).columns:
        raise limits.exceeded("columns", f"{name} has {len(schema):,} columns")
    if len(set(schema.names)) < len(schema):
        raise InputError(f"Two columns of {name} share a name. Rename one.")
    return plain_schema(schema)


def batch_chunks(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[Chunk]:
    start = 1
    for batch in batches:
        table = pa.Table.from_batches([batch]).cast(schema)
        table.validate(full=True)
        yield Chunk(table, range(start, start + len(batch)))
        start += len(batch)


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Save it again.") from None
