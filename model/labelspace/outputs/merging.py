"""Several datasets as one table, in one space and optionally one taxonomy."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import pyarrow as pa
from pydantic import AfterValidator, BeforeValidator, Field

from labelspace.config.documents import Text
from labelspace.config.project import Share
from labelspace.data.dataset import Batch
from labelspace.data.held_out import HeldOut, leak_warning, stated_shares
from labelspace.errors import InputError, suggest
from labelspace.formats.regions.writers import WRITERS, RegionFormat
from labelspace.modalities import modality_named
from labelspace.outputs.columns import (
    OtherColumns,
    free_name,
    leading_columns,
    with_top_probabilities,
    without_coordinates,
)
from labelspace.outputs.options import checked
from labelspace.outputs.records import Coverage, MergeManifest, Tally
from labelspace.outputs.relabelling import Labelling, LabelOptions
from labelspace.space.edits.unions import Union, current_union
from labelspace.space.loaded import FrozenSpace
from labelspace.space.members import Member
from labelspace.space.rows.relabelling import BATCH_ROWS, Relabelled, RelabelSummary
from labelspace.space.rows.repeats import RepeatFinder
from labelspace.space.translate.answers import overruled_warning
from labelspace.space.translate.rules import Rules
from labelspace.space.verdict import gap_warning
from labelspace.translation.table import ABSTAIN_BELOW


def _listed(names: object) -> object:
    return [names] if isinstance(names, str) else names


def _numbers(shares: object) -> object:
    return shares.replace("/", ",").replace("%", "").split(",") if type(shares) is str else shares


def _three(shares: Sequence[float]) -> Sequence[float]:
    if len(shares) != 3 or not shares[0]:
        raise ValueError("give three shares, for train, dev and test, such as 80,10,10.")
    return shares


class MergeOptions(LabelOptions, total=False):
    """Each field is a keyword of `merge`, a key of its request and a flag of its command."""

    union: Annotated[
        bool, Field(False, description="In place of `to`: the finest scheme that all support.")
    ]
    samples: Annotated[
        bool, Field(False, description="Write a dataset to train on, with its files and a card.")
    ]
    format: Annotated[
        RegionFormat | None,
        Field(
            None,
            description="With `samples`: coco, yolo or voc for boxes; conll or jsonl for spans.",
            examples=["coco"],
        ),
    ]
    propose: Annotated[
        bool,
        Field(False, description="With `samples`: add the spans that a dataset never annotated."),
    ]
    without: Annotated[
        Sequence[Text],
        BeforeValidator(_listed),
        Field([], description="Datasets to leave out.", examples=[["DATASET"]]),
    ]
    coordinates: Annotated[bool, Field(True, description="Write each row's coordinates.")]
    keep_columns: Annotated[bool, Field(True, description="Keep the datasets' other columns.")]
    split: Annotated[
        Annotated[Sequence[Share], AfterValidator(_three)] | None,
        BeforeValidator(_numbers),
        Field(
            None,
            description="Deal the rows that have no split to train, dev and test.",
            examples=[[80, 10, 10]],
        ),
    ]
    keep_leaks: Annotated[
        bool, Field(False, description="Keep the rows whose sample is also in a test split.")
    ]
    drop_leaks: Annotated[
        bool, Field(True, description="The opposite of `keep_leaks`.", deprecated=True)
    ]
    top_probabilities: Annotated[
        int | None,
        Field(None, ge=1, le=2**31, description="Write only so many of a row's likeliest labels."),
    ]


@dataclass(frozen=True)
class Merged:
    """Some of a merge's rows."""

    dataset: str
    ours: Relabelled
    theirs: dict[str, pa.ChunkedArray]  # the dataset's other columns
    guessed: list[bool]  # see `Labelling.guessed`

    def flat(self) -> Relabelled:
        """With all of its columns in one table."""
        added = self.ours.added
        for name, cells in self.theirs.items():
            taken = {*self.ours.batch.table.column_names, *added.column_names}
            added = added.append_column(free_name(name, taken), cells)
        return replace(self.ours, added=added)


