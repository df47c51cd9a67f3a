"""A new taxonomy with no examples: from its labels' names and definitions, or their ranges."""

from collections.abc import Mapping

import numpy as np

from labelspace.config.declarations import Declared
from labelspace.errors import InputError
from labelspace.kinds.gaussians import within_covariance
from labelspace.labels.declaring import with_declared
from labelspace.labels.names import words
from labelspace.labels.records import Detail, Label, Layer, Readout
from labelspace.labels.sides import Side
from labelspace.labels.targets import Targets
from labelspace.space.extend.registration import check_label_count, free_name, translated
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Taxonomy
from labelspace.space.reference import fingerprints

_SCALE = 20.0  # log odds for each unit of cosine: what sentence models are commonly trained with
_LEAST_LEAD = 0.15  # of cosine, over the middle label
_WHISPER = 1e-3  # the axes' say, where the sample itself is at hand


def from_names(space: FrozenSpace, name: str, declared: Mapping[str, Declared]) -> Taxonomy:
    name, layers, sides = free_name(space, name), [], {}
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
        known = list(space.with_rows(attribute).values())
        if not (layer := space.kind(attribute).stated(targets, known, space.attribute(attribute))):
            layer, sides[attribute] = _by_meaning(space, targets)
        layers.append(with_declared(layer, stated))
    warning = (
        f"Taxonomy {name!r} is unverified: no example has placed its labels or checked their "
        "probabilities. Add it again with examples, or review some rows."
    )
    taxonomy = Taxonomy(name=name, origin="names", layers=layers, warnings=[warning])
    return translated(space, taxonomy, sides)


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
    least_lead = _SCALE * _LEAST_LEAD if texts[2:] else None
    readout = Readout(sharpness=_WHISPER, detail=detail, least_lead=least_lead)
    sd = np.sqrt(within_covariance(space.layers(attribute, "fit").values()).diagonal()).tolist()
    means = zip(targets.names, encoded.coordinates[attribute].tolist(), strict=True)
    labels = [Label(name=name, mean=mean, sd=sd) for name, mean in means]
    layer = Layer(attribute=attribute, labels=labels, readout=readout)
    kernel = space.reference.kernel(attribute)
    scaled = kernel.scaled(encoded.values) if kernel else None
    return layer, Side(targets, encoded.samples[attribute], fingerprints(texts), scaled)
