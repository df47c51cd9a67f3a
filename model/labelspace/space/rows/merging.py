"""Several datasets as one file, in one space and optionally one taxonomy."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
from pydantic import Field

from labelspace.data.dataset import Batch, Dataset
from labelspace.data.formats.writing import check_output
from labelspace.errors import InputError
from labelspace.folders import write_whole
from labelspace.modalities import modality_named
from labelspace.progress import Progress
from labelspace.space.labels.gaussians import Prior
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Grade, Record, Repeat, TranslationScore
from labelspace.space.rows.relabelling import (
    BATCH_ROWS,
    Relabelled,
    Relabeller,
    RelabelSummary,
    write_relabelled,
)
from labelspace.space.rows.repeats import RepeatFinder
from labelspace.space.translate.conditionals import ABSTAIN_BELOW
from labelspace.space.translate.rules import Rule, Rules


@dataclass(frozen=True)
class Member:
    name: str
    taxonomy: str
    dataset: Dataset


class MergedDataset(Record):
    name: str
    taxonomy: str
    content_hash: str
    rows: int
    written: int
    rejected: int
    splits: dict[str, int]  # of the written rows; "" counts those with no split
    outliers: int
    decided_by: dict[str, dict[str, int]]  # attribute: decider: rows
    labels: dict[str, dict[str, int]]  # attribute: target label: rows


class MergeManifest(RelabelSummary):
    space: str
    version: int
    revision: int
    verdict: Grade
    to: str | None
    prior: Prior
    abstain_below: float
    rules: list[Rule]
    datasets: list[MergedDataset]
    repeats: list[Repeat]
    translations: list[TranslationScore] = Field(default=[])  # into `to`, as expected with no rules


class Shaping:
    """Where a caller may change a merge: its rows before they are counted, then its columns."""

    def rows(self, chunk: Relabelled) -> Relabelled:
        return chunk

    def columns(self, member: Member, chunk: Relabelled, source: pa.Table) -> Relabelled:
        return chunk


def merge(
    space: FrozenSpace,
    members: Sequence[Member],
    output: str | Path,
    *,
    to: str | None = None,
    rules: Rules | None = None,
    prior: Prior = "observed",
    abstain_below: float = ABSTAIN_BELOW,
    exact: bool = False,
    progress: Progress | None = None,
    on_chunk: Callable[[Relabelled], None] | None = None,
    shaping: Shaping | None = None,
) -> MergeManifest:
    """Write the merged rows to `output`, and what went into them to `output.manifest.json`."""
    output, shaping = Path(output), shaping or Shaping()
    check_output(output)
    if not members:
        raise InputError(f"Space {space.name!r} has no datasets to merge. Name at least one.")
    relabellers = [
        Relabeller(
            space, taxonomy=m.taxonomy, to=to, rules=rules, prior=prior, abstain_below=abstain_below
        )
        for m in members
    ]
    finder, tallies = RepeatFinder(), [_Tally(list(space.axes)) for _ in members]

    def chunks() -> Iterator[Relabelled]:
        for member, relabeller, tally in zip(members, relabellers, tallies, strict=True):
            for batch in space.aligned(member.dataset).batches(BATCH_ROWS):
                if batch.samples is None:
                    raise InputError(f"{member.name!r} has no samples. Name its `sample` column.")
                chunk = shaping.rows(relabeller(batch))
                finder.add(member.name, chunk.batch)
                tally.add(chunk)
                table = _leading_columns(space, member.name, chunk.batch)
                merged = replace(chunk, batch=replace(chunk.batch, table=table))
                yield shaping.columns(member, merged, chunk.batch.table)

    total = sum(member.dataset.count() for member in members) if progress else None
    hashes = [member.dataset.content_hash() for member in members]
    summary = write_relabelled(
        chunks(), output, total=total, exact=exact, progress=progress, on_chunk=on_chunk
    )
    manifest = MergeManifest(
        **summary.model_dump(),
        space=space.name,
        version=space.version,
        revision=space.revision,
        verdict=space.verdict.grade,
        to=relabellers[0].to,
        prior=prior,
        abstain_below=abstain_below,
        rules=rules.rules if rules else [],
        datasets=[t.record(m, h) for t, m, h in zip(tallies, members, hashes, strict=True)],
        repeats=finder.repeats(),
        translations=[
            each.score
            for (source, target, _), each in space.translations.items()
            if target == relabellers[0].to and any(source == m.taxonomy for m in members)
        ],
    )
    beside = output.with_name(output.name + ".manifest.json")
    write_whole(beside, manifest.model_dump_json(indent=2).encode())
    return manifest


def _leading_columns(space: FrozenSpace, name: str, batch: Batch) -> pa.Table:
    columns = {
        "dataset": pa.array([name] * len(batch), pa.string()),
        "id": pa.array(batch.ids, pa.string()),
        "split": pa.array(batch.splits, pa.string()),
        "sample": modality_named(space.modality).merged_column(batch),
    }
    for attribute in space.axes:
        labels = batch.labels.get(attribute, [()] * len(batch))
        columns[f"{attribute}_original"] = pa.array(labels, pa.list_(pa.string()))
    return pa.table(columns)


class _Tally:
    def __init__(self, attributes: list[str]) -> None:
        self._attributes = attributes
        self._rejected = self._outliers = 0
        self._splits: Counter[str] = Counter()
        self._counts: dict[str, dict[str, Counter[str]]] = {"decided_by": {}, "label": {}}

    def add(self, chunk: Relabelled) -> None:
        self._rejected += len(chunk.rejected)
        self._outliers += int(chunk.added["outlier"].to_numpy().sum())
        self._splits.update(split or "" for split in chunk.batch.splits)
        for suffix, counts in self._counts.items():
            for attribute in self._attributes:
                if (name := f"{attribute}_{suffix}") in chunk.added.column_names:
                    values = chunk.added[name].drop_null().to_pylist()
                    counts.setdefault(attribute, Counter()).update(values)

    def record(self, member: Member, content_hash: str) -> MergedDataset:
        return MergedDataset(
            name=member.name,
            taxonomy=member.taxonomy,
            content_hash=content_hash,
            rows=self._splits.total() + self._rejected,
            written=self._splits.total(),
            rejected=self._rejected,
            splits=dict(self._splits),
            outliers=self._outliers,
            decided_by={name: dict(each) for name, each in self._counts["decided_by"].items()},
            labels={name: dict(each) for name, each in self._counts["label"].items()},
        )
