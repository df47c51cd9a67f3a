"""Samples that stand in more than one split or dataset."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from labelspace.data.dataset import Batch
from labelspace.modalities.fingerprints import document_print
from labelspace.space.manifest import Repeat


class RepeatFinder:
    """Keeps eight bytes a row. Regions count as their documents."""

    def __init__(self) -> None:
        self._prints: dict[str, bytearray] = defaultdict(bytearray)

    def add(self, dataset: str, batch: Batch) -> None:
        if batch.samples is not None:
            for split, sample in zip(batch.splits, batch.samples, strict=True):
                self._prints[f"{dataset}/{split}" if split else dataset] += document_print(sample)

    def repeats(self) -> list[Repeat]:
        parts = {name: np.unique(np.frombuffer(data, "u8")) for name, data in self._prints.items()}
        found = [
            Repeat(first=a, second=b, samples=len(np.intersect1d(parts[a], parts[b], True)))
            for a, b in combinations(parts, 2)
        ]
        return sorted((each for each in found if each.samples), key=lambda each: -each.samples)
