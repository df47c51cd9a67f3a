"""Takes each row's cells out of a table, in one form however the file wrote them."""

from collections.abc import Iterator

from labelspace.errors import InputError
from labelspace.formats.columns import as_text, texts, values
from labelspace.formats.numbers import table_decimal_mark
from labelspace.formats.table import Chunk, Table
from labelspace.modalities.adjustments import adjustments
from labelspace.modalities.column_guessing import filled_cells, mostly
from labelspace.modalities.decoding.cells import YEAR_LAST, Cell, clean
from labelspace.modalities.detection import column_kind
from labelspace.modalities.readers import Reader, Samples
from labelspace.modalities.sources import Part


class CleanRow(dict[str, Cell]):
    """One whose cells need no more cleaning."""


class RowReader(Reader):
    def __init__(self, part: Part) -> None:
        table, self._columns = part.table, part.sample
        self._names = [part.renamed.get(name, name) for name in part.sample]
        numbers = [name for name in part.sample if column_kind(table, name) is None]
        self.decimal: str = part.decimal or table_decimal_mark(table, numbers)
        if self.decimal == ",":
            table.detected["decimal"] = "comma"
        self._day_first, self._adjustments = _day_first(part), adjustments(part)

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        columns = [self._cleaned(name, values(chunk.table, name)) for name in self._columns]
        rows = [CleanRow(zip(self._names, row, strict=True)) for row in zip(*columns, strict=True)]
        yield Samples(rows, list(map(_shown, rows)))

    def _cleaned(self, name: str, cells: list[object]) -> list[Cell]:
        cells = [as_text(cell) if isinstance(cell, list | dict) else cell for cell in cells]
        day_first = self._day_first.get(name)
        known = {cell: clean(cell, self.decimal, day_first=day_first) for cell in set(cells)}
        if adjust := self._adjustments.get(name):
            known = {cell: adjust(cleaned) for cell, cleaned in known.items()}
        return [known[cell] for cell in cells]


def _shown(row: CleanRow) -> str:
    return ", ".join(f"{name}: {as_text(cell)}" for name, cell in row.items() if cell is not None)


def _day_first(part: Part) -> dict[str, bool]:
    """For each column of dates such as 03/04/2020, whether that one is in April: as the column's
    own dates show, else as was stated, else as the table's other dates show."""
    table = part.table
    shown = {
        name: _order_shown(table, name)
        for name in part.sample
        if mostly([bool(YEAR_LAST.fullmatch(cell.strip())) for cell in filled_cells(table, name)])
    }
    orders = {order for order in shown.values() if isinstance(order, bool)}
    usual = orders.pop() if part.day_first is None and len(orders) == 1 else part.day_first
    for name, doubtful in shown.items():
        if isinstance(doubtful, str) and doubtful and usual is None:
            raise InputError(
                f"{table.name}, column {name!r}: {doubtful!r} may have the day or the month "
                "first. Set `day_first` to true or false."
            )
    return {name: each if isinstance(each, bool) else bool(usual) for name, each in shown.items()}


def _order_shown(table: Table, column: str) -> bool | str:
    """Whether the day is first; or, if no date shows it, one for which that matters."""
    doubtful = ""
    for chunk in table.chunks(4096):
        for found in filter(
            None, map(YEAR_LAST.fullmatch, map(str.strip, texts(chunk.table, column)))
        ):
            first, second = int(found[1]), int(found[3])
            if found[2] == "." or max(first, second) > 12:
                return second <= 12
            doubtful = doubtful or found[0] * (first != second)
    return doubtful
