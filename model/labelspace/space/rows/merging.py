"""Several datasets as one file, in one space and optionally one taxonomy."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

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


class Merge:
    """One pass over the members' rows: `chunks`, and then `manifest` to say what they were."""

    def __init__(
        self,
        space: FrozenSpace,
        members: Sequence[Member],
        *,
        to: str | None = None,
        rules: Rules | None = None,
        prior: Prior = "observed",
        abstain_below: float = ABSTAIN_BELOW,
        shaping: Shaping | None = None,
    ) -> None:
        if not members:
            raise InputError(f"Space {space.name!r} has no datasets to merge. Name at least one.")
        self._space, self._members, self._shaping = space, members, shaping or Shaping()
        self._rules, self._prior, self._abstain_below = rules, prior, abstain_below
        self._relabellers = [
            Relabeller(
                space,
                taxonomy=m.taxonomy,
                to=to,
                rules=rules,
                prior=prior,
                abstain_below=abstain_below,
            )
            for m in members
        ]
        self._finder, self._tallies = RepeatFinder(), [_Tally(list(space.axes)) for _ in members]

    def chunks(self) -> Iterator[Relabelled]:
        each = zip(self._members, self._relabellers, self._tallies, strict=True)
        for member, relabeller, tally in each:
            for batch in self._space.aligned(member.dataset).batches(BATCH_ROWS):
                if batch.samples is None:
                    raise InputError(f"{member.name!r} has no samples. Name its `sample` column.")
                chunk = self._shaping.rows(relabeller(batch))
                self._finder.add(member.name, chunk.batch)
                tally.add(chunk)
                table = _leading_columns(self._space, member.name, chunk.batch)
                merged = replace(chunk, batch=replace(chunk.batch, table=table))
                yield self._shaping.columns(member, merged, chunk.batch.table)

    def manifest(self, summary: RelabelSummary, hashes: Sequence[str]) -> MergeManifest:
        space, members, to = self._space, self._members, self._relabellers[0].to
        tallied = zip(self._tallies, members, hashes, strict=True)
        return MergeManifest(
            **summary.model_dump(),
            space=space.name,
            version=space.version,
            revision=space.revision,
            verdict=space.verdict.grade,
            to=to,
            prior=self._prior,
            abstain_below=self._abstain_below,
            rules=self._rules.rules if self._rules else [],
            datasets=[tally.record(member, digest) for tally, member, digest in tallied],
            repeats=self._finder.repeats(),
            translations=[
                each.score
                for (source, target, _), each in space.translations.items()
                if target == to and any(source == m.taxonomy for m in members)
            ],
        )


def merge(
    space: FrozenSpace,
    members: Sequence[Member],
    output: str | Path,
    *,
    exact: bool = False,
    progress: Progress | None = None,
    on_chunk: Callable[[Relabelled], None] | None = None,
    **arguments: Any,
) -> MergeManifest:
    """Write the merged rows to `output`, and what went into them to `output.manifest.json`.

    `arguments` are those of `Merge`.
    """
    check_output(output := Path(output))
    merging = Merge(space, members, **arguments)
    total = sum(member.dataset.count() for member in members) if progress else None
    hashes = [member.dataset.content_hash() for member in members]
    summary = write_relabelled(
        merging.chunks(), output, total=total, exact=exact, progress=progress, on_chunk=on_chunk
    )
    manifest = merging.manifest(summary, hashes)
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
