"""A project's datasets, read once into the arrays that a fit works on."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.arrays import REGION_BYTES, Indices, Mask, Prints
from labelspace.config.declarations import Declared
from labelspace.config.project import DatasetSpec, Project
from labelspace.data.dataset import Batch, Dataset
from labelspace.data.held_out import SPLITS, HeldOut, leak_warning
from labelspace.errors import InputError, suggest
from labelspace.kinds.axes.earlier import EarlierAxes
from labelspace.labels.coinciding import with_coinciding
from labelspace.labels.records import Link
from labelspace.labels.targets import LabelFinder, Targets, relative
from labelspace.limits import current_limits
from labelspace.modalities.base import CacheUse, Given, Prepared
from labelspace.modalities.fingerprints import fingerprint
from labelspace.progress import Progress
from labelspace.space.extend.examples import Rows
from labelspace.space.extend.registration import require_labels
from labelspace.space.manifest import DatasetRecord, Repeat
from labelspace.space.rows.repeats import RepeatFinder
from labelspace.training.array_cache import ArrayCache

_BATCH_ROWS = 2048

Prepare = Callable[[Given, CacheUse], Prepared]


@dataclass
class Material:
    """Every labelled row outside the test splits. Test rows are counted, and no more."""

    values: NDArray[Any]  # the encoder's input
    rows: Rows
    prints: Prints  # of each row's sample
    source: Indices  # each row's dataset
    targets: list[Targets]  # one for each taxonomy and attribute
    train: Indices
    dev: Indices
    links: dict[str, list[Link]]  # by taxonomy
    records: list[DatasetRecord]
    repeats: list[Repeat]
    warnings: list[str]
    alike: Prints  # the same for regions of two datasets that coincide
    earlier: EarlierAxes = field(default_factory=EarlierAxes)


@dataclass
class _Read:
    held_out: HeldOut
    rows: Rows = field(default_factory=lambda: Rows([], [], [], []))
    labels: list[dict[str, list[tuple[str, ...]]]] = field(default_factory=list)  # by dataset
    prints: bytearray = field(default_factory=bytearray)
    extents: list[tuple[float, ...]] = field(default_factory=list)  # of regions
    weights: dict[str, list[float]] = field(default_factory=dict)  # by dataset, if it has any
    repeats: RepeatFinder = field(default_factory=RepeatFinder)


def layer_names(
    project: Project, datasets: Mapping[str, Dataset]
) -> dict[tuple[str, str], list[str]]:
    """Each taxonomy and attribute's labels. Refuses at once what cannot be fitted."""
    counts: dict[tuple[str, str], Counter[str]] = {}
    for spec in project.datasets:
        for attribute, found in datasets[spec.name].label_counts().items():
            key = spec.taxonomy, attribute
            known = list(counts.setdefault(key, Counter()))
            find = LabelFinder(known if spec.fold_labels else [])
            for name, count in found.items():
                position = find(name)
                counts[key][name if position is None else known[position]] += count
    for (taxonomy, attribute), found in counts.items():
        require_labels(taxonomy, attribute, found)
    return {key: list(found) for key, found in counts.items()}


def declared_links(
    project: Project, names: Mapping[tuple[str, str], list[str]]
) -> dict[str, list[Link]]:
    links: dict[str, list[Link]] = {spec.taxonomy: [] for spec in project.datasets}
    for same in project.same:
        labels = {}
        for taxonomy, label in same.labels.items():
            known = names[taxonomy, same.attribute]
            if (position := LabelFinder(known)(label)) is None:
                raise InputError(
                    f"`same` names {label!r}, which {taxonomy!r} lacks. {suggest(label, known)}"
                )
            labels[taxonomy] = known[position]
        for taxonomy, label in labels.items():
            links[taxonomy] += [
                Link(attribute=same.attribute, label=label, taxonomy=other, same_as=same_as)
                for other, same_as in labels.items()
                if other != taxonomy
            ]
    return links


