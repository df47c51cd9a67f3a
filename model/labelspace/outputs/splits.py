"""Splits for the rows that have none, and the rows that leak into a test split."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from labelspace.data.inspect.duplicates import fingerprint
from labelspace.space.rows.merging import Member
from labelspace.space.rows.relabelling import Relabelled

SPLITS = ("train", "dev", "test")


class Splits:
    """Reads the datasets once. A sample that recurs is always given one and the same split."""

    def __init__(
        self, members: Sequence[Member], shares: Sequence[float] | None, *, drop_leaks: bool
    ) -> None:
        self._makes, self._drops = shares is not None, drop_leaks
        self._split: dict[bytes, int] = {}  # the latest that a sample stands in
        strata: dict[object, set[bytes]] = defaultdict(set)
        for member in members:
            for batch in (each for each in member.dataset.batches() if each.samples is not None):
                rows = zip(batch.samples, batch.splits, *batch.labels.values(), strict=True)
                for sample, split, *labels in rows:
                    mark = fingerprint(sample)
                    if split:
                        self._split[mark] = max(self._split.get(mark, 0), SPLITS.index(split))
                    elif shares:
                        strata[member.name, *(own[:1] for own in labels)].add(mark)
        if shares:
            self._deal(list(strata.values()), np.array(shares) / sum(shares))

    def _deal(self, strata: list[set[bytes]], shares: NDArray[np.float64]) -> None:
        """Each sample goes to the split that is owed most. What is owed at the end of one label
        is carried to the next, so that the shares hold even where every label is rare."""
        owed = np.zeros(len(SPLITS))
        for stratum in strata:
            for mark in sorted(stratum - self._split.keys()):  # hashes: their order is no one's
                owed += shares
                self._split[mark] = chosen = int(owed.argmax())
                owed[chosen] -= 1

    def __call__(self, chunk: Relabelled) -> Relabelled:
        batch = chunk.batch
        found = [SPLITS[self._split.get(fingerprint(sample), 0)] for sample in batch.samples]
        if self._makes:
            splits = [own or made for own, made in zip(batch.splits, found, strict=True)]
            batch = replace(batch, splits=list(splits))
        leaks = {
            at: "its sample is also in a test split"
            for at, split in enumerate(batch.splits)
            if self._drops and found[at] == "test" and split != "test"
        }
        added = chunk.added.filter(pa.array([at not in leaks for at in range(len(batch))], "bool"))
        dropped = chunk.dropped + len(leaks)
        return replace(chunk, batch=batch.without(leaks), added=added, dropped=dropped)
