"""Ordered labels as bands of one axis. A sample says where a row lies, give or take its sd."""

import numpy as np

from labelspace.arrays import Codes, Floats, Indices, softmax
from labelspace.kinds.bands.overlap import BandOverlap, Edges
from labelspace.kinds.bands.truncation import FAR, log_mass, moments
from labelspace.kinds.gaussians import Alignment, Gaussians, Overlap, Prior
from labelspace.labels.records import Band, Label, Layer, Readout, changed
from labelspace.labels.sides import Sampled


class BandLayer(Gaussians):
    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        bounds = [label.band.bounds for label in layer.labels if label.band]
        self.low, self.high = np.clip(bounds, -FAR, FAR).T
        self.edges = Edges(self, self.low, self.high)

    def probabilities(self, samples: Sampled, prior: Prior = "observed") -> Floats:
        """The share of each sample's normal that lies in each band."""
        masses = log_mass(*(self.edges.standard(each, samples) for each in (self.low, self.high)))
        floor = self.layer.readout.floor
        return self.with_prior((1 - floor) * softmax(masses) + floor * self.prior, prior)

    def locate(self, samples: Sampled, codes: Codes) -> tuple[Floats, Floats]:
        """A sample's normal, cut off at the edges of its own band, so that it never leaves it."""
        low, high = (self.edges.standard(each[codes], samples) for each in (self.low, self.high))
        means, variances = moments(low, high)
        weights = (codes >= 0) / (codes >= 0).sum(axis=1, keepdims=True)
        mean = (weights * means).sum(axis=1, keepdims=True)
        variance = (weights * (variances + (means - mean) ** 2)).sum(axis=1, keepdims=True)
        return samples.points + self.layer.offset + samples.sd * mean, samples.sd * variance**0.5

    def overlap(self, target: Gaussians, alignment: Alignment) -> Overlap | None:
        if not isinstance(target, BandLayer):
            return None
        return BandOverlap(self.edges, target.edges, alignment)

    def united(self, union: Layer, members: list[list[Label]]) -> tuple[Layer, Indices] | None:
        """Slivers between two nearly equal cuts got no label, so neighbours meet half way."""
        if not all(label.band for own in members for label in own):
            return None
        bounds = [np.array([each.band.bounds for each in own if each.band]) for own in members]
        edges = np.clip([(own[:, 0].max(), own[:, 1].min()) for own in bounds], -FAR, FAR)
        order = np.argsort(edges.sum(axis=1), kind="stable")
        cuts = np.clip((edges[order[:-1], 1] + edges[order[1:], 0]) / 2, -9, 9)
        cuts = np.maximum.accumulate(cuts)
        bands = zip(order, map(Band.between, [-np.inf, *cuts], [*cuts, np.inf]), strict=True)
        labels = [changed(union.labels[at], band=band) for at, band in bands]
        readout = Readout(floor=self.layer.readout.floor)
        return Layer(attribute=union.attribute, labels=labels, readout=readout), order
