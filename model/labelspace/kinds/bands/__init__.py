"""Labels that cut one quantity into bands. They get one axis."""

from collections.abc import Mapping, Sequence

import numpy as np

from labelspace.arrays import Floats
from labelspace.kinds.bands.alignment import Banded
from labelspace.kinds.bands.fitting import fit_bands
from labelspace.kinds.bands.layer import BandLayer
from labelspace.kinds.bands.off_scale import off_scale
from labelspace.kinds.bands.placing import place_bands
from labelspace.kinds.bands.registering import as_bands, by_ranges, held_out
from labelspace.kinds.bands.units import BandUnits
from labelspace.kinds.base import Axes, Beside, Kind, Labelled, Units
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.hints import Hints
from labelspace.labels.records import Attribute, Layer
from labelspace.labels.scoring import scored
from labelspace.labels.sides import Side
from labelspace.labels.targets import Targets
from labelspace.regression.classifier import Classifier


class Bands(Kind):
    name = "bands"

    def fit(
        self,
        rows: Labelled,
        classifier: Classifier,
        rng: np.random.Generator,
        like: Axes | None = None,
    ) -> Axes | None:
        return fit_bands(rows, classifier, rng, insist=like is not None)

    def off_scale(self, targets: Targets, predicted: Floats, hints: Hints) -> list[str]:
        return off_scale(targets, predicted, use_names=hints.use_names)

    def place(
        self, layer: Layer, side: Side, known: Mapping[str, tuple[Gaussians, Side]], hints: Hints
    ) -> tuple[Layer, dict[str, Beside]]:
        """Labels that are no bands of this axis stay classes."""
        if not (banded := as_bands(side, layer, [own for _, own in known.values()], hints)):
            return layer, {}
        old = {
            name: Banded.of_layer(own, each)
            for name, (each, own) in known.items()
            if isinstance(each, BandLayer)
        }
        layers, besides = place_bands([*old.values(), banded], hints)
        layer = scored(layers[-1], held_out(banded), side.targets.shares(), side.targets.prior)
        return layer, {name: besides[at, len(old)] for at, name in enumerate(old)}

    def stated(
        self, targets: Targets, layers: Sequence[Gaussians], attribute: Attribute
    ) -> Layer | None:
        units = BandUnits.of(layers)
        if units is None or len(targets.declared.ranges) < len(targets.names):
            return None
        return by_ranges(targets, units, attribute.sd[0])

    def open(self, layer: Layer, attribute: Attribute) -> Gaussians:
        return BandLayer(layer) if layer.labels[0].band else Gaussians(layer)

    def units(self, layers: Sequence[Gaussians], attribute: Attribute) -> Units | None:
        return BandUnits.of(layers)
