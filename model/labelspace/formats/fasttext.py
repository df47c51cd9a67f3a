"""fastText's training files: a text on each line, among labels such as `__label__joy`."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from labelspace.config.text_files import UNDECODED, detect_encoding, read_lines
from labelspace.formats.columns import KNOWN_NAMES, column_key
from labelspace.formats.table import Rejected, Row, Table, in_chunks, printable

# Much-copied scripts write `__label__2 , the text`.
_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?:\s+,(?=\s))?\s*", re.IGNORECASE)
_SCHEMA = pa.schema([("text", pa.string()), ("label", pa.list_(pa.string()))])


def is_fasttext(start: bytes) -> bool:
    """Whether a file starts with such lines, and is no table that has those labels in a column."""
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").decode("latin-1")
    lines = [line for line in re.split(r"[\r\n]+", text) if line.strip()]
    labels = [found[1] for found in map(_LABEL.search, lines) if found]
    if len(labels) < max(1, len(lines) / 2) or all(re.search("[,;|]", label) for label in labels):
        return False
    header = set(map(column_key, lines[0].split("\t")))
    return not header & KNOWN_NAMES


def read_fasttext(path: Path, name: str, encoding: str | None) -> Table:
    used = encoding or detect_encoding(path)

    def rows() -> Iterator[Row | Rejected]:
        for number, line in enumerate(read_lines(path, used), 1):
            if UNDECODED.search(line):
                problem = "the row has bytes that are not in the file's encoding"
                yield Rejected(name, number, f"{problem}. Name its `encoding`", "", printable(line))
            elif line := line.lstrip("\ufeff").strip().strip("\x1a"):
                cells = {"text": _LABEL.sub("", line).strip(), "label": _LABEL.findall(line)}
                yield number, cells, len(line)

    def build(cells: list[dict[str, object]]) -> pa.Table:
        return pa.Table.from_pylist(cells, _SCHEMA)

    detected = {"format": "fasttext", "encoding": used}
    table = Table(name, _SCHEMA, lambda size: in_chunks(rows(), size, build), detected)
    table.sample, table.label_columns, table.resolved.encoding = "text", ["label"], used
    return table
