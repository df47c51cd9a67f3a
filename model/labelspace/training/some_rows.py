"""A few rows from all through a dataset, each made small as soon as it is read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.data.dataset import Dataset
from labelspace.modalities.base import Given
from labelspace.modalities.fingerprints import fingerprint


@dataclass(frozen=True)
class Spread:
    values: NDArray[Any]
    labels: dict[str, list[tuple[str, ...]]]


def spread_rows(
    dataset: Dataset, most: int, convert: Callable[[Given], tuple[NDArray[Any], dict[int, str]]]
) -> Spread:
    """Distinct samples outside the test split, less those that `convert` has a problem with."""
    total, position = dataset.count(), 0
    wanted = set(np.random.default_rng(0).choice(total, min(most, total), replace=False).tolist())
    values, labels = [], {attribute: list[tuple[str, ...]]() for attribute in dataset.attributes}
    seen: set[bytes] = set()
    for batch in dataset.batches(256):
        rows = []
        for at, split in enumerate(batch.splits):
            if position + at in wanted and split != "test":
                rows += [at] * ((mark := fingerprint(batch.samples[at])) not in seen)
                seen.add(mark)
        position += len(batch) + len(batch.rejected)
        if rows:
            found, problems = convert([batch.samples[at] for at in rows])
            values.append(np.delete(found, list(problems), axis=0))
            for attribute, own in labels.items():
                own += [
                    batch.labels[attribute][at] for i, at in enumerate(rows) if i not in problems
                ]
    return Spread(np.concatenate(values) if values else np.zeros((0, 0)), labels)
