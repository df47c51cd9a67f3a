"""Give the files of one dataset the same columns, though they differ in order, case or type."""

from collections.abc import Sequence

import pyarrow as pa

from labelspace.formats.columns import as_text, column_key, is_list, python_values


def _match(name: str, others: Sequence[str], own: Sequence[str]) -> str | None:
    if name in others:
        return name
    close = (
        other for other in others if other not in own and column_key(other) == column_key(name)
    )
    return next(close, None)


def shared_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    kinds: dict[str, pa.DataType] = dict(zip(schemas[0].names, schemas[0].types, strict=True))
    for schema in schemas[1:]:
        if schema == schemas[0]:
            continue
        known, own = list(kinds), schema.names
        for field in schema:
            name = _match(field.name, known, own) or field.name
            kinds[name] = _holding_both(kinds.get(name, field.type), field.type)
    return pa.schema(kinds.items())


def _holding_both(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    if first == second:
        return first
    if is_list(first) and is_list(second):
        return pa.list_(_holding_both(first.value_type, second.value_type))
    try:
        both = [pa.schema([("", kind)]) for kind in (first, second)]
        return pa.unify_schemas(both, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """`table` with the columns of `schema`; those that it lacks are empty."""
    if table.schema == schema:
        return table
    columns, own, wanted = [], table.column_names, schema.names
    for field in schema:
        if (name := _match(field.name, own, wanted)) is None:
            columns.append(pa.nulls(table.num_rows, field.type))
        elif field.type == pa.string() != table.column(name).type:
            cells = python_values(table.column(name))
            columns.append(pa.array([c if c is None else as_text(c) for c in cells], pa.string()))
        else:
            columns.append(table.column(name).cast(field.type, safe=False))
    return pa.Table.from_arrays(columns, schema=schema)
