"""A table's columns of ratings, as numbers."""

from collections.abc import Mapping

import numpy as np

from labelspace.arrays import Floats
from labelspace.config.reader_options import ReaderOptions
from labelspace.config.spelling import fold
from labelspace.formats.columns import texts
from labelspace.formats.error_cells import is_error_cell
from labelspace.formats.numbers import read_numbers, table_decimal_mark
from labelspace.formats.table import Chunk, Table
from labelspace.modalities.decoding.cells import clean

Ratings = dict[str, dict[str, Floats]]  # by attribute and name: (rows, raters), NaN for none


def raters_mean(values: Floats) -> Floats:
    return np.asarray(np.ma.masked_invalid(values).mean(axis=1).filled(np.nan))


class RatingColumns:
    def __init__(
        self, table: Table, columns: Mapping[str, Mapping[str, list[str]]], options: ReaderOptions
    ) -> None:
        self.columns, self._scales = columns, options.scales
        self.every = [c for named in columns.values() for own in named.values() for c in own]
        self._unrated = set(map(fold, options.unlabelled or ()))
        self._decimal = options.decimal or table_decimal_mark(table, self.every)

    def read(self, chunk: Chunk, attribute: str, name: str, problems: dict[int, str]) -> Floats:
        """(rows, raters). An empty cell is no rating. Any other that is no number rejects its row,
        as does one outside a declared scale."""
        low, high = self._scales.get(name, (-np.inf, np.inf))
        raters = [np.full(len(chunk.lines), np.nan)]
        for column in self.columns.get(attribute, {}).get(name, ()):
            numbers = read_numbers(chunk.table, column, self._decimal)
            cells = texts(chunk.table, column)
            unrated = np.array([fold(cell) in self._unrated for cell in cells], bool)
            sound = np.isfinite(numbers) & (low <= numbers) & (numbers <= high) & ~unrated
            for at in np.flatnonzero(~sound & ~unrated).tolist():
                what = f"the rating {name!r} is {cells[at]!r:.40}"
                if np.isfinite(numbers[at]):
                    problems[at] = f"{what}, outside its scale of {low:g} to {high:g}"
                elif clean(cells[at]) is not None and not is_error_cell(cells[at]):
                    problems[at] = (
                        f"{what}, which is no number. List it as `unlabelled` to keep the row"
                    )
            raters.append(np.where(sound, numbers, np.nan))
        return np.column_stack(raters[1:] or raters)
