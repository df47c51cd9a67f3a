"""fastText's training files: a text on each line, among labels such as `__label__joy`."""

import re
from collections.abc import Iterator

import pyarrow as pa

from labelspace.formats.base import File, Format
from labelspace.formats.columns import KNOWN_NAMES, column_key
from labelspace.formats.table import Chunk, Row, Table, in_chunks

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
    header = set(map(column_key, lines[0].split("\t")))
    return not header & KNOWN_NAMES


def _read(file: File) -> list[Table]:
    def rows() -> Iterator[Row]:
        for number, line in file.lines():
            if line := line.lstrip("\ufeff").strip().strip("\x1a"):
                cells = {"text": _LABEL.sub("", line).strip(), "label": _LABEL.findall(line)}
                yield number, cells, len(line)

    def chunks(size: int) -> Iterator[Chunk]:
        return in_chunks(rows(), size, lambda cells: pa.Table.from_pylist(cells, _SCHEMA))

    detected = {"format": "fasttext", **file.detected}
    return [Table(file.name, _SCHEMA, chunks, detected, sample="text", label_columns=["label"])]


FORMATS = [Format("fasttext", (), _read, _recognises)]
