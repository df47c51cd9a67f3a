"""A space's ratings beside its taxonomies: rows' estimates, and each label's distribution."""

import numpy as np

from labelspace.arrays import Codes, Floats
from labelspace.data.rating_columns import raters_mean
from labelspace.labels.names import grade, is_worded, words
from labelspace.labels.records import Record
from labelspace.labels.sides import Sampled
from labelspace.ratings.labels import RatedLabels
from labelspace.ratings.records import Conversion, Pairs
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Calibration, Review
from labelspace.space.translate.tables import side_of

_SHOWN_ROWS = 1500


class Distribution(Record):
    """Of a label's rows. Nine in ten lie from `low` to `high`."""

    mean: float
    low: float
    high: float


def rated_labels(space: FrozenSpace, attribute: str, name: str, taxonomy: str) -> RatedLabels:
    if (key := (attribute, name, taxonomy)) not in space.rated:
        layer, side = space.gaussians(taxonomy, attribute), side_of(space, attribute, taxonomy)
        named = _named(space, attribute, name, layer.names)
        labels = RatedLabels.of(space.scales(attribute)[name], layer, side, named)
        space.rated[key] = labels.revised(layer.names, _pairs(space, key))
    return space.rated[key]


def _named(space: FrozenSpace, attribute: str, name: str, labels: list[str]) -> Floats:
    """Where each label's name puts it, in sds of the names. A text space reads a name as a sample.
    Elsewhere a word such as `poor` counts, if there is only one rating that it can be about."""
    found, scales = np.full(len(labels), np.nan), space.scales(attribute)
    if space.manifest.use_names and space.embed_names and any(map(is_worded, labels)):
        samples = space.encode([" ".join(words(each)) or "?" for each in labels]).samples[attribute]
        found = np.where([*map(is_worded, labels)], scales[name].predict(samples)[0], np.nan)
    elif space.manifest.use_names and len(scales) == 1:
        found = np.array([*map(grade, labels)], float)
    if len(known := found[np.isfinite(found)]):
        found = (found - known.mean()) / (known.std() + 1e-9)
    return np.asarray(np.nan_to_num(found))


def _pairs(space: FrozenSpace, key: tuple[str, str, str]) -> list[Pairs]:
    """Those of the rating's last calibration, and of the last review into each target since."""
    found: dict[str | None, list[Pairs]] = {}
    for each in (*space.manifest.ratings, *space.manifest.additions):
        if isinstance(each, Review):
            found[each.to] = each.pairs
        elif isinstance(each, Calibration):
            own = [(each.attribute, rating.name) for rating in each.ratings]
            found = {None: each.pairs} if key[:2] in own else found
    return [p for own in found.values() for p in own if (p.attribute, p.rating, p.taxonomy) == key]


def converted(
    space: FrozenSpace, attribute: str, given: dict[str, Floats], taxonomy: str | None
) -> dict[str, Floats]:
    """The mean of each row's raters, in the rating's own units. NaN where it has none."""
    found = {}
    for name, scale in space.scales(attribute).items():
        if name in given:
            how = scale.rating.conversions.get(taxonomy or "", Conversion())
            found[name] = how.times * raters_mean(given[name]) + how.plus
    return found


def estimates(
    space: FrozenSpace,
    attribute: str,
    taxonomy: str | None,
    samples: Sampled | None,
    codes: Codes,
    given: dict[str, Floats],
    located: Sampled,
) -> dict[str, Floats]:
    """(3, rows) for each rating: its estimate and 90% interval. A row keeps one that is `given`.

    A rating that reads only coordinates takes those that are `located` with the row's label.
    """
    found, labelled = {}, codes[:, 0] >= 0
    for name, scale in space.scales(attribute).items():
        read = samples if scale.rating.predictor else located
        own = scale.estimate(read) if read else np.full((3, len(codes)), np.nan)
        if scale.rating.predictor and labelled.any():
            labels = rated_labels(space, attribute, name, taxonomy or "")
            own[:, labelled] = labels.estimate(samples and samples.take(labelled), codes[labelled])
        found[name] = np.where(np.isfinite(given[name]), given[name], own) if name in given else own
    return found


def label_ratios(
    space: FrozenSpace, attribute: str, target: str, samples: Sampled, given: dict[str, Floats]
) -> Floats:
    """(rows, target labels): what the rows' ratings say besides their samples."""
    ratios = np.ones((len(samples), len(space.gaussians(target, attribute).names)))
    for name, values in given.items():
        if (rated := np.isfinite(values)).any():
            labels = rated_labels(space, attribute, name, target)
            ratios[rated] *= labels.ratios(samples.take(rated), values[rated])
    return ratios


def distributions(
    space: FrozenSpace, attribute: str, taxonomy: str
) -> dict[str, dict[str, Distribution]]:
    """By label and rating, from the rows that the space has kept."""
    found = {name: dict[str, Distribution]() for name in space.gaussians(taxonomy, attribute).names}
    if not space.scales(attribute):
        return found
    side = side_of(space, attribute, taxonomy).some(_SHOWN_ROWS)
    row, code = side.targets.entries()
    samples = side.samples.take(row)
    every = estimates(space, attribute, taxonomy, samples, code[:, None], {}, samples)
    for name, rows in every.items():
        limits = rated_labels(space, attribute, name, taxonomy).limits
        for at in np.unique(code):
            own = rows[:, code == at]
            reach = np.hypot(1.645 * own[0].std(), np.mean(own[2] - own[1]) / 2)
            mean, low, high = (own[0].mean() + np.array([0, -reach, reach])).clip(*limits[:, at])
            found[side.targets.names[at]][name] = Distribution(mean=mean, low=low, high=high)
    return found
