"""How each column becomes numbers. `Layout` is a stored format: only add to it."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from labelspace.arrays import Floats
from labelspace.formats.columns import as_text
from labelspace.modalities.decoding.cells import (
    MOST_LEVELS,
    Cell,
    as_moment,
    as_numbers,
    kind_of,
    level_of,
    words_of,
)

_LEAST_ROWS, _LEAST_SHARE = 3, 0.005  # a rarer category is too little to learn from
_MOST_WORDS, _TOPICS, _MOST_TEXTS = 500, 16, 5000


class Field(BaseModel):
    """One column. It gives its value, if it has one, and then a 0 or 1 for each of `levels`."""

    name: str
    kind: Literal["number", "category", "date", "text"]
    levels: list[str] = []  # categories; or words among numbers. "" is a missing cell
    missing: list[float] = []  # numbers that stand for a missing cell, such as -999
    knee: float | None = None  # from about which a skewed number counts by its logarithm
    centre: float = 0.0  # which a missing number is given
    spread: float = 1.0
    cycles: list[float] = []  # of a date, in days: the year, the week, the day
    words: dict[str, list[float]] = {}  # of a text: what each adds to its topics

    def encode(self, cells: Sequence[Cell]) -> tuple[Floats, dict[int, str]]:
        """(cells, numbers), and by index why a cell cannot be read."""
        if self.kind == "text":
            return self._topics(cells), {}
        if self.kind == "category":
            return self._ticks([level_of(cell) for cell in cells]), {}
        numbers = as_numbers(cells := self._present(cells), self.kind)
        words = [level_of(c) if np.isnan(n) else None for c, n in zip(cells, numbers, strict=True)]
        wanted = "a number" if self.kind == "number" else "a date such as 2024-12-31"
        problems = {
            at: f"column {self.name!r} holds {cells[at]!r:.40}, which is not {wanted}. "
            "Correct it, or leave it empty"
            for at, word in enumerate(words)
            if word and word not in self.levels
        }
        value = ((_unskewed(numbers, self.knee) - self.centre) / self.spread).clip(-1e6, 1e6)
        angles = 2 * np.pi * numbers[:, None] / np.array(self.cycles)
        found = np.column_stack([value, np.sin(angles), np.cos(angles), self._ticks(words)])
        return np.nan_to_num(found), problems

    def typed(self, cells: Sequence[Cell]) -> pa.Array:
        """A word among numbers or dates is missing."""
        if self.kind == "number":
            return pa.array(as_numbers(self._present(cells)), from_pandas=True)
        if self.kind == "date":
            return pa.array(map(as_moment, cells), pa.timestamp("ms"))
        return pa.array([None if cell is None else as_text(cell) for cell in cells], pa.string())

    def _present(self, cells: Sequence[Cell]) -> Sequence[Cell]:
        return [None if cell in self.missing else cell for cell in cells] if self.missing else cells

    def _ticks(self, levels: Sequence[str | None]) -> Floats:
        """A category that the fit did not see has none."""
        places = {level: at for at, level in enumerate(self.levels)}
        found = np.array([places.get(level, -1) if level is not None else -1 for level in levels])
        return np.asarray(np.equal.outer(found, np.arange(len(places))), float)

    def _topics(self, cells: Sequence[Cell]) -> Floats:
        found = np.zeros((len(cells), len(next(iter(self.words.values())))))
        for at, cell in enumerate(cells):
            if known := [self.words[word] for word in sorted(words_of(cell)) if word in self.words]:
                found[at] = np.sum(known, axis=0) / np.sqrt(len(known))
        return found


class Layout(BaseModel):
    fields: list[Field]
    unused: dict[str, str] = {}  # by column, why


def choose_field(name: str, cells: Sequence[Cell]) -> Field | None:
    """None where the cells are all alike, or no two of them are."""
    filled = [cell for cell in cells if cell is not None]
    counts = Counter(map(level_of, cells))
    if len(counts) < 2:
        return None
    if (kind := kind_of(filled)) == "text":
        words = _word_topics(filled)
        return Field(name=name, kind=kind, words=words) if words else None
    if kind == "category":
        least = max(_LEAST_ROWS, _LEAST_SHARE * len(cells))
        levels = sorted(level for level, n in _commonest(counts, MOST_LEVELS) if n >= least)
        return Field(name=name, kind=kind, levels=levels) if any(levels) else None
    numbers = as_numbers(cells, kind)
    others = Counter(level_of(c) for c, n in zip(cells, numbers, strict=True) if np.isnan(n))
    numbers = numbers[~np.isnan(numbers)]
    knee = _knee(numbers) if kind == "number" else None
    value = _unskewed(numbers, knee)
    return Field(
        name=name,
        kind=kind,
        levels=sorted(level for level, _ in _commonest(others, MOST_LEVELS)),
        knee=knee,
        centre=float(np.median(value)),
        spread=float(value.std()) or 1.0,
        cycles=_cycles(numbers) if kind == "date" else [],
    )


def _commonest(counts: Counter[str], most: int) -> list[tuple[str, int]]:
    """Whatever the order of the rows."""
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:most]


def _unskewed(numbers: Floats, knee: float | None) -> Floats:
    return numbers if knee is None else np.arcsinh(numbers / knee)


def _knee(numbers: Floats) -> float | None:
    """The one that leaves the least skew."""

    def skew(knee: float | None) -> float:
        value = _unskewed(numbers, knee)
        return abs(float(np.mean(((value - value.mean()) / (value.std() + 1e-300)) ** 3)))

    if len(np.unique(numbers)) <= 2:
        return None
    usual = float(np.median(np.abs(numbers[numbers != 0])))
    return min([None, usual, usual / 10], key=skew)


def _cycles(days: Floats) -> list[float]:
    """Those that the dates go round at least twice, and do not all stand at one place in."""
    return [
        length
        for length in (365.25, 7.0, 1.0)
        if np.ptp(days) >= 2 * length and np.abs(np.exp(2j * np.pi * days / length).mean()) < 0.99
    ]


def _word_topics(texts: Sequence[Cell]) -> dict[str, list[float]]:
    """Latent semantic analysis of the commonest words."""
    bags = [words_of(text) for text in texts[:: -(-len(texts) // _MOST_TEXTS)]]
    counts = _commonest(Counter(word for bag in bags for word in bag), _MOST_WORDS)
    words = [word for word, count in counts if _LEAST_ROWS <= count < len(bags)]
    if not words:
        return {}
    held = np.array([[word in bag for word in words] for bag in bags], float)
    rarity = -np.log(held.mean(axis=0))
    weighted = held * rarity / np.sqrt(np.maximum(held.sum(axis=1, keepdims=True), 1))
    weighted -= weighted.mean(axis=0)
    strengths, topics = np.linalg.eigh(weighted.T @ weighted / len(bags))
    kept = np.flatnonzero(strengths > 1e-6 * strengths[-1])[::-1][:_TOPICS]
    weights = rarity[:, None] * topics[:, kept] / np.sqrt(strengths[kept].sum())
    return dict(zip(words, weights.round(5).tolist(), strict=True))
