"""Ratings for a space, from rated datasets. A fit and `calibrate` both get theirs here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from labelspace.arrays import Floats
from labelspace.data.dataset import Dataset
from labelspace.data.rating_columns import raters_mean
from labelspace.errors import InputError
from labelspace.formats.columns import find_column
from labelspace.labels.records import Band, changed
from labelspace.labels.sides import Sampled
from labelspace.progress import Progress
from labelspace.ratings.fitting import TELLING, ceiling, conversion, fit_rating, population
from labelspace.ratings.records import Conversion, Pairs, Rating
from labelspace.regression.kernel import Kernel
from labelspace.space.extend.examples import Projected, project_examples
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Calibration
from labelspace.space.members import Member
from labelspace.space.translate.tables import side_of

_LEAST_ROWS, _MOST_ROWS = 3, 30_000  # of one dataset
_MOST_PAIRS = 1000
_ALIKE = 0.5  # of a rating's sd: a conversion that moves it less is taken for none
_TAKEN = re.compile(
    r"\d+(_sd)?|source|label|probability|probabilities|decided_by|original|allowed|estimate"
    r"|(.*_)?(low|high)"
)


@dataclass(frozen=True)
class _Rated:
    """One dataset's rows that have one rating."""

    member: Member
    samples: Sampled
    raters: Floats  # (rows, raters)
    declared: tuple[float, float] | None
    labels: list[tuple[str, ...]]  # each row's, if the dataset has any

    @property
    def values(self) -> Floats:
        return raters_mean(self.raters)

    @property
    def span(self) -> tuple[float, float]:
        return self.declared or (np.nanmin(self.raters), np.nanmax(self.raters))


def calibrate(
    space: FrozenSpace, dataset: Dataset, attribute: str, ratings: Sequence[str]
) -> Calibration:
    """`ratings` are numeric columns of `dataset`. Rows that lack one are skipped for it."""
    space.attribute(attribute)
    columns = [ratings] if isinstance(ratings, str) else list(dict.fromkeys(ratings))
    if not columns:
        raise InputError("No ratings were named. Name at least one numeric column.")
    columns = [find_column(column, dataset.schema, "The rated data") for column in columns]
    for name in (c for c in columns for each in space.reviews if each.to == f"{attribute}.{c}"):
        raise InputError(
            f"A review has given rows their {name!r}, in the units that it has now. To calibrate "
            "anew, give the column another name."
        )
    dataset = dataset.rated({attribute: {column: column for column in columns}})
    projected = project_examples(space, "ratings", dataset)
    found = _calibration(space, attribute, [(Member("ratings", "", dataset), projected)])
    return changed(found, warnings=[*projected.warnings, *found.warnings])


def fit_ratings(
    space: FrozenSpace, members: Sequence[Member], progress: Progress
) -> tuple[list[Calibration], Mapping[str, Projected]]:
    """One for each attribute that some of the `members` rate, and those members' rows by name."""
    rated = [each for each in members if each.dataset.ratings]
    rows = {m.name: project_examples(space, m.name, m.dataset, progress=progress) for m in rated}
    progress("Fitting the ratings", 0, None)
    attributes = dict.fromkeys(attribute for each in rated for attribute in each.dataset.ratings)
    return [_calibration(space, a, [(m, rows[m.name]) for m in rated]) for a in attributes], rows


def check_rating_names(attribute: str, names: Sequence[str]) -> None:
    for name in filter(_TAKEN.fullmatch, names):
        raise InputError(
            f"A rating cannot be named {name!r}: outputs may already have {attribute}_{name}. "
            "Give it another name."
        )


def _calibration(
    space: FrozenSpace, attribute: str, datasets: Sequence[tuple[Member, Projected]]
) -> Calibration:
    by_name: dict[str, list[_Rated]] = {}
    warnings = []
    for member, rows in datasets:
        samples = rows.samples[attribute]
        check_rating_names(attribute, list(rows.ratings.get(attribute, {})))
        for name, raters in rows.ratings.get(attribute, {}).items():
            rated = np.flatnonzero(rows.usable & np.isfinite(raters).any(axis=1))
            require_varied(name, member.name, raters_mean(raters[rated]))
            if skipped := int(rows.usable.sum()) - len(rated):
                warnings.append(f"{skipped:,} rows have no number in {name!r}, and were skipped.")
            rated = rated[np.argsort(rows.prints[rated], kind="stable")[:_MOST_ROWS]]
            declared, labels = member.dataset.scale(name), rows.labels.get(attribute)
            labels = [labels[at] for at in rated] if labels else []
            own = _Rated(member, samples.take(rated), raters[rated], declared, labels)
            by_name.setdefault(name, []).append(own)
    ratings = [_rating(space, attribute, name, own, warnings) for name, own in by_name.items()]
    warnings += [
        f"{attribute!r} says little about {each.name!r} (r = {each.r:.2f} on rows left out), so "
        "a sample's estimate will stay near the mean."
        for each in ratings
        if each.r < TELLING
    ]
    pairs = [
        _pairs(space, attribute, name, each)
        for name, own in by_name.items()
        for each in own
        if each.labels
    ]
    return Calibration(attribute=attribute, ratings=ratings, pairs=pairs, warnings=warnings)