class Merge:
    """Checks all that was asked. Then one pass over `chunks`, and `manifest` to say what they were.

    A merge into the union may have to add one: `union` is then the change for the caller to keep.
    """

    def __init__(
        self,
        space: FrozenSpace,
        members: Sequence[Member],
        options: MergeOptions,
        rules: Rules | None = None,
        *,
        replace_union: bool = True,
    ) -> None:
        self.options = options = checked(MergeOptions, options)
        members = [replace(each, dataset=space.aligned(each.dataset)) for each in members]
        self.members = _chosen(members, options["without"])
        self.union: Union | None = None
        if options["union"]:
            if options["to"]:
                raise InputError("A merge goes into one taxonomy or into the union. Ask for one.")
            joined = [each.taxonomy for each in members if each.taxonomy in space.taxonomies]
            self.union = current_union(space, joined, replace=replace_union)
            space, options["to"] = self.union.space, self.union.name
        self.space = space
        self._labellings = [
            Labelling(space, options, rules, taxonomy=member.taxonomy) for member in self.members
        ]
        self.classes = self._labellings[0].relabeller.classes()  # by attribute, after the rules
        self.has_regions = modality_named(space.modality).has_regions
        _check_regions(space.modality, options, bool(self.classes))
        self._stated = stated_shares(space.manifest.settings)
        # Among all of the members: one that is left out may be the very test set.
        self._held = HeldOut(
            (member.dataset for member in members),
            _shares(self._stated, options["split"]),
            keep_leaks=options["keep_leaks"] or not options["drop_leaks"],
        )
        self._tallies = [Tally(member, list(space.axes)) for member in self.members]
        self._repeats, self._abstained = RepeatFinder(), Counter[str]()
        self._leaks = self._dealt = 0

    def chunks(self) -> Iterator[Merged]:
        space, options = self.space, self.options
        others = OtherColumns(self.members) if options["keep_columns"] else None
        each = zip(self.members, self._labellings, self._tallies, strict=True)
        for member, labelling, tally in each:
            for read in member.dataset.batches(BATCH_ROWS):
                chunk = self._relabelled(read, labelling)
                tally.add(chunk)
                self._repeats.add(member.name, chunk.batch)
                self._abstained += labelling.abstentions(chunk)
                batch = replace(chunk.batch, table=leading_columns(space, member, chunk.batch))
                ours = replace(chunk, batch=batch, added=self._as_asked(chunk.added))
                theirs = others(member, chunk.batch.table) if others else {}
                yield Merged(member.name, ours, theirs, labelling.guessed(chunk))

    def _relabelled(self, read: Batch, labelling: Labelling) -> Relabelled:
        """Dealt to splits, and without the rows that would leak."""
        batch = self._held.dealt(read)
        self._dealt += batch.splits.count("test") - read.splits.count("test")
        leaks = dict.fromkeys(self._held.leaks(batch), "its sample is also in a test split")
        self._leaks += len(leaks)
        chunk = labelling.relabeller(batch.without(leaks))
        return replace(chunk, dropped=chunk.dropped + len(leaks))

    def _as_asked(self, added: pa.Table) -> pa.Table:
        if top := self.options["top_probabilities"]:
            for attribute in self.classes:
                added = with_top_probabilities(added, attribute, top)
        return added if self.options["coordinates"] else without_coordinates(added, self.space)

    def rehearsal(self, name: str) -> Iterator[Relabelled]:
        """One dataset's rows as the merge will label them, which it does not count."""
        at = [member.name for member in self.members].index(name)
        dataset = self._held.to_learn_from(self.members[at].dataset)
        return map(self._labellings[at].relabeller, dataset.batches(BATCH_ROWS))

    @cached_property
    def coverage(self) -> dict[str, Coverage]:
        """For each dataset of regions, if they are translated."""
        if not (self.has_regions and self.classes):
            return {}
        attribute, marked = next(iter(self.classes)), {}
        for member, labelling in zip(self.members, self._labellings, strict=True):
            counts = member.dataset.label_counts().get(attribute, {})
            labels = [label for label, count in counts.items() if count]
            marked[member.name] = labelling.relabeller.reached(attribute, labels)
        # A class that nobody annotates is a name and no more.
        used = [c for c in self.classes[attribute] if any(c in own for own in marked.values())]
        return {
            name: Coverage(annotates=own, unannotated=[c for c in used if c not in own])
            for name, own in marked.items()
        }

    @property
    def warnings(self) -> list[str]:
        """Of the rows so far."""
        found = [leak_warning(self._leaks)] if self._leaks else []
        gaps = ((name, each.unannotated) for name, each in self.coverage.items())
        found += [gap_warning(name, classes) for name, classes in gaps if classes]
        if self._dealt and not self._stated and self._labellings[0].to:
            found.append(
                f"{self._dealt:,} rows were dealt to test after the fit, which had learned from "
                "them, so a score on them may flatter. Fit a project that has a `split` instead."
            )
        return found

    def manifest(self, summary: RelabelSummary) -> MergeManifest:
        space, first, least = self.space, self._labellings[0], self.options["abstain_below"]
        return MergeManifest(
            **dict(summary),
            abstained=self._abstained,
            warnings=self.warnings
            + [overruled_warning(summary.overruled)] * bool(summary.overruled),
            leaks=self._leaks,
            space=space.name,
            version=space.version,
            revision=space.revision,
            verdict=space.verdict.grade,
            to=first.to,
            prior=self.options["prior"],
            abstain_below=ABSTAIN_BELOW if least is None else least,
            rules=first.rules.rules,
            datasets=[
                each.model_copy(update=dict(self.coverage.get(each.name, {})))
                for each in map(Tally.record, self._tallies)
            ],
            repeats=self._repeats.repeats(),
            translations=[
                each.score
                for (source, target, _), each in (space.estimated | space.translations).items()
                if target == first.to and any(source == m.taxonomy for m in self.members)
            ],
        )


