"""JSON and JSON Lines, in the shapes that people and pandas write."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from json import JSONDecodeError
from typing import Any

import pyarrow as pa

from labelspace.errors import InputError
from labelspace.formats.base import File, Format, Writer
from labelspace.formats.columns import KNOWN_NAMES, column_key, is_media_name, is_split, split_name
from labelspace.formats.json_cells import as_json, json_values
from labelspace.formats.table import (
    Chunk,
    Rejected,
    Row,
    Rows,
    Table,
    in_chunks,
    printable,
    without_halves,
)
from labelspace.limits import current_limits

_DECODER = json.JSONDecoder(strict=False)  # a raw tab inside a text does no harm
_SPACE = re.compile(r"[\s\ufeff]*")
_HALF_PAIR = re.compile(r"\\u[dD][89a-fA-F]")
_START = re.compile(r'[\[\s]*\{\s*"')
# JSON allows these raw, but many readers split lines at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_BLOCK = 2**18
# By the kinds of value in a column. A `long` is a whole number that a float would round.
_TYPES = {
    frozenset(): pa.string(),
    frozenset(["str"]): pa.string(),
    frozenset(["bool"]): pa.bool_(),
    frozenset(["int"]): pa.int64(),
    frozenset(["long"]): pa.int64(),
    frozenset(["int", "long"]): pa.int64(),
    frozenset(["float"]): pa.float64(),
    frozenset(["int", "float"]): pa.float64(),
}


def _read(file: File) -> list[Table]:
    path, name, options = file.path, file.name, file.options
    with file.open() as opened:
        start = opened.read(4 * _BLOCK).lstrip()
    first, *rest = re.split(r"[\r\n]+", start, maxsplit=2)
    by_lines = options.format == "jsonl" or path.suffix.lower() in (".jsonl", ".ndjson")
    if not start:
        raise InputError(f"{name} is empty. Name a file with rows.")
    if any(map(str.strip, rest)):
        by_lines = _is_whole(first) or (by_lines and first.strip() not in "[{" and first[0] != "[")
    elif first.startswith("[{"):
        by_lines = False
    parts: dict[str | None, Rows]  # by split. A row's cells are any JSON value here
    if by_lines or start[0] == "[":
        parts = {None: partial(_lines if by_lines else _elements, file)}
    else:
        parts = _document(file)
    format = "jsonl" if by_lines else "json"
    return [replace(_table(file, format, items), split=split) for split, items in parts.items()]


def _is_whole(line: str) -> bool:
    try:
        _DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _value(text: str, at: int, where: str) -> tuple[Any, int]:
    """The value that starts at `at`, and its end."""
    limits = current_limits()
    try:
        value, end = _DECODER.raw_decode(text, at)
    except RecursionError:
        raise limits.exceeded("nesting", f"{where} is nested too deeply") from None
    except JSONDecodeError:
        raise
    except ValueError as error:  # a number with thousands of digits
        raise JSONDecodeError(str(error), text, at) from None
    written = text[at:end]
    limits.check_nesting(written.encode(errors="replace"), where)
    if _HALF_PAIR.search(written):
        value = _DECODER.decode(without_halves(json.dumps(value, ensure_ascii=False)))
    return value, end


def _lines(file: File) -> Iterator[Row | Rejected]:
    name = file.name
    for number, line in file.lines():
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        try:
            value, end = _value(line, 0, f"{name}, line {number}")
            if line[end:] not in ("", ","):
                raise JSONDecodeError("more follows the first value", line, end)
        except JSONDecodeError as error:
            problem = f"the line is not valid JSON ({error.msg})"
            yield Rejected(name, number, problem, content=printable(line))
        else:
            yield number, value, 4 * len(line)


def _elements(source: File) -> Iterator[Row]:
    """The items of one large list, which is never held whole."""
    name, limits = source.name, current_limits()
    text, at, line, mark = "", 0, 1, "["
    with source.open() as file:
        while mark != "]":
            try:
                start = _past_space(text, _past_space(text, at) + 1)
                if text[start : start + 1] == "]":
                    mark, at = "]", start
                    break
                row = line + text.count("\n", at, start)
                value, end = _value(text, start, f"{name}, line {row}")
                after = _past_space(text, end)
                if (mark := text[after : after + 1]) not in (",", "]"):
                    raise JSONDecodeError("Expecting ',' or ']'", text, after)
            except JSONDecodeError as error:
                unfinished = error.pos > len(text) - 20 or "Unterminated" in error.msg
                if unfinished and len(text) - at > limits.row_length:
                    what = f"{name}, line {line} starts too long a row"
                    raise limits.exceeded("row_length", what) from None
                if not (unfinished and (more := file.read(max(_BLOCK, len(text) - at)))):
                    line += text.count("\n", at, error.pos)
                    raise _invalid(name, line, error.msg) from None
                text, at = text[at:] + more, 0
            else:
                yield row, value, 4 * (end - start)
                line, at = line + text.count("\n", at, after), after
        if (text[at + 1 :] + file.read(_BLOCK)).strip():
            raise _invalid(name, line, "more follows the list")


def _past_space(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at


def _invalid(name: str, line: int, cause: str) -> InputError:
    return InputError(
        f"{name}, line {line} is not valid JSON ({cause}). Mend it there, or save the file again."
    )


def _document(file: File) -> dict[str | None, Rows]:
    """One object: of splits, of columns, of rows by their id, or around one list of rows."""
    name, limits = file.name, current_limits()
    if (size := file.path.stat().st_size) > limits.body_bytes:
        what = f"{name} is one JSON object (unlike a list, it is read whole) of {size:,} bytes"
        raise limits.exceeded("body_bytes", what)
    with file.open() as opened:
        text = opened.read()
    try:
        document, end = _value(text, _past_space(text, 0), name)
        if text[end:].strip():
            raise JSONDecodeError("Extra data", text, _past_space(text, end))
    except JSONDecodeError as error:
        raise _invalid(name, error.lineno, error.msg) from None
    if not isinstance(document, dict):
        raise InputError(f"{name} holds a single value. Save a list of rows.")
    nested = {key: item for key, item in document.items() if isinstance(item, list | dict)}
    parts: dict[str | None, list[Any]]
    if nested and all(map(is_split, nested)):
        parts = {split_name(key): _rows_of(item, name) for key, item in nested.items()}
    else:
        parts = {None: _rows_of(document, name)}
    return {split: partial(_numbered, rows) for split, rows in parts.items()}


def _numbered(rows: list[Any]) -> Iterator[Row]:
    return ((number, row, 0) for number, row in enumerate(rows, 1))


def _rows_of(document: Any, name: str) -> list[Any]:
    if isinstance(document, list):
        return document
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        return [
            dict(zip(names, row, strict=True))
            if isinstance(row, list) and len(row) == len(names)
            else None
            for row in document["data"]
        ]
    lists = {key: item for key, item in document.items() if isinstance(item, list)}
    tables = [key for key, item in lists.items() if item and isinstance(item[0], dict)]
    if len(tables) > 1:
        raise InputError(
            f"{name} holds several lists of rows, {tables}. Save the one that is meant."
        )
    if tables:
        return lists[tables[0]]
    if lists and len(lists) == len(document) and not all(map(is_media_name, lists)):
        if len(set(map(len, lists.values()))) > 1:
            raise InputError(f"The lists in {name} differ in length. Give one value for each row.")
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if document and all(isinstance(item, dict) for item in document.values()):
        inner = list(dict.fromkeys(chain.from_iterable(document.values())))
        numbered = all(map(str.isdigit, inner)), all(map(str.isdigit, document))
        if numbered[0] or (not numbered[1] and len(inner) > len(document)):  # pandas' default
            return [{key: item.get(row) for key, item in document.items()} for row in inner]
        return [{"key" if "id" in row else "id": key} | row for key, row in document.items()]
    if document and all(map(is_media_name, document)):
        return [{"file": file, "label": label} for file, label in document.items()]
    return [document] if document else []


def _records(file: File, items: Rows) -> Iterator[Row | Rejected]:
    """Every item as columns and their values. The first row says what a row looks like."""
    name, stated = file.name, file.options.columns
    shape, dialogues, header = None, 0, stated or []
    for item in items():
        if isinstance(item, Rejected):
            yield item
            continue
        line, value, size = item
        if shape is None and value not in (None, []):
            shape = _shape(value)
            if shape == "cells" and len({column_key(str(c)) for c in value} & KNOWN_NAMES) > 1:
                header = header or list(map(str, value))
                continue
        if shape == "dialogue" and isinstance(value, list):
            for turn, cells in enumerate(value):
                if isinstance(cells, dict):
                    yield line, {"dialogue": dialogues, "turn": turn} | cells, size // len(value)
                else:
                    yield Rejected(name, line, f"turn {turn} is no object", content=repr(cells))
            dialogues += 1
        elif _shape(value) != shape or value is None:
            content = printable(json.dumps(value, ensure_ascii=False))
            yield Rejected(name, line, "the row is not shaped like the first", content=content)
        elif isinstance(value, dict):
            yield item
        elif shape == "cells" or (stated and isinstance(value, list)):
            names = header + [f"column_{at + 1}" for at in range(len(header), len(value))]
            yield line, dict(zip(names, value, strict=False)), size
        else:
            yield line, {shape: value}, size


def _shape(value: Any) -> str:
    if isinstance(value, list):
        if any(isinstance(cell, dict) for cell in value[:1]):
            return "dialogue"
        return "cells" if any(isinstance(cell, str | list) for cell in value) else "vector"
    return "object" if isinstance(value, dict) else "text"


def _kind(value: Any) -> str:
    kind = type(value).__name__
    if kind == "int" and abs(value) > 2**53:
        return "long" if abs(value) < 2**63 else "huge"
    return kind


def _table(file: File, format: str, items: Rows) -> Table:
    """A first pass finds every column, and a type that changes none of its values."""
    name, limits = file.name, current_limits()
    kinds: dict[str, set[str]] = {}
    inner: dict[str, set[str]] = {}
    aliases: dict[str, str] = {}  # `Text` in one row and `text` in another are one column
    by_key: dict[str, str] = {}
    rows, first = 0, None
    for record in _records(file, items):
        rows += 1
        if isinstance(record, Rejected):
            first = first or record
            continue
        for key, value in record[1].items():
            if key not in aliases:
                aliases[key] = by_key.setdefault(column_key(key), key)
                if len(aliases) > limits.columns:
                    raise limits.exceeded("columns", f"{name} has too many columns")
            if aliases[key] != key and aliases[key] in record[1]:
                aliases[key] = key
            kinds.setdefault(column := aliases[key], set()).add(_kind(value))
            if isinstance(value, list):
                found = {kind.__name__ for kind in set(map(type, value))}
                inner.setdefault(column, set()).update(
                    map(_kind, value) if "int" in found else found
                )
    if not kinds:
        raise InputError(f"{first}." if first else f"{name} has no rows. Name a file with rows.")
    schema = pa.schema((key, _type(kinds[key], inner.get(key, set()))) for key in kinds)
    renamed = {key: column for key, column in aliases.items() if key != column}

    def build(records: list[dict[str, Any]]) -> pa.Table:
        if renamed:
            records = [{renamed.get(k, k): v for k, v in record.items()} for record in records]
        columns = [
            _column([row.get(field.name) for row in records], field.type) for field in schema
        ]
        return pa.Table.from_arrays(columns, schema=schema)

    def chunks(size: int) -> Iterator[Chunk]:
        return in_chunks(_records(file, items), size, build)

    detected = {"format": format, **file.detected}
    dialogue = "dialogue" if schema.names[:2] == ["dialogue", "turn"] else None
    return Table(name, schema, chunks, detected, rows=rows, dialogue=dialogue)


def _type(kinds: set[str], inner: set[str]) -> pa.DataType:
    kinds, inner = kinds - {"NoneType"}, inner - {"NoneType"}
    if kinds == {"list"} and frozenset(inner) in _TYPES:
        return pa.list_(_TYPES[frozenset(inner)])
    return _TYPES.get(frozenset(kinds), pa.json_())


def _column(cells: list[Any], kind: pa.DataType) -> pa.Array:
    if not isinstance(kind, pa.JsonType):
        return pa.array(cells, kind)
    written = [None if cell is None else json.dumps(cell, ensure_ascii=False) for cell in cells]
    return pa.array(written, kind)


@dataclass
class _Writer(Writer):
    def __post_init__(self) -> None:
        self._file = self.path.open("w", encoding="utf-8", newline="")

    def write(self, table: pa.Table) -> None:
        names = table.column_names
        for row in zip(*map(json_values, table.columns), strict=True):
            line = as_json(dict(zip(names, row, strict=True)))
            self._file.write((line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n")

    def close(self, *, complete: bool) -> None:
        self._file.close()


FORMATS = [
    Format("json", (".json",), _read, lambda file: bool(_START.match(file.start_as_text))),
    Format("jsonl", (".jsonl", ".ndjson"), _read, writer=_Writer),
]
