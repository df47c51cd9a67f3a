"""What a merge records of itself, in its manifest."""

from collections import Counter

from pydantic import Field

from labelspace.kinds.gaussians import Prior
from labelspace.labels.records import Grade, Record
from labelspace.outputs.relabelling import Written
from labelspace.space.manifest import Repeat
from labelspace.space.members import Member
from labelspace.space.rows.relabelling import Relabelled
from labelspace.space.translate.rules import Rule
from labelspace.translation.records import TranslationScore


class Coverage(Record):
    """The merge's classes that a dataset of regions marks, and those that it leaves unmarked."""

    annotates: list[str]
    unannotated: list[str]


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
    # Of regions, as in `Coverage`. The counts are of a merge with its samples.
    annotates: list[str] | None = None
    unannotated: list[str] | None = None
    documents: int | None = None
    ignored: int | None = None  # regions that got no label
    proposed: int | None = None


class MergeManifest(Written):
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
    leaks: int = 0  # of the dropped rows, those whose sample is also in a test split


class Tally:
    """Counts one dataset's rows as they pass."""

    def __init__(self, member: Member, attributes: list[str]) -> None:
        self._member, self._attributes = member, attributes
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

    def record(self) -> MergedDataset:
        return MergedDataset(
            name=self._member.name,
            taxonomy=self._member.taxonomy,
            content_hash=self._member.dataset.content_hash(),
            rows=self._splits.total() + self._rejected,
            written=self._splits.total(),
            rejected=self._rejected,
            splits=dict(self._splits),
            outliers=self._outliers,
            decided_by={name: dict(each) for name, each in self._counts["decided_by"].items()},
            labels={name: dict(each) for name, each in self._counts["label"].items()},
        )