def declarations(
    project: Project, names: Mapping[tuple[str, str], list[str]]
) -> dict[tuple[str, str], Declared]:
    return {
        (taxonomy, attribute): project.taxonomies.get(taxonomy, {})
        .get(attribute, Declared())
        .checked(known, f"{taxonomy!r}, {attribute}", project.attributes[attribute].turn)
        for (taxonomy, attribute), known in names.items()
    }


def gather(
    project: Project,
    datasets: Mapping[str, Dataset],
    prepare: Prepare,
    seed: int | None,
    progress: Progress,
    held_out: HeldOut | None = None,
) -> Material:
    """With a `seed`, some rows are held out as dev rows. Without, each is left out in its turn."""
    names = layer_names(project, datasets)
    links = declared_links(project, names)
    read, records, warnings = _Read(held_out or HeldOut(())), [], []
    with ArrayCache() as cache:
        for spec in project.datasets:
            record, noted = _read(spec, datasets[spec.name], prepare, cache, read, progress)
            records.append(record)
            warnings += [f"{spec.name}: {warning}" for warning in noted]
        values = cache.finish()
    sizes = [len(next(iter(labels.values()))) for labels in read.labels]
    source = np.repeat(np.arange(len(sizes)), sizes)
    weights = None
    if read.weights:
        pairs = zip(project.datasets, sizes, strict=True)
        weights = np.concatenate([relative(read.weights.get(s.name, [1] * n)) for s, n in pairs])
    targets = [
        replace(_targets(project, read, key, names[key]), declared=declared, weights=weights)
        for key, declared in declarations(project, names).items()
    ]
    dev = np.zeros(len(source), bool) if seed is None else _dev_rows(read, source, targets, seed)
    for each in targets:
        counts = each.take(~dev).counts().tolist()
        require_labels(each.taxonomy, each.attribute, dict(zip(each.names, counts, strict=True)))
    for index, record in enumerate(records):
        counted = np.array(read.rows.splits) == "dev" if seed is None else dev
        held = int(counted[source == index].sum())
        record.rows.update(train=sizes[index] - held, dev=held)
    train_rows, dev_rows = np.flatnonzero(~dev), np.flatnonzero(dev)
    repeats, prints = read.repeats.repeats(), np.frombuffer(read.prints, "<u8")
    return Material(
        values,
        read.rows,
        prints,
        source,
        targets,
        train_rows,
        dev_rows,
        links,
        records,
        repeats,
        warnings,
        with_coinciding(prints, source, np.array(read.extents, float)) if read.extents else prints,
    )


