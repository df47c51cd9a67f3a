"""A new taxonomy with no examples: from its labels' names and definitions, or their ranges."""

from collections.abc import Mapping

import numpy as np

from labelspace.config.declarations import Declared
from labelspace.errors import InputError
from labelspace.space.extend.registration import check_label_count, free_name
from labelspace.space.labels.bands.placing import Banded, band_layer
from labelspace.space.labels.bands.populations import Offset
from labelspace.space.labels.bands.units import Units
from labelspace.space.labels.declaring import with_declared
from labelspace.space.labels.layers import units_of
from labelspace.space.labels.names import words
from labelspace.space.labels.placement import within_covariance
from labelspace.space.labels.targets import Targets
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Detail, Label, Layer, Readout, Taxonomy, Translation
from labelspace.space.reference import Placed, fingerprints
from labelspace.space.translate.estimation.joining import translate_layer
from labelspace.space.translate.estimation.sides import Side

_SCALE = 20.0  # log odds for each unit of cosine: what sentence models are commonly trained with
_LEAST_LEAD = 0.15  # of cosine, over the middle label
_WHISPER = 1e-3  # the axes' say, where the sample itself is at hand
_DRAWS = 2000


def from_names(space: FrozenSpace, name: str, declared: Mapping[str, Declared]) -> Taxonomy:
    name, layers, translations = free_name(space, name), [], list[Translation]()
    if space.manifest.format_version == 1:
        raise InputError(
            f"{space.name}@{space.version} can place no taxonomy by its names alone. Fit it again "
            "with the default method, or give examples or links."
        )
    for attribute, stated in declared.items():
        listed = [*stated.order, *stated.ranges, *stated.definitions, *stated.parents]
        names = [each for each in dict.fromkeys(listed) if each not in stated.parents.values()]
        if len(names) < 2 or not all(map(str.strip, names)):
            raise InputError(
                f"Taxonomy {name!r} needs two {attribute} labels or more, each with a name."
            )
        check_label_count(name, len(names))
        stated = stated.checked(names, f"{name!r}, {attribute}", space.attribute(attribute).period)
        targets = Targets(name, attribute, names, np.arange(len(names))[:, None], stated)
        layer, side = _by_ranges(space, targets) or _by_meaning(space, targets)
        layer = with_declared(layer, stated)
        layers.append(layer)
        translations += translate_layer(space, side, layer, [], {})
    warning = (
        f"Taxonomy {name!r} is unverified: no example has placed its labels or checked their "
        "probabilities. Add it again with examples, or review some rows."
    )
    return Taxonomy(
        name=name, origin="names", layers=layers, warnings=[warning], translations=translations
    )


def _by_ranges(space: FrozenSpace, targets: Targets) -> tuple[Layer, Side] | None:
    """On an axis that has units, ranges say where the bands lie."""
    units, declared = units_of(space, targets.attribute), targets.declared
    if not isinstance(units, Units) or len(declared.ranges) < len(targets.names):
        return None
    order = np.array(declared.ranking(targets.names))
    ranges = [declared.bounds(targets.names[at]) for at in order]
    cuts, rng = units.place(np.array([low for low, _ in ranges[1:]])), np.random.default_rng(0)
    sd = np.full((_DRAWS, 1), min(space.attribute(targets.attribute).sd[0], 0.99))
    points, noise = rng.standard_normal((2, _DRAWS, 1)) * [np.sqrt(1 - sd**2), sd]
    codes = order[np.searchsorted(cuts, points + noise)]
    rows = Placed(rng.integers(2**63, size=_DRAWS, dtype=np.uint64), points, sd)
    side = Side(
        Targets(targets.taxonomy, targets.attribute, targets.names, codes, declared), rows, None
    )
    layer = band_layer(
        Banded(side, order, True, cuts, np.eye(len(cuts)), Offset()), cuts, 0, ranges
    )
    # The draws give each label's share of the axis, but they are no examples.
    labels = [
        label.model_copy(
            update={"count": 0, "f1": None, "frequency": (label.count + 1) / (_DRAWS + len(order))}
        )
        for label in layer.labels
    ]
    return layer.model_copy(update={"labels": labels, "scores": None}), side


def _by_meaning(space: FrozenSpace, targets: Targets) -> tuple[Layer, Side]:
    """A sample is as likely a label's as it is alike in meaning to the label's own words."""
    attribute, declared = targets.attribute, targets.declared
    if space.embed_names is None:
        raise InputError(
            f"Only a space of texts can place labels by what they mean. Give examples of "
            f"{targets.taxonomy!r}, links, or `ranges` where the space's own labels have some."
        )
    texts = [
        ": ".join(filter(None, (" ".join(words(name)) or name, declared.definitions.get(name))))
        for name in targets.names
    ]
    encoded = space.encode(texts)
    meanings = space.embed_names(texts).astype(float)
    weights = np.zeros(encoded.values.shape)
    weights[:, : meanings.shape[1]] = meanings / np.square(meanings).sum(axis=1, keepdims=True)
    detail = Detail(
        weights=weights.round(5).tolist(),
        bias=[0.0] * len(texts),
        scale=_SCALE,
        absent=1 / _WHISPER,
    )
    fitted = [t.layer(attribute) for t in space.manifest.taxonomies if attribute in t.attributes]
    sd = np.sqrt(within_covariance(fitted).diagonal()).tolist()
    points = encoded.coordinates[attribute]
    layer = Layer(
        attribute=attribute,
        labels=[
            Label(name=n, mean=mean, sd=sd)
            for n, mean in zip(targets.names, points.tolist(), strict=True)
        ],
        readout=Readout(
            sharpness=_WHISPER,
            detail=detail,
            least_lead=_SCALE * _LEAST_LEAD if texts[2:] else None,
        ),
    )
    rows = Placed(fingerprints(texts), points, encoded.sd[attribute])
    return layer, Side(targets, rows, None, encoded.embeddings)
