"""Numbers such as -999 or 99 that stand in a column for "no answer"."""

import re

import numpy as np

from labelspace.arrays import Floats
from labelspace.formats.columns import as_text

_CODE = re.compile(r"9+[5-9]?|8+|7+|66+|99+\.9+")
_SCALE_END = 12  # the highest point of an ordinary scale of answers
_FAR = 8  # times the range of the other values. An ordinary long tail reaches about 5


def sentinels(numbers: Floats) -> list[float]:
    """The usual codes among `numbers` that lie far outside all the rest."""
    values, counts = np.unique(numbers, return_counts=True)
    low, high = 0, len(values)  # the rest are values[low:high]
    while low < high and values[low] < 0 and _is_code(values[low]):
        low += 1
    while low < high and values[high - 1] > 0 and _is_code(values[high - 1]):
        high -= 1
    while high < len(values) and not _is_above(values[high], values[low:high], counts[high:].sum()):
        high += 1
    while low and not _is_below(values[:low], values[low:high]):
        low -= 1
    return [*values[:low].tolist(), *values[high:].tolist()]


def _is_code(value: float) -> bool:
    return (-10 < value < 0 and value % 1 == 0) or bool(_CODE.fullmatch(as_text(abs(float(value)))))


def _is_above(code: float, rest: Floats, rows: int) -> bool:
    if len(rest) < 2:
        return False
    if (rest % 1 == 0).all() and rest[0] >= 0 and rest[-1] <= _SCALE_END:
        return bool(code - rest[-1] >= 3 and (code > _SCALE_END or rows >= 3))
    # Where values are all of one size, as ages are, a ratio says more than a difference.
    by_ratio = rest[0] > 0 and code / rest[-1] > max(3, rest[-1] / rest[0])
    return bool(code > _SCALE_END and (by_ratio or code - rest[-1] > _FAR * np.ptp(rest)))


def _is_below(codes: Floats, rest: Floats) -> bool:
    if len(rest) < 2:
        return False
    if rest[0] < 0:
        return bool(codes[-1] < -_SCALE_END and rest[0] - codes[-1] > 2 * np.ptp(rest))
    # A scale from -3 to 3 has no gap, and one of -2, -1, 1 and 2 is the same on both sides.
    mirrored = -codes[0] == rest[-1]
    return bool(np.diff([*codes, rest[0]]).max() > 1 and not mirrored)
