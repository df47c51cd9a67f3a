"""What a sheet's stream of values does not show: merged cells, and formulas with no result."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class SheetLayout:
    """Rows and columns count from 1."""

    merged: dict[int, dict[int, int]] = field(default_factory=dict)  # first row, column: last row
    uncalculated: dict[int, list[int]] = field(default_factory=dict)  # row: columns


def scan_sheet(sheet: Any) -> SheetLayout:
    """One pass over the XML of a read-only sheet, for which openpyxl reports neither."""
    from openpyxl.utils import coordinate_to_tuple, range_boundaries
    from openpyxl.xml.functions import iterparse

    layout, row = SheetLayout(), 0
    with sheet._get_source() as source:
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
    value = cell.findtext("{*}v")
    return (
        bool(value)
        or (value is not None and cell.get("t") == "str")
        or cell.get("t") == "inlineStr"
    )
