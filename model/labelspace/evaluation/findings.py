"""What a fit shows about its data: separation by source, likely wrong labels, typical rows."""

import zlib
from collections.abc import Sequence
from itertools import combinations, compress

import numpy as np

from labelspace.arrays import Floats, Indices, Prints, in_parts
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.records import Doubt
from labelspace.labels.sides import Sampled
from labelspace.labels.targets import Targets
from labelspace.space.extend.examples import Rows
from labelspace.space.manifest import AxisExamples, DatasetRecord, Separation, Suspect
from labelspace.space.verdict import gap_warning

MOST_SUSPECTS = 100
_SHOWN_AXES = 6
_ALONG = (0.002, 0.03, 0.2, 0.5, 0.8, 0.97, 0.998)  # quantiles at which an axis is shown
_AT_ONCE = 8192
_COPIED = 0.9  # of two datasets' rows


def separation(
    samples: Sampled, source: Indices, layers: Sequence[tuple[Targets, Gaussians]]
) -> Separation:
    """By source is the variance between datasets that remains once each is reweighted to the
    label frequencies that all datasets together show under its own taxonomy."""
    labelled = np.flatnonzero(np.any([targets.labelled for targets, _ in layers], axis=0))
    sample = samples.take(labelled[:: max(1, len(labelled) // _AT_ONCE)])
    total = sample.points.var(axis=0).sum() + 1e-12
    by_label, centres, sizes = [], [], []
    for targets, gaussians in layers:
        overall = gaussians.probabilities(sample).mean(axis=0)
        for dataset in np.unique(source[targets.labelled]):
            own = targets.labelled & (source == dataset)
            points, shares = samples.points[own], targets.take(own).shares()
            mass = shares.sum(axis=0)
            means = shares.T @ points / np.maximum(mass, 1e-9)[:, None]
            by_label.append(mass @ np.square(means - points.mean(axis=0)).sum(axis=1) / len(points))
            centres.append(np.average(means, axis=0, weights=overall * (mass > 0) + 1e-12 * mass))
            sizes.append(np.sqrt(len(points)))
    spread = np.square(centres - np.average(centres, axis=0, weights=sizes)).sum(axis=1)
    return Separation(
        attribute=layers[0][0].attribute,
        by_label=min(1.0, np.average(by_label, weights=sizes) / total),
        by_source=min(1.0, np.average(spread, weights=sizes) / total),
    )


def copies(
    datasets: Sequence[DatasetRecord], source: Indices, prints: Prints, layers: Sequence[Targets]
) -> list[Doubt]:
    """Two datasets that hold the same samples under the same labels."""
    marks = prints.copy()
    for each in layers:
        names = [zlib.crc32(f"{each.attribute} {name}".encode()) for name in each.names]
        marks += np.array([*names, 0], np.uint64)[each.codes].sum(axis=1)
    own = [np.unique(marks[source == index], return_counts=True) for index in range(len(datasets))]
    found = []
    for (first, ours), (second, theirs) in combinations(zip(datasets, own, strict=True), 2):
        _, here, there = np.intersect1d(ours[0], theirs[0], assume_unique=True, return_indices=True)
        same = (ours[1][here] == theirs[1][there]) @ ours[1][here]
        if same >= _COPIED * max(ours[1].sum(), theirs[1].sum()):
            text = (
                f"{first.name} and {second.name} have the same samples under the same labels, so a "
                "merge would only hold each row twice. Check their paths and label columns."
            )
            found.append(Doubt(grade="weak", text=text))
    return found


def unannotated(
    datasets: Sequence[DatasetRecord], source: Indices, layers: Sequence[Targets]
) -> list[Doubt]:
    """Of regions: the classes of its own taxonomy that a dataset has none of, and another has."""
    found = []
    for each in layers:
        for index in np.unique(source[each.labelled]):
            absent = (each.take(source == index).counts() == 0) & (each.counts() > 0)
            if names := list(compress(each.names, absent)):
                found.append(Doubt(grade="weak", text=gap_warning(datasets[index].name, names)))
    return found


def suspects(samples: Sampled, targets: Targets, gaussians: Gaussians, rows: Rows) -> list[Suspect]:
    """The rows whose label is least likely beside another that the space is confident of."""
    labelled = np.flatnonzero(targets.labelled)
    found: list[tuple[float, int, int, float, int, float]] = []
    for part in (labelled[each] for each in in_parts(len(labelled), _AT_ONCE)):
        probabilities, at = gaussians.probabilities(samples.take(part)), np.arange(len(part))
        own = np.where(targets.take(part).shares() > 0, probabilities, -1).argmax(axis=1)
        best = probabilities.argmax(axis=1)
        low, high = probabilities[at, own], probabilities[at, best]
        # A label that is merely rare is no suspect: the sample must speak against it.
        doubted = (high > 0.5) & (low < 0.1 * high) & (low < 0.5 * gaussians.prior[own])
        for index in np.flatnonzero(doubted):
            margin = low[index] - high[index]
            found.append((margin, part[index], own[index], low[index], best[index], high[index]))
    return [
        Suspect(
            example=rows.example(row, samples.points),
            attribute=targets.attribute,
            label=targets.names[own],
            probability=low,
            suggested=targets.names[best],
            suggested_probability=high,
        )
        for _, row, own, low, best, high in sorted(found)[:MOST_SUSPECTS]
    ]


def axis_examples(attribute: str, points: Floats, rows: Rows) -> list[AxisExamples]:
    """At several places along each leading axis, the row that is most ordinary on the others."""
    found = []
    reach = max(1, len(points) // 1000)
    for axis in range(min(points.shape[1], _SHOWN_AXES)):
        order = np.argsort(points[:, axis], kind="stable")
        chosen = []
        for quantile in _ALONG:
            at = int(quantile * len(order))
            near = order[max(0, at - reach) : at + reach]
            others = np.delete(points[near], axis, axis=1)
            chosen.append(near[np.square(others).sum(axis=1).argmin()])
        distinct = sorted(set(chosen), key=lambda row: points[row, axis])
        examples = [rows.example(row, points) for row in distinct]
        found.append(AxisExamples(attribute=attribute, axis=axis, examples=examples))
    return found
