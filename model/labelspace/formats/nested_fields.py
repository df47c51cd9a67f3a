"""Fields inside a column of objects, named by a dotted path such as `data.text`."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from labelspace.formats.columns import (
    as_text,
    column_key,
    column_keys,
    is_text,
    match_column,
    values,
)
from labelspace.formats.table import Chunk, Table

# A new column: the column that it comes from, and its cell given that column's.
Derived = tuple[str, Callable[[Any], Any]]


def with_columns(table: Table, derived: Mapping[str, Derived]) -> Table:
    """`table` with further columns: of texts if their first cells are, else of JSON."""
    schema = table.schema
    for name, (source, derive) in derived.items():
        kinds = {type(derive(cell)) for cell in values(table.head.table, source)}
        schema = schema.append(pa.field(name, pa.json_() if kinds & {list, dict} else pa.string()))

    def chunks(size: int) -> Iterator[Chunk]:
        for chunk in table.chunks(size):
            columns = chunk.table.columns
            sources = {name: values(chunk.table, name) for name, _ in derived.values()}
            for name, (source, derive) in derived.items():
                kind = schema.field(name).type
                write = as_text if is_text(kind) else partial(json.dumps, default=as_text)
                cells = map(derive, sources[source])
                columns.append(pa.array([c if c is None else write(c) for c in cells], kind))
            yield replace(chunk, table=pa.Table.from_arrays(columns, schema=schema))

    return replace(table, schema=schema, chunks=chunks, typed=False) if derived else table


def with_fields(table: Table, paths: Sequence[str]) -> Table:
    """`table` with a column for each of `paths` that is no column, but leads to a field."""
    derived: dict[str, Derived] = {}
    names = table.schema.names
    known = column_keys(names) if any("." in path for path in paths) else set()
    for path in paths:
        if "." not in path or column_key(path) in known:
            continue
        first, *steps = re.sub(r"\[(\d+)\]", r".\1", path).split(".")
        if source := match_column(first, names):
            derive = partial(field_at, steps=steps)
            cells = (cell for chunk in table.chunks(1024) for cell in values(chunk.table, source))
            if any(derive(cell) not in (None, []) for cell in cells):
                derived[path] = source, derive
    return with_columns(table, derived)


def field_at(value: Any, steps: Sequence[str]) -> Any:
    """A step is a key or a position. A key gathers that field from every item of a list."""
    if not steps:
        return value
    value, step = parsed(value), steps[0]
    if isinstance(value, dict):
        close = (key for key in value if column_key(str(key)) == column_key(step))
        return field_at(value.get(step if step in value else next(close, None)), steps[1:])
    if not isinstance(value, list):
        return None
    if step.isdecimal():
        return field_at(value[int(step)], steps[1:]) if int(step) < len(value) else None
    found = [field_at(item, steps) for item in value]
    items = (item for each in found for item in (each if isinstance(each, list) else [each]))
    return [item for item in items if item is not None]


def parsed(cell: Any) -> Any:
    """The objects that a CSV holds as JSON; any other cell as it is."""
    if isinstance(cell, str) and re.match(r'[\[\s]*\{\s*"', cell):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def holds_objects(table: Table, column: str) -> bool:
    cells = [parsed(cell) for cell in values(table.head.table, column)[:50] if cell]
    firsts = [cell[0] if isinstance(cell, list) else cell for cell in cells]
    return sum(isinstance(cell, dict) for cell in firsts) > len(cells) / 2


def field_paths(table: Table) -> list[str]:
    """The paths to the fields of the first rows."""

    def below(path: str, value: Any) -> Iterator[str]:
        if isinstance(value, dict):
            for key, item in value.items():
                yield from below(f"{path}.{key}", item)
        elif isinstance(value, list) and value:
            yield from below(path, value[0])
        else:
            yield path

    rows = table.head.table.slice(0, 20)
    columns = [field.name for field in table.schema if not pa.types.is_primitive(field.type)]
    found = (
        p for name in columns for cell in values(rows, name) for p in below(name, parsed(cell))
    )
    return [path for path in dict.fromkeys(found) if table.schema.get_field_index(path) < 0]
