"""The rows of a space's datasets, as a review sees them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pyarrow as pa

from labelspace.arrays import Floats, Mask, normalised
from labelspace.labels.sides import Sampled, Side
from labelspace.labels.targets import Targets
from labelspace.modalities import modality_named
from labelspace.progress import Progress
from labelspace.space.loaded import FrozenSpace
from labelspace.space.members import Member
from labelspace.space.reference import fingerprints
from labelspace.space.rows.relabelling import BATCH_ROWS, Relabeller
from labelspace.space.translate.answers import print_of
from labelspace.space.translate.ratings import converted, estimates, label_ratios

_SHOWN_NUMBERS = 32  # of a vector
_MOST_ROWS = 5000  # of one dataset, at random


@dataclass(frozen=True)
class Row:
    dataset: str
    row: int  # its place among the dataset's readable rows, from 1
    id: str
    split: str | None
    sample: str
    fingerprint: str
    weight: float  # how many of the dataset's rows it stands for


@dataclass(frozen=True)
class ReviewRows:
    """One taxonomy's rows that have a label or a rating, for one attribute."""

    side: Side
    rows: list[Row]
    given: dict[str, Floats]  # every rating, with NaN where a row lacks it

    def take(self, mask: Mask) -> "ReviewRows":
        given = {name: values[mask] for name, values in self.given.items()}
        return ReviewRows(self.side.take(mask), [*compress(self.rows, mask)], given)

    def parts(self) -> tuple["ReviewRows", "ReviewRows"]:
        """Those that have a label, and those that have only ratings."""
        labelled = self.side.targets.labelled
        return self.take(labelled), self.take(~labelled)

    def originals(self) -> list[str]:
        """Each row's labels and ratings, for a person to read."""
        targets = self.side.targets
        shown = []
        for at, codes in enumerate(targets.codes.tolist()):
            labels = [targets.names[code] for code in dict.fromkeys(codes) if code >= 0]
            ratings = [f"{n} {own[at]:g}" for n, own in self.given.items() if np.isfinite(own[at])]
            shown.append("; ".join(labels + ratings))
        return shown

    def rating_estimates(self, space: FrozenSpace, name: str) -> Floats:
        """(rows, 3): as a merge gives them, with their intervals."""
        targets, samples = self.side.targets, self.side.samples
        attribute, taxonomy = targets.attribute, targets.taxonomy
        return estimates(space, attribute, taxonomy, samples, targets.codes, {}, samples)[name].T

    def label_chances(self, space: FrozenSpace, to: str) -> Floats:
        """(rows, labels), for rows that have only ratings."""
        attribute, samples = self.side.targets.attribute, self.side.samples
        alone = space.gaussians(to, attribute).probabilities(samples)
        return normalised(alone * label_ratios(space, attribute, to, samples, self.given) + 1e-300)


def gather(
    space: FrozenSpace,
    members: Sequence[Member],
    attributes: Collection[str],
    wanted: Mapping[str, Collection[int]],
    rng: np.random.Generator,
    progress: Progress,
) -> dict[tuple[str, str], ReviewRows]:
    """By taxonomy and attribute: a seeded part of the rows, and all that are `wanted`."""
    parts: dict[tuple[str, str], list[ReviewRows]] = {}
    for member in members:
        relabeller, total = Relabeller(space, taxonomy=member.taxonomy), member.dataset.count()
        share, seen, needed = min(1, _MOST_ROWS / max(total, 1)), 0, [*wanted.get(member.name, ())]
        for batch in space.aligned(member.dataset).batches(BATCH_ROWS):
            places = range(seen + 1, (seen := seen + len(batch)) + 1)
            taken = (rng.random(len(batch)) < share) | np.isin(places, needed)
            batch = replace(batch, table=pa.table({}), lines=places)
            placed = relabeller.place(batch.take(np.flatnonzero(taken).tolist()))
            kept = placed.batch
            progress(f"Reading {member.name}", seen, total)
            if not len(kept):
                continue
            texts = map(_shown, modality_named(space.modality).merged_column(kept).to_pylist())
            shown = kept.lines, kept.ids, kept.splits, texts, map(print_of, kept.samples)
            rows = [Row(member.name, *each, 1 / share) for each in zip(*shown, strict=True)]
            taxonomy, prints = member.taxonomy, fingerprints(kept.samples)
            for attribute in {*kept.labels, *kept.ratings} & {*attributes}:
                samples, _, codes = placed.attributes[attribute]
                assert samples is not None
                targets = Targets(taxonomy, attribute, [], codes)
                if attribute in kept.labels:
                    targets = space.gaussians(taxonomy, attribute).targets(taxonomy, codes)
                given = dict.fromkeys(space.scales(attribute), np.full(len(kept), np.nan))
                given |= converted(space, attribute, kept.ratings.get(attribute, {}), taxonomy)
                found = ReviewRows(Side(targets, samples, prints), rows, given)
                found = found.take(np.any([targets.labelled, *map(np.isfinite, given.values())], 0))
                parts.setdefault((taxonomy, attribute), []).append(found)
    joined = {key: _joined(each) for key, each in sorted(parts.items())}
    return {key: each for key, each in joined.items() if each.rows}


def _shown(sample: str | list[float]) -> str:
    if isinstance(sample, str):
        return sample
    more = ", ..." if sample[_SHOWN_NUMBERS:] else ""
    return f"[{', '.join(f'{number:.6g}' for number in sample[:_SHOWN_NUMBERS])}{more}]"


def _joined(parts: list[ReviewRows]) -> ReviewRows:
    sides = [part.side for part in parts]
    names = max((each.targets.names for each in sides), key=len)
    side = Side(
        replace(Targets.joined([each.targets for each in sides]), names=names),
        Sampled.joined([each.samples for each in sides]),
        np.concatenate([each.prints for each in sides]),
    )
    given = {name: np.concatenate([each.given[name] for each in parts]) for name in parts[0].given}
    return ReviewRows(side, [row for part in parts for row in part.rows], given)
