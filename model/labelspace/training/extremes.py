"""Cells that lie so far from the rest of their column that they are probably mistakes."""

import numpy as np

from labelspace.arrays import in_parts
from labelspace.errors import InputError
from labelspace.regression.kernel import usual_range
from labelspace.training.training_set import Material

_SUSPECT, _RUINOUS = 100.0, 1e6  # widths of the usual range
_SURVEYED, _MOST_NAMED = 20_000, 3


def extreme_cells(material: Material, columns: list[str], *, fatal: bool) -> list[str]:
    """A warning for the worst cell of a column. With `fatal`, one that would ruin a network's fit
    is refused."""
    values = material.values
    low, high = usual_range(values[:: -(-len(values) // _SURVEYED)].astype(float))
    parts = (values[part] for part in in_parts(len(values)))
    beyond = np.max([np.maximum(e.max(axis=0) - high, low - e.min(axis=0)) for e in parts], axis=0)
    ratios, warnings = np.divide(beyond, high - low, np.zeros_like(low), where=high > low), []
    for column in np.argsort(-ratios)[: min(_MOST_NAMED, (ratios > _SUSPECT).sum())]:
        row = int(np.abs(values[:, column] - (low[column] + high[column]) / 2).argmax())
        where = f"column {columns[column]!r}" if columns else f"number {column + 1}"
        text = (
            f"{material.rows.datasets[row]}: in the row with id {material.rows.ids[row]}, "
            f"{where} holds {values[row, column]:.3g}, where nearly all lie from "
            f"{low[column]:.3g} to {high[column]:.3g}. If it is a mistake or stands for a "
            "missing value, correct it or remove the row."
        )
        if fatal and ratios[column] > _RUINOUS:
            raise InputError(text)
        warnings.append(text)
    return warnings
