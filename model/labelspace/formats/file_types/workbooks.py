"""Excel workbooks. Each cell is read as the text that a person sees in it."""

import datetime
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from labelspace.errors import InputError, suggest
from labelspace.extras import require
from labelspace.formats.archives import zip_members
from labelspace.formats.base import File, Format
from labelspace.formats.columns import as_text, column_keys, is_split, match_column, split_name
from labelspace.formats.error_cells import UNCALCULATED, UNCALCULATED_ADVICE
from labelspace.formats.grid import Grid
from labelspace.formats.table import Rejected, Row, Table, without_halves

_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # how Excel writes a control character


@dataclass
class SheetLayout:
    """What a sheet's stream of values does not show. Rows and columns count from 1."""

    merged: dict[int, dict[int, int]] = field(default_factory=dict)  # first row, column: last row
    uncalculated: dict[int, list[int]] = field(default_factory=dict)  # row: formulas with no result


@contextmanager
def _workbook(file: File) -> Iterator[Any]:
    require("formats", f"Reading {file.name}", "openpyxl", "defusedxml")
    from openpyxl import load_workbook  # slow to import

    try:
        with file.path.open("rb") as opened:  # given a path, openpyxl would judge by its ending
            with warnings.catch_warnings(action="ignore"):  # about styles that it does not keep
                book = load_workbook(opened, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                yield book
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"{file.name} is damaged ({error}). Save it again, or as CSV.") from None


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return without_halves(_ESCAPED.sub(lambda found: chr(int(found[1], 16)), value))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return as_text(value)


def _rows(file: File, title: str, layout: SheetLayout) -> Iterator[Row | Rejected]:
    """A cell that is merged downwards counts in each row that has anything else in it."""
    merged: dict[int, tuple[int, str]] = {}  # by column: the last row, and the text
    with _workbook(file) as book:
        sheet = book[title]
        sheet.reset_dimensions()  # some programs state them wrongly
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [_shown(cell) for cell in row]
            for column in layout.uncalculated.get(number, ()):
                _put(cells, column, UNCALCULATED)
            if not any(map(str.strip, cells)):
                continue
            merged = {column: run for column, run in merged.items() if run[0] >= number}
            for column, last in layout.merged.get(number, {}).items():
                merged[column] = last, "".join(cells[column - 1 : column])
            for column, (_, text) in merged.items():
                _put(cells, column, text)
            while cells and not cells[-1]:
                cells.pop()
            yield number, cells, sum(map(len, cells)) + 8 * len(cells)


def _put(cells: list[str], column: int, text: str) -> None:
    cells += [""] * (column - len(cells))
    cells[column - 1] = text


def sheet_grid(file: File, title: str, layout: SheetLayout, name: str) -> Grid:
    rows = partial(_rows, file, title, layout)
    return Grid(name, rows, file.options, {"format": "xlsx", "sheet": title})


def sheet_layout(file: File, title: str) -> SheetLayout:
    """One pass over the sheet's XML, since openpyxl reports none of it for a read-only sheet."""
    from openpyxl.utils import coordinate_to_tuple, range_boundaries
    from openpyxl.xml.functions import iterparse

    layout, row = SheetLayout(), 0
    with _workbook(file) as book, book[title]._get_source() as source:
        for _, element in iterparse(source):
            if element.tag.endswith("}mergeCell"):
                column, first, _, last = range_boundaries(element.get("ref"))
                if first and last > first:
                    layout.merged.setdefault(first, {})[column] = last
            elif element.tag.endswith("}row"):
                row, column = int(float(element.get("r", row + 1))), 0
                for cell in element:
                    column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
                    if cell.find("{*}f") is not None and not _has_result(cell):
                        layout.uncalculated.setdefault(row, []).append(column)
                element.clear()
    return layout


def _has_result(cell: Any) -> bool:
    """An empty value is a result only if it is marked as text."""
    value, kind = cell.findtext("{*}v"), cell.get("t")
    return bool(value) or (value is not None and kind == "str") or kind == "inlineStr"


def _sheet(file: File, title: str, name: str) -> Table:
    layout = sheet_layout(file, title)
    table = replace(sheet_grid(file, title, layout, name).table(), has_formulas=True)
    if count := sum(map(len, layout.uncalculated.values())):
        table.warn(
            f"{count:,} of its formulas have no stored value, and are read as {UNCALCULATED}. "
            f"{UNCALCULATED_ADVICE}."
        )
    return table


def read_workbook(file: File, sheet: Callable[[File, str, str], Table] = _sheet) -> list[Table]:
    """The stated sheet; else the only one that fits, or one for each split."""
    name, options = file.name, file.options
    with _workbook(file) as book:
        titles = [each.title for each in book.worksheets]
        visible = [each.title for each in book.worksheets if each.sheet_state == "visible"]

    def table(title: str) -> Table:
        return sheet(file, title, f"{name}, sheet {title}" if len(titles) > 1 else name)

    if options.sheet:
        if (title := match_column(options.sheet, titles)) is None:
            raise InputError(
                f"{name} has no sheet {options.sheet!r}. {suggest(options.sheet, titles)}"
            )
        return [table(title)]
    used = [title for title in visible if next(_rows(file, title, SheetLayout()), None)]
    if len(splits := [title for title in used if is_split(title)]) > 1:
        tables = [replace(table(title), split=split_name(title)) for title in splits]
    elif len(used) > 1:
        wanted = column_keys(options.named_columns())
        tables = [
            each
            for each in map(table, used)
            if each.head.lines and wanted <= column_keys(each.schema.names)
            if len(each.schema) > 1 or wanted
        ]
        if len(tables) != 1:
            raise InputError(f"{name} has the sheets {used}. Name one with `sheet`.")
    else:
        tables = [table((used or titles)[0])]
    if others := [t for t in used if t not in {each.detected["sheet"] for each in tables}]:
        tables[0].warn(f"the sheets {others} were not read. Choose another with `sheet`.")
    return tables


def _recognises(file: File) -> bool:
    return "xl/workbook.xml" in zip_members(file)


FORMATS = [Format("xlsx", (".xlsx",), read_workbook, _recognises)]
