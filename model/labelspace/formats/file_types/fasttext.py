"""fastText's training files: a text on each line, among labels such as `__label__joy`."""

import re
from collections.abc import Iterator

import pyarrow as pa

from labelspace.formats.base import File, Format
from labelspace.formats.columns import KNOWN_NAMES, column_keys
from labelspace.formats.table import Row, Table, row_table

# Much-copied scripts write `__label__2 , the text`.
_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?:\s+,(?=\s))?\s*", re.IGNORECASE)
_SCHEMA = pa.schema([("text", pa.string()), ("label", pa.list_(pa.string()))])


def _recognises(file: File) -> bool:
    """Whether a file starts with such lines, and is no table that has those labels in a column."""
    text = "" if file.options.columns or file.options.separator else file.start_as_text
    lines = [line for line in re.split(r"[\r\n]+", text) if line.strip()]
    labels = [found[1] for found in map(_LABEL.search, lines) if found]
    if len(labels) < max(1, len(lines) / 2) or all(re.search("[,;|]", label) for label in labels):
        return False
    header = column_keys(lines[0].split("\t"))
    return not header & KNOWN_NAMES


def _read(file: File) -> list[Table]:
    def rows() -> Iterator[Row]:
        for number, line in file.lines():
            if line := line.lstrip("\ufeff").strip().strip("\x1a"):
                yield number, [_LABEL.sub("", line).strip(), _LABEL.findall(line)], len(line)

    table = row_table(file.name, _SCHEMA, rows, {"format": "fasttext", **file.detected})
    table.sample, table.label_columns = "text", ["label"]
    return [table]


FORMATS = [Format("fasttext", (), _read, _recognises)]
