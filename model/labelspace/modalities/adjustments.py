"""What the user states of a sample's columns: missing values, other codes and other units."""

from dataclasses import dataclass

from labelspace.config.reader_options import Conversion
from labelspace.formats.columns import by_column
from labelspace.modalities.decoding.cells import Cell, clean, level_of
from labelspace.modalities.sources import Part


@dataclass(frozen=True)
class Adjustment:
    """Of one column's cells. They are recoded before they are converted."""

    codes: dict[str, Cell]
    conversion: Conversion | None

    def __call__(self, cell: Cell) -> Cell:
        cell = self.codes.get(level_of(cell), cell)
        if self.conversion and isinstance(cell, float):
            return float(f"{cell * self.conversion.times + self.conversion.plus:.12g}")
        return cell


def adjustments(part: Part) -> dict[str, Adjustment]:
    """For each of the sample's columns that has any."""
    options, table = part.options, part.table
    stated = options.missing
    missing = by_column(
        dict.fromkeys(part.sample, stated) if isinstance(stated, list) else stated,
        table.schema,
        table.name,
    )
    recode = by_column(options.recode, table.schema, table.name)
    convert = by_column(options.convert, table.schema, table.name)
    found = {}
    for name in {*missing, *recode, *convert} & {*part.sample}:
        codes = recode.get(name, {}) | dict.fromkeys(missing.get(name, ()))
        cleaned = {level_of(clean(old)): clean(new) for old, new in codes.items()}
        found[name] = Adjustment(cleaned, convert.get(name))
    return found
