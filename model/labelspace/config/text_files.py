"""Files of text, in the encoding that was stated, or else in UTF-8."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from labelspace.errors import InputError
from labelspace.limits import current_limits

NAME_ENCODING = (
    "Name its `encoding`, such as cp1252 (Western Windows), cp1250 (Central European) or utf-16 "
    "(Excel's Unicode text), or save it as UTF-8."
)


@contextmanager
def open_text(path: Path, encoding: str | None, name: str, remedy: str) -> Iterator[TextIO]:
    """With lines that end at CR, LF or CRLF, and nowhere else."""
    codec = "utf-8-sig" if codecs.lookup(encoding or "utf-8").name == "utf-8" else encoding
    try:
        with path.open(encoding=codec, newline="") as file:
            yield file
    except UnicodeError:
        line = _undecodable_line(path, codec)
        raise InputError(f"{name}, line {line} is not {encoding or 'UTF-8'}. {remedy}") from None


def _undecodable_line(path: Path, codec: str | None) -> int:
    """The error itself knows only a place in the block that was being read."""
    marked, skipped = (path.open(encoding=codec, errors=each) for each in ("replace", "ignore"))
    line, most = 1, current_limits().row_length
    with marked, skipped, suppress(UnicodeError):
        while (text := marked.readline(most)) and text == skipped.readline(most):
            line += 1
    return line


def read_bytes(path: Path) -> bytes:
    """The whole of a small file."""
    limits = current_limits()
    try:
        if (size := path.stat().st_size) > limits.body_bytes:
            raise limits.exceeded("body_bytes", f"{path.name} has {size:,} bytes")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_text(path: Path) -> str:
    """The whole of a small file in UTF-8."""
    try:
        return (content := read_bytes(path)).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path.name}, line {line} is not UTF-8. Save it as UTF-8.") from None
