"""A dataset of examples, projected into a frozen space to register or calibrate with."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from labelspace.arrays import Floats, Indices, Mask, Prints
from labelspace.data.dataset import Dataset
from labelspace.data.rating_columns import Ratings
from labelspace.errors import InputError
from labelspace.labels.records import Example
from labelspace.labels.sides import Sampled
from labelspace.labels.targets import relative, stacked
from labelspace.limits import current_limits
from labelspace.progress import Progress, silent
from labelspace.space.loaded import FrozenSpace
from labelspace.space.reference import fingerprints

_BATCH_ROWS = 1024
_SHOWN_CHARACTERS = 300


@dataclass(frozen=True)
class Rows:
    """Who each row is, so that a few can be kept and shown."""

    datasets: list[str]
    ids: list[str]
    splits: list[str | None]
    names: list[str]

    def add(self, dataset: str, id: str, split: str | None, name: str) -> None:
        self.datasets.append(dataset)
        self.ids.append(id)
        self.splits.append(split)
        self.names.append(name[:_SHOWN_CHARACTERS])

    def take(self, rows: Indices) -> "Rows":
        if len(rows) == len(self.ids):
            return self
        columns: list[list[Any]] = [self.datasets, self.ids, self.splits, self.names]
        return Rows(*([column[row] for row in rows.tolist()] for column in columns))

    def example(self, row: int, points: Floats) -> Example:
        return Example(
            dataset=self.datasets[row],
            split=self.splits[row],
            id=self.ids[row].replace("\0", " "),
            sample=self.names[row].replace("\0", " "),
            coordinates=points[row].round(4).tolist(),
        )


@dataclass(frozen=True)
class Projected:
    rows: Rows
    samples: dict[str, Sampled]  # by attribute
    prints: Prints
    labels: dict[str, list[tuple[str, ...]]]
    ratings: Ratings
    usable: Mask  # test rows are for scoring, unless there are no others
    warnings: list[str]
    weights: Floats | None


def project_examples(
    space: FrozenSpace, name: str, dataset: Dataset, progress: Progress | None = None
) -> Projected:
    """Every readable row's labels, ratings and coordinates. One that was fitted on lies where the
    other rows placed it."""
    rows = Rows([], [], [], [])
    labels: dict[str, list[tuple[str, ...]]] = {attribute: [] for attribute in dataset.attributes}
    samples: dict[str, list[Sampled]] = {attribute: [] for attribute in space.axes}
    rated = list[Ratings]()
    prints, weights = [], list[float]()
    rejected, first, outliers = 0, "", 0
    dataset = space.aligned(dataset)
    total = dataset.count() if progress else None
    for batch in dataset.batches(_BATCH_ROWS):
        if batch.samples is None:
            raise InputError("The examples have no samples. Name their `sample` column.")
        encoded = space.encode(batch.samples, "write")
        kept = np.setdiff1d(np.arange(len(batch)), list(encoded.problems))
        batch = batch.without(encoded.problems)
        rejected += len(batch.rejected)
        first = first or next(map(str, batch.rejected), "")
        outliers += int(encoded.outlier[kept].sum())
        for row in zip(batch.ids, batch.splits, batch.names, strict=True):
            rows.add(name, *row)
        for attribute in labels:
            labels[attribute] += batch.labels[attribute]
        for attribute, found in encoded.samples.items():
            samples[attribute].append(found.take(kept))
        prints.append(fingerprints(batch.samples))
        weights += [] if batch.weights is None else batch.weights.tolist()
        rated.append(batch.ratings)
        (progress or silent)("Projecting examples", len(rows.ids) + rejected, total)
    count = len(rows.ids)
    current_limits().check_rejected(rejected, rejected + count, first)
    if not count:
        raise InputError("The dataset has no rows to learn from. Check the file.")
    warnings = list(dataset.warnings)
    if rejected:
        warnings.append(f"{rejected:,} rows were rejected. The first: {first}")
    if outliers > 0.2 * count:
        warnings.append(
            f"{outliers:,} of {count:,} samples are unlike any that the space has seen. "
            "Add this dataset to the project and fit again."
        )
    usable = np.array([split != "test" for split in rows.splits])
    if not usable.any():
        usable = ~usable
        warnings.append("Every row is in a test split, and was used. Do not score on these rows.")
    # One dataset's files may have different numbers of raters.
    ratings = {
        attribute: {n: stacked([each[attribute][n] for each in rated], np.nan) for n in names}
        for attribute, names in dataset.ratings.items()
    }
    joined = {attribute: Sampled.joined(parts) for attribute, parts in samples.items()}
    every = np.concatenate(prints)
    for attribute, found in joined.items():
        space.reference.leave_out(attribute, found, every, np.arange(len(every)))
    weighted = relative(weights) if weights else None
    return Projected(rows, joined, every, labels, ratings, usable, warnings, weighted)
