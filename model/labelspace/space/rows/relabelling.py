"""A dataset's rows, with coordinates and translated labels added, one batch at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from labelspace.arrays import Codes, Floats, Mask
from labelspace.data.batch import Batch
from labelspace.errors import InputError, Remedy, suggest
from labelspace.formats.table import Rejected
from labelspace.formats.writing import RowWriter
from labelspace.kinds.gaussians import Gaussians, Prior, check_prior
from labelspace.labels.records import Record
from labelspace.labels.sides import Sampled
from labelspace.labels.targets import pack
from labelspace.limits import current_limits
from labelspace.progress import Progress, silent
from labelspace.space.loaded import FrozenSpace
from labelspace.space.reference import fingerprints
from labelspace.space.translate.answers import Answers
from labelspace.space.translate.ratings import converted, estimates, label_ratios
from labelspace.space.translate.rules import Rules
from labelspace.space.translate.tables import rules_by_label
from labelspace.space.translate.translator import DECIDERS, Translated, Translator

BATCH_ROWS = 2048
_SOURCES = (None, "sample", "label", "both")
_IN_UNITS = ("estimate", "low", "high")

Columns = list[tuple[str, pa.Array]]


@dataclass(frozen=True)
class Relabelled:
    batch: Batch  # the rows that were accepted
    added: pa.Table  # our columns for them
    truncated: int = 0
    dropped: int = 0  # of the rejected rows, those that a rule dropped
    overruled: int = 0  # rows whose review answer stands against a rule

    @property
    def rejected(self) -> list[Rejected]:
        return list(self.batch.rejected)

    @property
    def table(self) -> pa.Table:
        """The user's columns, then ours."""
        theirs, ours = self.batch.table, self.added
        if clashes := [name for name in ours.column_names if name in theirs.column_names]:
            raise InputError(
                f"The table already has a column {clashes[0]!r}, which would be overwritten. "
                + Remedy.PREFIX
            )
        return pa.Table.from_arrays(
            [*theirs.columns, *ours.columns], schema=pa.schema([*theirs.schema, *ours.schema])
        )


@dataclass(frozen=True)
class Placement:
    """A batch's accepted rows, with what their samples and labels say of each attribute."""

    batch: Batch
    attributes: dict[str, tuple[Sampled | None, Mask, Codes]]  # the mask has its outliers
    outlier: Mask
    truncated: int
    dropped: int


class RelabelSummary(Record):
    """`rows` is `written + rejected`."""

    output: str
    rows: int
    written: int
    rejected: int
    rejected_file: str | None = None
    dropped: int = 0  # by a rule; they count as rejected
    truncated: int = 0  # texts cut to the backbone's length
    overruled: int = 0  # rows whose review answer stands against a rule
    escaped: int = 0  # cells that got an apostrophe