def _read(
    spec: DatasetSpec,
    dataset: Dataset,
    prepare: Prepare,
    cache: ArrayCache,
    read: _Read,
    progress: Progress,
) -> tuple[DatasetRecord, list[str]]:
    labels: dict[str, list[tuple[str, ...]]] = {attribute: [] for attribute in dataset.attributes}
    tally = Counter({"train": 0, "dev": 0, "test": 0})
    seen, rejected, truncated, first, total = 0, 0, 0, "", dataset.count()
    progress(f"Reading {spec.name}", 0, total)
    # A backbone takes minutes over a whole batch of images or sounds, and progress must show.
    size = min(max(total // 50, 16), _BATCH_ROWS) if dataset.has_files else _BATCH_ROWS
    for batch in map(read.held_out.dealt, dataset.batches(size)):
        read.repeats.add(spec.name, batch)
        used = _fitted_on(batch, leaks := set(read.held_out.leaks(batch)))
        tally["leaked"] += len(leaks)
        tally["test"] += batch.splits.count("test")
        tally["unlabelled"] += len(batch) - len(used) - len(leaks) - batch.splits.count("test")
        problems = {}
        if used:
            samples = batch.samples
            chosen = (
                samples[used] if isinstance(samples, np.ndarray) else [samples[i] for i in used]
            )
            prepared = prepare(chosen, "write")
            problems = {used[at]: reason for at, reason in prepared.problems.items()}
            cache.append(np.delete(prepared.values, list(prepared.problems), axis=0))
            truncated += prepared.truncated
        for row in (row for row in used if row not in problems):
            read.rows.add(spec.name, batch.ids[row], batch.splits[row], batch.names[row])
            read.prints += fingerprint(batch.samples[row])
            if batch.documents:
                read.extents.append(batch.samples[row].extent)
            if batch.weights is not None:
                read.weights.setdefault(spec.name, []).append(batch.weights[row])
            for attribute in labels:
                labels[attribute].append(batch.labels[attribute][row])
        seen += len(batch) + len(batch.rejected)
        lost = batch.without(problems).rejected
        rejected, first = rejected + len(lost), first or next(map(str, lost), "")
        progress(f"Reading {spec.name}", seen, total)
    current_limits().check_rejected(rejected, seen, f"{spec.name}: {first}")
    if not next(iter(labels.values())):
        raise InputError(
            f"The dataset {spec.name!r} has no labelled row (0) outside its test split, so there "
            "is nothing to fit on. Check its `labels` and `split` columns."
            + (f" {leak_warning(tally['leaked'])}" if tally["leaked"] else "")
        )
    read.labels.append(labels)
    record = DatasetRecord(
        name=spec.name,
        taxonomy=spec.taxonomy,
        content_hash=dataset.content_hash(),
        rows={part: count for part, count in tally.items() if count or part in SPLITS},
        rejected=rejected,
        truncated=truncated,
    )
    warnings = list(dataset.warnings)
    if tally["leaked"]:
        warnings.append(leak_warning(tally["leaked"]))
    if rejected:
        warnings.append(f"{rejected:,} of {seen:,} rows were rejected. The first: {first}")
    if truncated:
        warnings.append(f"The backbone reads only the start of {truncated:,} of the texts.")
    return record, warnings


def _fitted_on(batch: Batch, leaks: set[int]) -> list[int]:
    labelled = map(any, zip(*batch.labels.values(), strict=True))
    rows = (row for row, has in enumerate(labelled) if has and row not in leaks)
    return [row for row in rows if batch.splits[row] != "test"]


def _targets(project: Project, read: _Read, key: tuple[str, str], names: list[str]) -> Targets:
    (taxonomy, attribute), find = key, LabelFinder(names)
    rows: list[tuple[str, ...]] = []
    for spec, labels in zip(project.datasets, read.labels, strict=True):
        if spec.taxonomy == taxonomy and attribute in labels:
            usual = {row: tuple(names[find(n) or 0] for n in row) for row in set(labels[attribute])}
            rows += map(usual.__getitem__, labels[attribute])
        else:
            rows += [()] * len(next(iter(labels.values())))
    return Targets.of(taxonomy, attribute, rows, names)


def _dev_rows(read: _Read, source: Indices, targets: list[Targets], seed: int) -> Mask:
    """The official dev split, or else a seeded tenth (a fifth of a small dataset).

    Lots are drawn by sample, so that a repeated sample falls on one side.
    """
    official = np.array([split == "dev" for split in read.rows.splits])
    skip = REGION_BYTES * bool(read.extents)  # a region goes with its document
    prints = (bytes(read.prints[at + skip : at + 8]) for at in range(0, len(read.prints), 8))
    digests = (hashlib.sha256(each + str(seed).encode()).digest() for each in prints)
    lots = np.array([int.from_bytes(digest[:7]) for digest in digests])
    dev = official.copy()
    for index in range(len(read.labels)):
        own = source == index
        if official[own].all() or not official[own].any():
            share = np.clip(200 / own.sum(), 0.1, 0.2)
            dev[own] = lots[own] < np.quantile(lots[own], share, method="lower")
            official[own] = False
    for each in targets:  # a hold-out must not take a label's last example
        lost = np.flatnonzero(each.take(~dev).counts() == 0)
        dev &= official | ~np.isin(each.codes, lost).any(axis=1)
    return dev
