"""Find a column by the name that a user typed, and read its cells as text."""

import json
import re
import unicodedata
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, TypeVar

import pyarrow as pa

from labelspace.errors import InputError, suggest

T = TypeVar("T")

TEXT_NAMES = (
    *("text", "sentence", "utterance", "content", "comment", "commenttext", "review", "tweet"),
    *("message", "body", "document", "caption", "sample"),
)
IMAGE_NAMES = (
    *("image", "img", "imgs", "images", "file", "filename", "path", "filepath", "imagepath"),
)
VECTOR_NAMES = ("vector", "vectors", "embedding", "embeddings", "features", "x", "data")
LABEL_NAMES = (
    *("label", "labels", "class", "category", "target", "y", "emotion", "emotions", "sentiment"),
    *("tag", "tags"),
)
# Words that mark a row as a header. `x` and `y` are too often values.
KNOWN_NAMES = {*TEXT_NAMES, *IMAGE_NAMES, *VECTOR_NAMES, *LABEL_NAMES, "id", "split"}
KNOWN_NAMES -= {"x", "y", "data"}

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_MEDIA = re.compile(
    r"(?i)\.(png|jpe?g|jfif|webp|tiff?|bmp|gif|p[pgb]m|avif|heic|wav|flac|ogg|mp3)\s*$"
)
_INDEXED = re.compile(r"(.+)\[(\d+)\]")


def column_key(name: str) -> str:
    """The same for `file_name`, ` File Name ` and `fileName`."""
    start = unicodedata.normalize("NFKC", name[:1000])  # any cell is tried as a name, however long
    return re.sub(r"[\s_\-\ufeff]+", "", start).casefold()


def column_keys(names: Iterable[str]) -> set[str]:
    return set(map(column_key, names))


def is_media_name(cell: str) -> bool:
    return _MEDIA.search(cell[-20:]) is not None


def split_name(text: str) -> str | None:
    """train, dev or test, for any of their usual names."""
    return _SPLITS.get(column_key(text).rstrip("."))


def is_split(text: str) -> bool:
    return split_name(text) is not None


def split_in(name: str) -> str | None:
    """The one split that a name mentions, as `friends.dev.json` does."""
    found = {_SPLITS[word] for word in re.findall(r"[a-z]+", name.lower()) if word in _SPLITS}
    return found.pop() if len(found) == 1 else None


def innermost_split(path: str) -> str | None:
    """That of the file's own name, or else of the nearest folder above it that has one."""
    return next(filter(None, map(split_in, reversed(path.split("/")))), None)


def match_column(name: str, names: Sequence[str]) -> str | None:
    if name in names:
        return name
    key = column_key(name)
    close = [other for other in names if column_key(other) == key]
    if len(close) > 1:
        raise InputError(f"{name!r} could be any of the columns {close}. Spell it exactly.")
    return close[0] if close else None


def find_column(name: str, schema: pa.Schema, file: str) -> str:
    """The column's own spelling. `name[2]` is one position of an array column."""
    if (found := match_column(name, schema.names)) is not None:
        return found
    indexed = _INDEXED.fullmatch(name)
    if indexed and (found := match_column(indexed[1], schema.names)) is not None:
        kind = schema.field(found).type
        if is_list(kind) and int(indexed[2]) < getattr(kind, "list_size", 2**31):
            return f"{found}[{indexed[2]}]"
    headless = " If the file has no header, name its `columns`." * ("column_1" in schema.names)
    raise InputError(f"{file} has no column {name!r}. {suggest(name, schema.names)}{headless}")


def find_columns(wanted: str | Sequence[str], schema: pa.Schema, file: str) -> list[str]:
    """Columns from a list, from `a,b,c` or from a pattern such as `pixel*`."""
    if isinstance(wanted, str):
        whole = match_column(wanted, schema.names) is not None
        wanted = [wanted] if whole else wanted.split(",")
    found: list[str] = []
    names = dict.fromkeys(schema.names)
    for name in wanted:
        if name in names:
            found.append(name)
            continue
        matches = [n for n in names if fnmatchcase(n.lower(), name.lower())] if "*" in name else []
        found += matches or [find_column(name, schema, file)]
    return found


def by_column(stated: Mapping[str, T] | None, schema: pa.Schema, file: str) -> dict[str, T]:
    """With each column in its own spelling."""
    return {find_column(name, schema, file): value for name, value in (stated or {}).items()}


def listed(columns: Sequence[str], most: int = 6) -> str:
    """Names for a message."""
    return ", ".join(map(repr, columns[:most])) + " ..." * (len(columns) > most)


def is_list(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def values(table: pa.Table, name: str) -> list[Any]:
    """A column that `find_column` found, as Python values."""
    if table.schema.get_field_index(name) < 0 and (indexed := _INDEXED.fullmatch(name)):
        at = int(indexed[2])
        return [row[at] if row and at < len(row) else None for row in values(table, indexed[1])]
    return python_values(table.column(name))


def python_values(column: pa.ChunkedArray) -> list[Any]:
    cells: list[Any] = column.to_pylist()
    if isinstance(column.type, pa.JsonType):
        return [None if cell is None else json.loads(cell) for cell in cells]
    if pa.types.is_map(column.type):
        return [None if cell is None else dict(cell) for cell in cells]
    return cells


def texts(table: pa.Table, name: str) -> list[str]:
    return [cell if type(cell) is str else as_text(cell) for cell in values(table, name)]


def as_text(value: object) -> str:
    """A cell as a person would type it. pandas turns 3 into 3.0 beside a blank; this undoes it."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=as_text)
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return str(value)
