"""Find out how a text file is encoded."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from labelspace.errors import InputError
from labelspace.limits import current_limits

# Bytes that the encoding cannot explain arrive as lone surrogates, and cost only their own row.
UNDECODED = re.compile("[\ud800-\udfff]")

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BLOCK = 2**20


def detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        block = file.read(_BLOCK)
        for mark, encoding in _MARKS:
            if block.startswith(mark):
                return encoding
        even, odd = block[:4096:2].count(0), block[1:4096:2].count(0)
        if max(even, odd) > 0.25 * len(block[:4096]) and min(even, odd) < 0.1 * max(even, odd):
            return "utf-16-le" if odd > even else "utf-16-be"
        if len(re.findall(rb"[\x00-\x08\x0e-\x1a]", block[:4096])) > 20 + len(block[:4096]) / 20:
            raise InputError(
                f"{path.name} is not text, nor any format that labelspace reads. "
                "Save it as CSV, JSON Lines, Parquet, xlsx or npz."
            )
        run = 0  # since the last line end: an endless line is refused without being read through
        while block and block.isascii() and run <= current_limits().row_length:
            run = 0 if b"\n" in block or b"\r" in block else run + len(block)
            block = file.read(_BLOCK)
        block += file.read(_BLOCK)
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(
        block, len(block) < _BLOCK
    )
    invalid = len(UNDECODED.findall(text))
    if invalid <= len(text) - len(text.encode("ascii", "ignore")) - invalid:
        return "utf-8"
    # Western text has an accent here and there; other scripts come in long runs of high bytes.
    runs = [len(found) for found in re.findall(rb"[\x80-\xff]+", block)]
    if sum(length for length in runs if length > 3) > sum(runs) / 3:
        raise InputError(
            f"{path.name} is neither UTF-8 nor Windows-1252. Name its `encoding` "
            "(such as cp1251, shift_jis or gb18030), or save it as UTF-8."
        )
    return "cp1252"


def open_text(path: Path, encoding: str) -> TextIO:
    """Open with lines that end at CR, LF or CRLF, and nowhere else."""
    codec = codecs.lookup(encoding).name
    wide = codec.startswith(("utf-16", "utf-32"))
    return path.open(
        encoding="utf-8-sig" if codec == "utf-8" else codec,
        errors="replace" if wide else "surrogateescape",
        newline="",
    )


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Lines with their ends. One past the limit is refused before it is held whole."""
    limits = current_limits()
    with open_text(path, encoding) as file:
        for number, line in enumerate(iter(partial(file.readline, limits.row_length + 1), ""), 1):
            if len(line) > limits.row_length:
                raise limits.exceeded("row_length", f"{path.name}, line {number} is too long")
            yield line


def read_text(path: Path) -> str:
    """The whole of a small file."""
    limits = current_limits()
    try:
        if (size := path.stat().st_size) > limits.body_bytes:
            raise limits.exceeded("body_bytes", f"{path.name} has {size:,} bytes")
        with open_text(path, detect_encoding(path)) as file:
            return UNDECODED.sub("\ufffd", file.read())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
