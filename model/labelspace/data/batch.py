"""Some consecutive rows of a dataset, ready for a space."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from labelspace.data.rating_columns import Ratings
from labelspace.formats.columns import as_text
from labelspace.formats.table import Rejected, printable
from labelspace.modalities.fingerprints import Whole


@dataclass(frozen=True)
class Batch:
    """Every field but `rejected`, `file` and `documents` has one entry for each accepted row."""

    table: pa.Table  # the user's columns, untouched
    ids: list[str]
    splits: list[str | None]  # train, dev, test, or None where the data does not say
    samples: Any  # texts, image bytes, pixels or float32 (n, width); None for labels alone
    names: list[str]  # how to show each sample: its text, its path or its id
    # By attribute. () is unlabelled; where there are votes, a label stands once for each vote.
    labels: dict[str, list[tuple[str, ...]]]
    rejected: list[Rejected] = field(default_factory=list)
    file: str = ""
    lines: Sequence[int] = ()
    weights: NDArray[np.float64] | None = None  # as the `weight` column has them, if one is named
    ratings: Ratings = field(default_factory=dict)
    documents: list[Whole] = field(default_factory=list)  # of regions, and those that have none

    def __len__(self) -> int:
        return len(self.ids)

    def without(self, reasons: Mapping[int, str]) -> "Batch":
        """This batch, with the rows at these indices moved to `rejected`."""
        if not reasons:
            return self
        lines = self.lines or range(1, len(self) + 1)
        rejected = [
            Rejected(self.file, lines[at], self._about(at, reason), self.ids[at], self._content(at))
            for at, reason in reasons.items()
        ]
        return replace(
            self.take([at for at in range(len(self)) if at not in reasons]),
            rejected=sorted([*self.rejected, *rejected], key=lambda row: row.line),
        )

    def take(self, kept: list[int]) -> "Batch":
        def rest(cells: Any) -> Any:
            return cells[kept] if isinstance(cells, np.ndarray) else [cells[at] for at in kept]

        return Batch(
            self.table.take(pa.array(kept, pa.int64())) if self.table.num_columns else self.table,
            rest(self.ids),
            rest(self.splits),
            None if self.samples is None else rest(self.samples),
            rest(self.names),
            {attribute: rest(cells) for attribute, cells in self.labels.items()},
            self.rejected,
            self.file,
            rest(self.lines or range(1, len(self) + 1)),
            None if self.weights is None else rest(self.weights),
            {
                a: {name: rest(own) for name, own in each.items()}
                for a, each in self.ratings.items()
            },
            self.documents,
        )

    def _about(self, at: int, reason: str) -> str:
        """A line number alone does not tell which image file is meant."""
        if self.samples is None or not isinstance(self.samples[at], bytes):
            return reason
        name = self.names[at]
        return reason if repr(name) in reason else f"{printable(name, 200)}: {reason}"

    def _content(self, at: int) -> str:
        (row,) = self.table.slice(at, 1).to_pylist() or [{}]
        return printable(json.dumps(row, ensure_ascii=False, default=as_text))
