"""Rows of one dataset that share a sample or an id. They are reported, never dropped."""

from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from labelspace.data.batch import Batch
from labelspace.modalities.fingerprints import fingerprint

_EXAMPLES = 3  # of each kind


class Duplicates(BaseModel):
    repeated: int = 0  # rows whose sample stands in an earlier row
    across_splits: int = 0  # samples in more than one split
    conflicting: int = 0  # samples whose rows disagree on a label
    repeated_ids: int = 0  # rows whose id stands in an earlier row of the same split
    examples: list[str] = []


class DuplicateFinder:
    """Keeps a few hashes for each row, and not the rows."""

    def __init__(self) -> None:
        self._samples = bytearray()
        self._splits, self._ids = array("q"), array("q")
        self._labels: dict[str, array[int]] = {}

    def add(self, batch: Batch) -> None:
        self._ids.extend(hash(key) for key in zip(batch.splits, batch.ids, strict=True) if key[1])
        if batch.samples is None:
            return
        self._samples += b"".join(map(fingerprint, batch.samples))
        self._splits.extend(hash(split) if split else 0 for split in batch.splits)
        for attribute, rows in batch.labels.items():
            hashes = (hash(frozenset(labels)) if labels else 0 for labels in rows)
            self._labels.setdefault(attribute, array("q")).extend(hashes)

    def result(self, again: Iterable[Batch]) -> Duplicates:
        """`again` is a second pass, read only as far as examples are missing."""
        samples = np.frombuffer(self._samples, np.int64)
        distinct, counts = np.unique(samples, return_counts=True)
        leaking = _with_several(samples, self._splits)
        conflicting = set().union(*(_with_several(samples, h) for h in self._labels.values()))
        shown = [
            *sorted(leaking)[:_EXAMPLES],
            *sorted(conflicting - leaking)[:_EXAMPLES],
            *sorted(set(distinct[counts > 1].tolist()) - leaking - conflicting)[:_EXAMPLES],
        ]
        return Duplicates(
            repeated=len(samples) - len(distinct),
            across_splits=len(leaking),
            conflicting=len(conflicting),
            repeated_ids=len(self._ids) - len(np.unique(np.frombuffer(self._ids, np.int64))),
            examples=_examples(shown, again) if shown else [],
        )


def _with_several(samples: NDArray[np.int64], hashes: "array[int]") -> set[int]:
    """The samples that have more than one of these values, 0 being none."""
    values = np.frombuffer(hashes, np.int64)
    samples, values = samples[values != 0], values[values != 0]
    order = np.argsort(samples)
    samples, values = samples[order], values[order]
    return set(samples[1:][(samples[1:] == samples[:-1]) & (values[1:] != values[:-1])].tolist())


def _examples(shown: list[int], batches: Iterable[Batch]) -> list[str]:
    names: dict[bytes, str] = {}
    places: dict[bytes, dict[str, str]] = {np.int64(key).tobytes(): {} for key in shown}
    for batch in batches:
        for at, key in enumerate(map(fingerprint, batch.samples)):
            if key in places and len(places[key]) < 4:
                names.setdefault(key, batch.names[at])
                labels = [label for rows in batch.labels.values() for label in rows[at]]
                about = ", ".join(filter(None, [batch.splits[at], *labels]))
                place = f"{batch.file} line {batch.lines[at]}" + f" ({about})" * bool(about)
                twin = about in places[key] and len(places[key]) == 1
                places[key].setdefault(place if twin else about, place)
    return [f"{names[key]!r:.80}: {'; '.join(found.values())}" for key, found in places.items()]
