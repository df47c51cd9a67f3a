"""A new taxonomy on a frozen space: from examples, from links, or from stated Gaussians."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from labelspace.arrays import Indices
from labelspace.config.declarations import Declared
from labelspace.config.documents import Document, Text, validate
from labelspace.config.project import Name
from labelspace.data.dataset import Dataset
from labelspace.errors import ConflictError, InputError, Remedy
from labelspace.kinds.base import Beside
from labelspace.kinds.classes.placement import place
from labelspace.kinds.classes.priors import MeanPrior
from labelspace.kinds.classes.readout import fit_readout
from labelspace.kinds.gaussians import MIN_SD, Gaussians, within_covariance
from labelspace.labels.declaring import scale_warnings, with_stated
from labelspace.labels.records import Label, Layer, Link, changed
from labelspace.labels.sides import Sampled, Side
from labelspace.labels.targets import LabelFinder, Targets
from labelspace.limits import current_limits
from labelspace.progress import Progress
from labelspace.space.extend.description import confused_labels, scarce_labels, with_examples
from labelspace.space.extend.examples import Projected, project_examples
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Taxonomy
from labelspace.space.translate.tables import estimated, hints_of, side_of
from labelspace.translation.records import Translation

_MOST_KNOWN = 200
_LATEST = 4
_LINK_AFFINITY = 100.0  # the prior odds of a declared link against all other labels together
_POINTS = 4000  # drawn from a taxonomy to stand for its data

_Listed = BeforeValidator(lambda value: [value] if np.isscalar(value) else value)
_Coordinate = Annotated[float, Field(ge=-1e3, le=1e3)]
_Spread = Annotated[float, Field(ge=1e-6, le=1e3)]


class _Named(Document):
    name: Name


class _Links(Document):
    links: dict[Text, dict[Text, dict[Text, Annotated[list[Text], _Listed]]]]


class _Gaussian(Document):
    mean: Annotated[list[_Coordinate], _Listed]
    sd: Annotated[list[_Spread], _Listed]


class _Gaussians(Document):
    gaussians: dict[Text, dict[Text, _Gaussian]]


def from_examples(
    space: FrozenSpace,
    name: str,
    dataset: Dataset,
    *,
    links: Mapping[str, Any] | None = None,
    declared: Mapping[str, Declared] | None = None,
    progress: Progress | None = None,
) -> Taxonomy:
    """Place each label among its examples. `links`, as in `from_links`, guide translation."""
    name = free_name(space, name)
    if not dataset.attributes:
        raise InputError(
            f"The examples have no labels for {next(iter(space.axes))!r}. {Remedy.LABELS}"
        )
    for attribute, found in dataset.label_counts().items():
        require_labels(name, space.attribute(attribute).name, found)
    stated = _checked_links(space, links) if links else []
    declared = declared or {}
    for attribute in {*(link.attribute for link in stated), *declared} - {*dataset.attributes}:
        raise InputError(
            f"The links or declarations name {attribute!r}, which the examples do not label."
        )
    projected = project_examples(space, name, dataset, progress=progress)
    layers, warnings, linked, sides, besides = [], list(projected.warnings), [], {}, {}
    for attribute, rows in projected.labels.items():
        names = list(dataset.label_counts()[attribute])
        own = [_spelt_as(link, names) for link in stated if link.attribute == attribute]
        # A linked label that no example has is placed by its links alone.
        targets = Targets.of(name, attribute, rows, [*names, *(link.label for link in own)])
        known, period = declared.get(attribute, Declared()), space.attribute(attribute).period
        known = known.checked(targets.names, f"{name!r}, {attribute}", period)
        targets = replace(targets, declared=known, weights=projected.weights)
        hints = replace(hints_of(space), links={**hints_of(space).links, name: own})
        side, used, layer = _placed(space, projected, targets, own)
        predicted = Gaussians(layer).probabilities(side.samples.take(used))
        if off_scale := space.kind(attribute).off_scale(targets.take(used), predicted, hints):
            targets, own = targets.without(off_scale), [e for e in own if e.label not in off_scale]
            side, used, layer = _placed(space, projected, targets, own)
        sides[attribute] = examples = side.take(used)
        warnings += scarce_labels(layer) + confused_labels(layer, estimated=True)
        with_rows = space.with_rows(attribute).items()
        others = {other: (each, side_of(space, attribute, other)) for other, each in with_rows}
        layer, besides[attribute] = space.kind(attribute).place(layer, examples, others, hints)
        layer = with_stated(changed(layer, off_scale=off_scale), examples.targets)
        warnings += scale_warnings(layer, use_names=hints.use_names)
        layers.append(with_examples(layer, targets, side.samples, used, projected.rows))
        linked += own
    placed = Taxonomy(name=name, origin="examples", layers=layers, links=linked, warnings=warnings)
    return translated(space, placed, sides, besides)


def translated(
    space: FrozenSpace,
    taxonomy: Taxonomy,
    sides: Mapping[str, Side] | None = None,
    besides: Mapping[str, Mapping[str, Beside]] | None = None,
) -> Taxonomy:
    """`taxonomy`, with its translations to and from the fitted ones, the latest others that have
    rows, and any that it links to. The rest are estimated when they are first wanted.

    Both mappings are by attribute: its own rows, and how it lies beside each other taxonomy.
    """
    grown, found = space.with_addition(taxonomy), list[Translation]()
    for attribute in taxonomy.attributes:
        side, beside = (sides or {}).get(attribute), (besides or {}).get(attribute, {})
        every, linked = list(space.with_rows(attribute)), [e.taxonomy for e in taxonomy.links]
        wanted = {*space.layers(attribute, "fit"), *every[-_LATEST:], *linked}
        for name in (each for each in every if each in wanted):
            found += estimated(grown, attribute, name, taxonomy.name, side, beside.get(name))
    return changed(taxonomy, translations=found)


def _placed(
    space: FrozenSpace, projected: Projected, targets: Targets, links: list[Link]
) -> tuple[Side, Indices, Layer]:
    """Every row, those that are examples, and the Gaussians of those."""
    attribute = targets.attribute
    samples, kernel = projected.samples[attribute], space.reference.kernel(attribute)
    side = Side(targets, samples, projected.prints, samples.points)
    if kernel and samples.values is not None:
        side = replace(side, scaled=kernel.scaled(samples.values))
    used = np.flatnonzero(targets.labelled & projected.usable)
    counts = targets.take(used).counts().tolist()
    require_labels(targets.taxonomy, attribute, dict(zip(targets.names, counts, strict=True)))
    embedded = bool(space.manifest.inputs.backbone)
    return side, used, place(side.take(used), _mean_prior(space, targets, links), embedded=embedded)


def from_links(space: FrozenSpace, name: str, links: Mapping[str, Any]) -> Taxonomy:
    """`links` is {attribute: {new label: {taxonomy: label or labels}}}.

    A new label is the mixture of the labels that it names, weighted by their frequency.
    """
    name = free_name(space, name)
    declared = _checked_links(space, links)
    layers = [
        _linked_layer(space, attribute, [link for link in declared if link.attribute == attribute])
        for attribute in dict.fromkeys(link.attribute for link in declared)
    ]
    return _stated(name, "links", layers, declared)


def from_gaussians(space: FrozenSpace, name: str, gaussians: Mapping[str, Any]) -> Taxonomy:
    """`gaussians` is {attribute: {label: {mean, sd}}}; one sd may stand for every axis."""
    name = free_name(space, name)
    stated = validate(_Gaussians, {"gaussians": gaussians}, "The taxonomy").gaussians
    layers = []
    for attribute, entries in stated.items():
        axes, labels = space.attribute(attribute).axes, []
        for label, entry in entries.items():
            if len(entry.mean) != axes or len(entry.sd) not in (1, axes):
                raise InputError(
                    f"{attribute!r} has {axes} axes, but {label!r} has {len(entry.mean)} means and "
                    f"{len(entry.sd)} sds. Give {axes} of each."
                )
            labels.append(Label(name=label, mean=entry.mean, sd=entry.sd * (axes // len(entry.sd))))
        layers.append(Layer(attribute=attribute, labels=labels))
    return _stated(name, "gaussians", layers, [])


def require_labels(taxonomy: str, attribute: str, counts: Mapping[str, int]) -> None:
    """Refuse a layer with nothing to tell apart, or with more labels than the limit."""
    used = [f"{name!r} ({count:,} rows)" for name, count in counts.items() if count]
    if len(used) < 2:
        found = f"only the label {used[0]}" if used else "no labelled row (0 rows)"
        raise InputError(
            f"Taxonomy {taxonomy!r} has {found} to learn {attribute!r} from. It needs at least "
            "two labels outside its test split: check the label column, or state the same "
            "`taxonomy` for this dataset and another."
        )
    check_label_count(taxonomy, len(counts))


def check_label_count(name: str, labels: int) -> None:
    limits = current_limits()
    if labels > limits.labels_per_taxonomy:
        raise limits.exceeded("labels_per_taxonomy", f"Taxonomy {name!r} has {labels:,} labels")


def free_name(space: FrozenSpace, name: str) -> str:
    name = validate(_Named, {"name": name}, "The taxonomy").name
    if name in (*space.taxonomies, *space.unlabelled):
        raise ConflictError(f"Space {space.name!r} already has a taxonomy {name!r}. Name another.")
    return name


def _stated(name: str, origin: Any, layers: list[Layer], links: list[Link]) -> Taxonomy:
    warnings = []
    if not layers or not all(layer.labels for layer in layers):
        raise InputError(f"Taxonomy {name!r} has no labels (0). Give them under their attribute.")
    for layer in layers:
        check_label_count(name, len(layer.labels))
        if not all(label.name.strip() for label in layer.labels):
            raise InputError(f"A label of {name!r} has an empty name. Name it.")
        if len(layer.labels) == 1:
            warnings.append(f"{layer.labels[0].name!r} is the only (1) {layer.attribute} label.")
        warnings += confused_labels(layer, estimated=False)
    return Taxonomy(name=name, origin=origin, layers=layers, links=links, warnings=warnings)


def _mean_prior(space: FrozenSpace, targets: Targets, links: list[Link]) -> MeanPrior:
    attribute, fitted = targets.attribute, space.layers(targets.attribute, "fit")
    labels = [(name, label) for name, each in fitted.items() for label in each.layer.labels]
    common = sorted(labels, key=lambda each: -each[1].count)[:_MOST_KNOWN]
    known = {(name, label.name): label.mean for name, label in common if label.count}
    for link in links:
        gaussians = space.gaussians(link.taxonomy, attribute)
        known[link.taxonomy, link.same_as] = gaussians.means[gaussians.find(link.same_as)].tolist()
    affinity = np.ones((len(targets.names), len(known)))
    for link in links:
        column = list(known).index((link.taxonomy, link.same_as))
        affinity[targets.names.index(link.label), column] = _LINK_AFFINITY * len(known)
    return MeanPrior(within_covariance(fitted.values()), np.array(list(known.values())), affinity)


def _checked_links(space: FrozenSpace, links: Mapping[str, Any]) -> list[Link]:
    found = []
    for attribute, labels in validate(_Links, {"links": links}, "The taxonomy").links.items():
        space.attribute(attribute)
        for label, sources in labels.items():
            if not any(sources.values()):
                raise InputError(f"{label!r} is linked to nothing. Give it {{TAXONOMY: LABEL}}.")
            for taxonomy, names in sources.items():
                known = space.gaussians(taxonomy, attribute)
                spelt = dict.fromkeys(known.names[known.position(n, taxonomy)] for n in names)
                found += [
                    Link(attribute=attribute, label=label, taxonomy=taxonomy, same_as=each)
                    for each in spelt
                ]
    return found


def _spelt_as(link: Link, names: list[str]) -> Link:
    position = LabelFinder(names)(link.label)
    return link if position is None else changed(link, label=names[position])


def _linked_layer(space: FrozenSpace, attribute: str, links: list[Link]) -> Layer:
    names = list(dict.fromkeys(link.label for link in links))
    check_label_count("new", len(names))
    sources = {link.taxonomy: space.gaussians(link.taxonomy, attribute) for link in links}
    members = {name: np.zeros((len(names), len(each.names))) for name, each in sources.items()}
    for link in links:
        old = sources[link.taxonomy].find(link.same_as)
        members[link.taxonomy][names.index(link.label), old] = 1
    member = np.concatenate(list(members.values()), axis=1)  # (new labels, old labels)
    means, sds, priors, counts = (
        np.concatenate([getattr(each, field) for each in sources.values()])
        for field in ("means", "sds", "prior", "counts")
    )
    weights = member * priors / (member @ priors)[:, None]
    mean = weights @ means
    sd = np.sqrt(np.maximum(weights @ (sds**2 + means**2) - mean**2, MIN_SD**2))
    labels = [
        Label(name=name, mean=centre.tolist(), sd=spread.tolist(), count=int(count))
        for name, centre, spread, count in zip(names, mean, sd, member @ counts, strict=True)
    ]
    correlation = np.mean([each.correlation for each in sources.values()], axis=0)
    layer = Layer(attribute=attribute, labels=labels, correlation=correlation.tolist())
    # The readout is fitted so that a new label is as probable as the labels that it names.
    gaussians = Gaussians(layer)
    points = gaussians.draws(max(2, _POINTS // len(names))).reshape(-1, mean.shape[1])
    samples = Sampled(points, np.tile(space.attribute(attribute).sd, (len(points), 1)))
    odds = 1e-12 + sum(sources[name].probabilities(samples) @ members[name].T for name in sources)
    shares = odds / np.sum(odds, axis=1, keepdims=True)
    readout = fit_readout(gaussians.log_density(points), points, shares, gaussians.prior)
    return changed(layer, readout=readout)