class Relabeller:
    """Adds coordinates to batches whose labels are `taxonomy`'s, and with `to` its labels."""

    def __init__(
        self,
        space: FrozenSpace,
        *,
        taxonomy: str | None = None,
        to: str | None = None,
        rules: Rules | None = None,
        prefix: str = "",
        prior: Prior = "observed",
        abstain_below: float | None = None,
    ) -> None:
        check_prior(prior)
        if not 0 <= (abstain_below or 0) <= 1:
            raise InputError(f"Cannot abstain below {abstain_below}. Give a probability, 0 to 1.")
        rules, self._rater = rules or Rules(), taxonomy
        taxonomy = None if taxonomy in space.unlabelled else taxonomy
        if to and rules.to and to != rules.to:
            raise InputError(f"The rules translate to {rules.to!r}, not {to!r}. Change one.")
        to = to or rules.to
        self.space, self.taxonomy, self.to, self.prefix = space, taxonomy, to, prefix
        if to is None and not all(rule.drop for rule in rules.rules):
            raise InputError("The rules need a taxonomy to translate to. Give `to`.")
        self._dropped: dict[str, set[int]] = {}
        for attribute in space.taxonomy(taxonomy).attributes if taxonomy is not None else ():
            ruled = rules_by_label(space, rules, taxonomy or "", attribute)
            self._dropped[attribute] = {position for position, rule in ruled.items() if rule.drop}
        self._translators = {
            attribute: Translator(space, attribute, taxonomy, to or "", rules, prior, abstain_below)
            for attribute in (() if to is None else space.taxonomy(to).attributes)
        }
        self._answers = Answers(space, self._rater, to)
        self._units = {attribute: space.units(attribute) for attribute in space.axes}

    def classes(self) -> dict[str, list[str]]:
        """By attribute, the target's labels after the rules."""
        return {attribute: each.names for attribute, each in self._translators.items()}

    def reached(self, attribute: str, labels: list[str]) -> list[str]:
        """Those of the `classes` that rows with these labels may get."""
        codes, to = self._codes(attribute, list(zip(labels)), {}, {}), self._translators[attribute]
        return list(compress(to.names, to.reached(codes)))

    def place(self, batch: Batch) -> Placement:
        self._check(batch)
        problems: dict[int, str] = {}
        drops: dict[int, str] = {}
        codes = {a: self._codes(a, rows, problems, drops) for a, rows in batch.labels.items()}
        encoded = None if batch.samples is None else self.space.encode(batch.samples, "read")
        problems |= encoded.problems if encoded else {}
        reasons = drops | problems
        kept = np.ones(len(batch), dtype=bool)
        kept[list(reasons)] = False
        rows = int(kept.sum())
        outlier = encoded.outlier[kept] if encoded else np.zeros(rows, dtype=bool)
        prints = fingerprints(batch.samples)[kept] if encoded and codes else None
        attributes = {}
        for attribute in self.space.axes:
            if encoded or attribute in codes:
                own = codes[attribute][kept] if attribute in codes else np.full((rows, 1), -1)
                samples = encoded.samples[attribute].take(kept) if encoded else None
                strange = outlier.copy()
                if samples is not None and prints is not None:
                    # A row with a label may have been fitted on, and that label would count twice.
                    labelled = np.flatnonzero(own[:, 0] >= 0)
                    fitted = self.space.reference.leave_out(attribute, samples, prints, labelled)
                    strange[fitted] = False
                attributes[attribute] = samples, strange, own
        truncated, dropped = encoded.truncated if encoded else 0, len(reasons) - len(problems)
        return Placement(batch.without(reasons), attributes, outlier, truncated, dropped)

    def __call__(self, batch: Batch) -> Relabelled:
        placed, columns, overruled = self.place(batch), Columns(), 0
        for attribute in placed.attributes:
            own, against = self._attribute_columns(attribute, placed)
            columns += [(f"{attribute}_{name}", column) for name, column in own]
            overruled += against
        columns += [
            ("outlier", pa.array(placed.outlier)),
            ("space_version", pa.array(np.full(len(placed.batch), self.space.version))),
            ("space_revision", pa.array(np.full(len(placed.batch), self.space.revision))),
        ]
        names = [self.prefix + name for name, _ in columns]
        added = pa.Table.from_arrays([column for _, column in columns], names)
        return Relabelled(placed.batch, added, placed.truncated, placed.dropped, overruled)

    def _attribute_columns(self, attribute: str, placed: Placement) -> tuple[Columns, int]:
        """Named by what follows the attribute. Also the rows whose answer overrules a rule."""
        space, batch, overruled = self.space, placed.batch, 0
        samples, outlier, codes = placed.attributes[attribute]
        labelled = codes[:, 0] >= 0
        layer = self._layer(attribute) if labelled.any() else None
        located = _located(layer, samples, codes, space.axes[attribute])
        unknown = ~labelled if samples is None else None
        columns = _coordinate_columns(located, unknown)
        columns.append(("source", pa.array(_SOURCES).take(2 * labelled + (samples is not None))))
        given = converted(space, attribute, batch.ratings.get(attribute, {}), self._rater)
        given = self._answers.with_ratings(attribute, batch, given)
        if translator := self._translators.get(attribute):
            answers, by_ratings = self._answers.of(attribute, batch), None
            if given and samples:
                by_ratings = label_ratios(space, attribute, self.to or "", samples, given)
            translated = translator(samples, outlier, codes, answers, by_ratings)
            overruled = translated.overruled
            columns += _label_columns(translator.names, translated)
            if translator.is_union:
                columns.append(("allowed", _lists(translator.names, translator.permitted(codes))))
        if units := self._units[attribute]:
            # With no sample, a row is one of all that the axis was fitted on.
            seen = samples or Sampled(np.zeros_like(located.sd), np.ones_like(located.sd))
            for name, values in zip(_IN_UNITS, units.estimate(layer, seen, codes), strict=True):
                columns.append((name, _numbers(values, unknown)))
        rated = estimates(space, attribute, self.taxonomy, samples, codes, given, located)
        return columns + _rating_columns(rated), overruled

    def _layer(self, attribute: str) -> Gaussians:
        return self.space.gaussians(self.taxonomy or "", attribute)

    def _check(self, batch: Batch) -> None:
        if batch.labels and self.taxonomy is None:
            raise InputError(
                "Labels were named, but not the taxonomy that they belong to. "
                + suggest("", self.space.taxonomies)
            )
        if self.taxonomy is not None and not (batch.labels or batch.ratings):
            attribute = self.space.taxonomy(self.taxonomy).attributes[0]
            raise InputError(
                f"The taxonomy {self.taxonomy!r} was named, but no column of its labels for "
                f"{attribute!r}. {Remedy.LABELS_OR_TO}"
            )
        if batch.samples is None and not batch.labels:
            raise InputError("There is nothing to relabel from. Name a sample or a label column.")

    def _codes(
        self,
        attribute: str,
        rows: list[tuple[str, ...]],
        problems: dict[int, str],
        drops: dict[int, str],
    ) -> Codes:
        """Label positions, less those that a rule drops. Notes the rows that cannot be kept."""
        gaussians = self._layer(attribute)
        distinct = {row: index for index, row in enumerate(dict.fromkeys(rows))}
        which = np.fromiter(map(distinct.__getitem__, rows), np.intp, len(rows))
        positions = []
        for row, index in distinct.items():
            try:
                found = gaussians.positions(row, self.taxonomy or "")
            except InputError as error:
                found = []
                problems.update(dict.fromkeys(np.flatnonzero(which == index).tolist(), str(error)))
            # A name that stands twice is two votes; two spellings of one label are one.
            votes = found if len(set(row)) < len(row) else dict.fromkeys(found)
            positions.append([p for p in votes if p not in self._dropped[attribute]])
            if found and not positions[-1]:
                reason = f"a rule drops the label {row[0]!r}"
                drops.update(dict.fromkeys(np.flatnonzero(which == index).tolist(), reason))
        return pack(positions)[which]