def _pairs(space: FrozenSpace, attribute: str, name: str, rows: _Rated) -> Pairs:
    taxonomy, values = rows.member.taxonomy, rows.values.tolist()
    layer = space.gaussians(taxonomy, attribute)
    found = [
        (layer.names[code], value)
        for labels, value in zip(rows.labels, values, strict=True)
        for code in map(layer.find, labels)
        if code is not None
    ][:_MOST_PAIRS]
    labels, values = [label for label, _ in found], [value for _, value in found]
    return Pairs(attribute=attribute, rating=name, taxonomy=taxonomy, labels=labels, values=values)


def require_varied(name: str, dataset: str, values: Floats) -> None:
    if len(values) < _LEAST_ROWS or not np.ptp(values):
        raise InputError(
            f"The rating {name!r} of {dataset!r} holds {len(values)} numbers, {len(set(values))} "
            f"of them distinct. It needs at least {_LEAST_ROWS} that are not all the same."
        )


def _rating(
    space: FrozenSpace, attribute: str, name: str, datasets: list[_Rated], warnings: list[str]
) -> Rating:
    """In the units of the first dataset."""
    record, first = space.attribute(attribute), datasets[0]
    shares, kernel = np.add(record.shares or [1.0] * record.axes, 1e-3), None
    if first.samples.values is not None:
        embedded = bool(space.manifest.inputs.backbone)
        kernel = space.reference.kernel(attribute)
        kernel = kernel or Kernel.of(first.samples.values, shared_units=embedded)
    rating, conversions = fit_rating(name, first.samples, first.values, shares, kernel), {}
    for at, other in enumerate(datasets[1:], 1):
        if linked := _linked(rating, first, other):
            how = conversions[other.member.taxonomy] = linked[0]
            ends = (f"{end:g} becomes {how.times * end + how.plus:.3g}" for end in other.span)
            warnings.append(
                f"{other.member.name} rates {name!r} on another scale than {first.member.name}: "
                f"its {' and its '.join(ends)}. That rests on {linked[1]}"
            )
            datasets[at] = replace(other, raters=how.times * other.raters + how.plus)
    samples = Sampled.joined([each.samples for each in datasets])
    if datasets[1:]:
        values = np.concatenate([each.values for each in datasets])
        rating = fit_rating(name, samples, values, shares, kernel)
    span = Band.between(*first.declared) if first.declared else rating.span
    top = ceiling([each.raters for each in datasets])
    populations = {}
    for each in space.with_rows(attribute):
        others = side_of(space, attribute, each).samples
        if kernel and others.values is not None:
            populations[each] = population(rating, samples, others, kernel)
    rating = changed(rating, span=span, declared=bool(first.declared), ceiling=top)
    return changed(rating, conversions=conversions, populations=populations)


def _linked(rating: Rating, first: _Rated, other: _Rated) -> tuple[Conversion, str] | None:
    """None if the two have one scale. Else the conversion, and what it rests on."""
    if first.declared and first.declared == other.declared:
        return None
    how = conversion(rating, other.samples, other.values)
    basis = (
        "their samples, and so on like samples deserving like ratings in both. If one dataset's "
        "raters are more generous, that looks like a shift of its scale, and is taken off too."
    )
    if how is None:
        times = np.ptp(first.span) / np.ptp(other.span)
        how = Conversion(times=times, plus=first.span[0] - times * other.span[0])
        basis = "the ends of the two scales alone, because the samples say too little."
    moved = np.sqrt(np.mean((how.times * other.values + how.plus - other.values) ** 2))
    if not (first.declared and other.declared) and moved < _ALIKE * first.values.std():
        return None
    return how, basis
