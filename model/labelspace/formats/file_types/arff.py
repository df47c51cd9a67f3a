"""Weka's ARFF files, dense or sparse. A broken row costs only itself."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import arff  # type: ignore[import-untyped, unused-ignore]

from labelspace.errors import InputError
from labelspace.formats.base import File, Format
from labelspace.formats.columns import as_text
from labelspace.formats.table import Rejected, Row, Table, printable, text_table
from labelspace.limits import current_limits

_START = re.compile(r"(?i)(?:\s|%[^\r\n]*+)*+@relation\s")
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


def _read(file: File) -> list[Table]:
    name, header = file.name, _header(file)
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
            for number, text in file.lines():
                if number > len(header):
                    line, weighted = _WEIGHT.subn("", _without_remark(text))
                    if weighted:
                        table.warn("its rows' weights are not used: every row counts once.")
                    yield _with_commas(line)

        rest = lines()
        while True:  # the library stops at a broken row, and is started again after it
            try:
                for row in _load(header, rest)["data"]:
                    yield number, list(map(as_text, row)), len(text) + 8 * len(row)
            except InputError:
                raise
            except _BROKEN as error:
                problem = f"the row does not fit the ARFF header ({_cause(error)})"
                yield Rejected(name, number, printable(problem, 300), content=printable(text))
            else:
                return

    columns = [column for column, _ in attributes]
    table = text_table(name, columns, rows, {"format": "arff", **file.detected})
    # The class is the last attribute by custom, unless several at the end are one label each.
    column, classes = attributes[-1]
    if isinstance(classes, list) and not (
        len(classes) == 2 and [kind for _, kind in attributes[-2:]] == [classes] * 2
    ):
        table.label_columns = [column]
    return [table]


def _without_remark(line: str) -> str:
    if "%" in line:
        line = _REMARK.sub(lambda found: found["quoted"] or "", line)
    return line.strip().strip("\x1a")


def _with_commas(line: str) -> str:
    """In a sparse row, a tab may also stand between a position and its value, so it stays."""
    if "\t" not in line or line.startswith("{"):
        return line
    return _TABS.sub(lambda found: found["quoted"] or ",", line)


def _header(file: File) -> list[str]:
    """Every line up to `@data`, in the form that the library takes."""
    lines, attributes, limits = [], 0, current_limits()
    for _, written in file.lines():
        line = re.sub(r"^(@\w+)\s+", r"\1 ", _without_remark(written))
        typed = _TYPED.fullmatch(line)
        lines.append(f"{typed[1]} string" if typed else line if line.startswith("@") else "")
        if line.lower().startswith("@data"):
            return lines
        if (attributes := attributes + line.startswith("@")) > limits.columns + 1:
            raise limits.exceeded("columns", f"{file.name} has too many attributes")
    raise InputError(f"{file.name} has no @data line, so it is no ARFF file. Name its `format`.")


def _load(header: list[str], rows: Iterator[str]) -> Any:
    return arff.load(chain(header, rows), return_type=arff.DENSE_GEN)


def _cause(error: Exception) -> str:
    """The library's own messages fail on a row that holds a per cent sign."""
    if isinstance(error, arff.ArffException):
        return _CAUSES.get(type(error), "a quote, a bracket or a line is out of place")
    return str(error)


FORMATS = [Format("arff", (".arff",), _read, lambda f: bool(_START.match(f.start_as_text)))]