def _located(layer: Gaussians | None, samples: Sampled | None, codes: Codes, axes: int) -> Sampled:
    """What each row's sample and labels say together. NaN for a row that has neither."""
    found, labelled = np.full((2, len(codes), axes), np.nan), codes[:, 0] >= 0
    if samples is not None:
        found[:] = samples.points, samples.sd
        if layer:
            found[:, labelled] = layer.locate(samples.take(labelled), codes[labelled])
    elif layer:
        found[:, labelled] = layer.mixture(codes[labelled])
    return Sampled(*found)


def _numbers(values: Floats, unknown: Mask | None = None) -> pa.Array:
    """Rounded to what the encoder's float32 can mean, which also keeps text files short."""
    return pa.array(values.round(6), mask=unknown)


def _lists(names: list[str], members: Mask) -> pa.Array:
    offsets = np.append(0, members.sum(axis=1).cumsum()).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pa.array(names).take(np.nonzero(members)[1]))


def _coordinate_columns(located: Sampled, unknown: Mask | None) -> Columns:
    return [
        (f"{axis}{ending}", _numbers(values[:, axis], unknown))
        for axis in range(located.points.shape[1])
        for ending, values in (("", located.points), ("_sd", located.sd))
    ]


def _label_columns(names: list[str], translated: Translated) -> Columns:
    probabilities = translated.probabilities.round(9)
    return [
        ("label", pa.array(names).take(pa.array(translated.top, mask=translated.abstained))),
        ("probability", pa.array(probabilities.max(axis=1))),
        ("probabilities", pa.StructArray.from_arrays(list(probabilities.T), names)),
        ("decided_by", pa.array(DECIDERS).take(translated.decided_by)),
    ]


def _rating_columns(rated: dict[str, Floats]) -> Columns:
    return [
        (name + ending, _numbers(values, np.isnan(values)))
        for name, own in rated.items()
        for ending, values in zip(("", "_low", "_high"), own, strict=True)
    ]


def write_relabelled(
    chunks: Iterable[Relabelled],
    output: str | Path,
    *,
    total: int | None = None,
    exact: bool = False,
    progress: Progress | None = None,
    on_chunk: Callable[[Relabelled], None] | None = None,
) -> RelabelSummary:
    """Write `output` whole, or raise and write nothing."""
    truncated = dropped = overruled = 0
    with RowWriter(output, exact=exact) as writer:
        for chunk in chunks:
            writer.write(chunk.table)
            writer.reject(chunk.rejected)
            truncated, dropped = truncated + chunk.truncated, dropped + chunk.dropped
            overruled += chunk.overruled
            if on_chunk:
                on_chunk(chunk)
            (progress or silent)("Relabelling", writer.written + writer.rejected, total)
        rows = writer.written + writer.rejected
        if not rows:
            raise InputError("The dataset has no rows, so nothing was written. Check the file.")
        current_limits().check_rejected(writer.rejected - dropped, rows, str(writer.first_rejected))
    return RelabelSummary(
        output=str(writer.path),
        rows=rows,
        written=writer.written,
        rejected=writer.rejected,
        rejected_file=str(writer.rejected_path) if writer.rejected else None,
        dropped=dropped,
        truncated=truncated,
        overruled=overruled,
        escaped=writer.escaped,
    )
