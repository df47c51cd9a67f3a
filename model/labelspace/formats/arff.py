"""Weka's ARFF files, dense or sparse. A broken row costs only itself."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import arff  # type: ignore[import-untyped, unused-ignore]

from labelspace.config.text_files import UNDECODED, detect_encoding, read_lines
from labelspace.errors import InputError
from labelspace.formats.columns import as_text
from labelspace.formats.table import (
    Rejected,
    Row,
    Table,
    in_chunks,
    printable,
    text_schema,
    text_table,
)
from labelspace.limits import current_limits

_START = re.compile(rb"(?i)(?:\s|%[^\r\n]*+)*+@relation\s")
# The library knows no dates, and cuts the fraction off an "integer", so all are read as written.
_TYPED = re.compile(
    r"""(?i)(@attribute (?:'[^']*'|"[^"]*"|\S+))\s+(?:numeric|real|integer|string|date)\b.*"""
)
# Weka also takes remarks at a line's end, tabs between values, and a weight after them.
_QUOTED = r"""(?<![^\s,{])(?P<quoted>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_REMARK = re.compile(rf"{_QUOTED}|(?<!\S)%.*")
_TABS = re.compile(rf"{_QUOTED}|(?<![\s,])(?P<tabs> *+\t\s*+)(?!,)")
_WEIGHT = re.compile(r",\s*\{\s*[\d.]+\s*\}$")
_BROKEN = (arff.ArffException, ValueError, IndexError, csv.Error)
_CAUSES = {
    arff.BadDataFormat: "it has too many or too few values",
    arff.BadNominalValue: "one of its values is not declared there",
    arff.BadAttributeName: "two attributes share a name",
    arff.BadAttributeType: "an attribute is relational, or of an unknown type",
}


def is_arff(start: bytes, suffix: str) -> bool:
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return suffix == ".arff" or _START.match(text) is not None


def read_arff(path: Path, name: str, encoding: str | None) -> Table:
    used = encoding or detect_encoding(path)
    header = _header(path, name, used)
    try:
        attributes = _load(header, iter(()))["attributes"]
    except _BROKEN as error:
        raise InputError(
            f"{name} has no ARFF header that can be read ({_cause(error)}). "
            "Mend it, or save the rows as CSV."
        ) from None

    def rows() -> Iterator[Row | Rejected]:
        number, text = 0, ""

        def lines() -> Iterator[str]:
            nonlocal number, text
            for number, text in enumerate(read_lines(path, used), 1):
                if number > len(header):
                    line, weighted = _WEIGHT.subn("", _without_remark(text))
                    if weighted:
                        table.warn("its rows' weights are not used: every row counts once.")
                    yield _with_commas(line)

        rest = lines()
        while True:  # the library stops at a broken row, and is started again after it
            try:
                for row in _load(header, rest)["data"]:
                    if UNDECODED.search(text):
                        raise ValueError("it has bytes that are not in the file's `encoding`")
                    yield number, list(map(as_text, row)), len(text) + 8 * len(row)
            except InputError:
                raise
            except _BROKEN as error:
                problem = f"the row does not fit the ARFF header ({_cause(error)})"
                yield Rejected(name, number, printable(problem, 300), content=printable(text))
            else:
                return

    schema = text_schema([column for column, _ in attributes])
    build = partial(text_table, schema=schema)
    detected = {"format": "arff", "encoding": used}
    table = Table(name, schema, lambda size: in_chunks(rows(), size, build), detected)
    table.resolved.encoding = used
    # The class is the last attribute by custom, unless several at the end are one label each.
    column, classes = attributes[-1]
    if isinstance(classes, list) and not (
        len(classes) == 2 and [kind for _, kind in attributes[-2:]] == [classes] * 2
    ):
        table.label_columns = [column]
    return table


def _without_remark(line: str) -> str:
    if "%" in line:
        line = _REMARK.sub(lambda found: found["quoted"] or "", line)
    return line.strip().strip("\x1a")


def _with_commas(line: str) -> str:
    """In a sparse row, a tab may also stand between a position and its value, so it stays."""
    if "\t" not in line or line.startswith("{"):
        return line
    return _TABS.sub(lambda found: found["quoted"] or ",", line)


def _header(path: Path, name: str, encoding: str) -> list[str]:
    """Every line up to `@data`, in the form that the library takes."""
    lines, attributes, limits = [], 0, current_limits()
    for written in read_lines(path, encoding):
        line = re.sub(r"^(@\w+)\s+", r"\1 ", _without_remark(UNDECODED.sub("\ufffd", written)))
        typed = _TYPED.fullmatch(line)
        lines.append(f"{typed[1]} string" if typed else line if line.startswith("@") else "")
        if line.lower().startswith("@data"):
            return lines
        if (attributes := attributes + line.startswith("@")) > limits.columns + 1:
            raise limits.exceeded("columns", f"{name} has too many attributes")
    raise InputError(f"{name} has no @data line, so it is no ARFF file. Name its `format`.")


def _load(header: list[str], rows: Iterator[str]) -> Any:
    return arff.load(chain(header, rows), return_type=arff.DENSE_GEN)


def _cause(error: Exception) -> str:
    """The library's own messages fail on a row that holds a per cent sign."""
    if isinstance(error, arff.ArffException):
        return _CAUSES.get(type(error), "a quote, a bracket or a line is out of place")
    return str(error)
