"""Some consecutive rows of a dataset, ready for a space."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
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
    rejected: list[Rejected]
    file: str
    lines: Sequence[int]
    weights: NDArray[np.float64] | None = None  # as the `weight` column has them, if one is named
    ratings: Ratings = field(default_factory=dict)
    documents: list[Whole] = field(default_factory=list)  # of regions, and those that have none

    def __len__(self) -> int:
        return len(self.ids)

    def without(self, reasons: Mapping[int, str]) -> "Batch":
        """This batch, with the rows at these indices moved to `rejected`."""
        if not reasons:
            return self
        rejected = [*self.rejected, *starmap(self._rejected, reasons.items())]
        kept = self.take([at for at in range(len(self)) if at not in reasons])
        return replace(kept, rejected=sorted(rejected, key=lambda row: row.line))

    def take(self, kept: list[int]) -> "Batch":
        def rest(cells: Any) -> Any:
            if isinstance(cells, dict):
                return {key: rest(each) for key, each in cells.items()}
            return cells[kept] if isinstance(cells, np.ndarray) else [cells[at] for at in kept]

        positions = pa.array(kept, pa.int64())
        return replace(
            self,
            table=self.table.take(positions) if self.table.num_columns else self.table,
            ids=rest(self.ids),
            splits=rest(self.splits),
            samples=None if self.samples is None else rest(self.samples),
            names=rest(self.names),
            labels=rest(self.labels),
            lines=rest(self.lines),
            weights=None if self.weights is None else rest(self.weights),
            ratings=rest(self.ratings),
        )

    def _rejected(self, at: int, reason: str) -> Rejected:
        is_file = self.samples is not None and isinstance(self.samples[at], bytes)
        if is_file and repr(self.names[at]) not in reason:  # a line does not tell which is meant
            reason = f"{printable(self.names[at], 200)}: {reason}"
        (row,) = self.table.slice(at, 1).to_pylist() or [{}]
        content = printable(json.dumps(row, ensure_ascii=False, default=as_text))
        return Rejected(self.file, self.lines[at], reason, self.ids[at], content)