def _check_regions(modality: str, options: MergeOptions, has_target: bool) -> None:
    known, format = list(WRITERS.get(modality, ())), options["format"]
    if (format or options["propose"]) and not (known and options["samples"]):
        raise InputError(
            "`format` and `propose` are for a merge of boxes or spans with its `samples`. A file "
            "of rows takes its format from the end of its name."
        )
    if format and format not in known:
        raise InputError(f"{format} cannot hold {modality}. Choose {' or '.join(known)}.")
    if options["propose"] and not modality_named(modality).has_spans:
        raise InputError(f"Only spans can be proposed, and not {modality}. Leave `propose` out.")
    if known and options["samples"] and not has_target:
        raise InputError("A dataset to train on needs one set of classes. Give `to` or `union`.")


def _chosen(members: Sequence[Member], without: Sequence[str]) -> list[Member]:
    names = [member.name for member in members]
    for name in without:
        if name not in names:
            raise InputError(f"There is no dataset {name!r} to leave out. {suggest(name, names)}")
    if not (chosen := [member for member in members if member.name not in without]):
        raise InputError("Every dataset is left out, so there is nothing to merge. Keep one.")
    for member in chosen:
        if not member.dataset.has_samples:
            raise InputError(f"{member.name!r} has no samples. Name its `sample` column.")
    return chosen


def _shares(stated: list[float] | None, asked: Sequence[float] | None) -> Sequence[float] | None:
    def parts(shares: Sequence[float]) -> list[float]:
        return [round(share / sum(shares), 6) for share in shares]

    if stated and asked and parts(stated) != parts(asked):
        shown = ",".join(f"{share:g}" for share in stated)
        raise InputError(
            f"The project's rows were split {shown} before the fit, and every merge keeps to that. "
            "Ask for no split here, or change the project's and fit again."
        )
    return stated or asked
