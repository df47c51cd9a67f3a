"""A fitted space: its manifest and graphs, and projection through them."""

import copy
import json
import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from labelspace.arrays import Floats, Mask, in_parts
from labelspace.errors import InputError, NotFoundError, SampleError, suggest
from labelspace.folders import new_folder, write_whole
from labelspace.kinds import KINDS
from labelspace.kinds.base import Kind, Units
from labelspace.kinds.gaussians import Gaussians, Prior, check_prior
from labelspace.labels.records import Attribute, changed
from labelspace.labels.sides import Sampled
from labelspace.modalities import modality_named
from labelspace.modalities.base import CacheUse, Given
from labelspace.ratings.labels import RatedLabels
from labelspace.ratings.scale import Scale
from labelspace.space.manifest import (
    DECODER_FILE,
    EDITS_FILE,
    ENCODER_FILE,
    FILES,
    FORMAT_VERSION,
    MANIFEST_FILE,
    REFERENCE_FILE,
    Addition,
    Calibration,
    Edits,
    Manifest,
    Review,
    Taxonomy,
    Verdict,
)
from labelspace.space.migrations import upgraded
from labelspace.space.projection import Projection
from labelspace.space.reference import Reference
from labelspace.space.runtime.graphs import Graph
from labelspace.space.runtime.preparation import Preparer
from labelspace.space.verdict import judge
from labelspace.translation.records import Translation
from labelspace.translation.union import UnionLayer

if TYPE_CHECKING:
    from labelspace.data.dataset import Dataset

_AT_ONCE = 128  # rows: they stay in the CPU's cache, and onnxruntime keeps the memory that it took


@dataclass(frozen=True)
class Encoded:
    """What the encoder makes of a batch. Rows named in `problems` hold filler."""

    samples: dict[str, Sampled]  # by attribute
    content: NDArray[np.float32]
    outlier: Mask
    problems: dict[int, str]
    truncated: int
    values: NDArray[Any]  # the encoder's input

    @property
    def coordinates(self) -> dict[str, Floats]:
        return {attribute: each.points for attribute, each in self.samples.items()}


class FrozenSpace:
    """What `Space` is built on, and all that the operations on a space need."""

    def __init__(self, folder: Path, manifest: Manifest, threads: int | None = None) -> None:
        self.folder, self.edits = folder, Edits()
        self._prepare = Preparer(manifest.inputs, folder, threads)
        self.embed_names = self._prepare.embed_names
        self._encoder = Graph(folder / ENCODER_FILE, threads)
        self.decoder = Graph(folder / DECODER_FILE, threads)
        self._reference: list[Reference] = []  # read on first use, and shared by every view
        self._adopt(manifest)

    def _adopt(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.axes = {attribute.name: attribute.axes for attribute in manifest.attributes}
        self.taxonomies = {taxonomy.name: taxonomy for taxonomy in manifest.taxonomies}
        self._scales: dict[str, dict[str, Scale]] = {}
        self.rated: dict[tuple[str, str, str], RatedLabels] = {}  # on first use
        self._gaussians: dict[tuple[str, str], Gaussians] = {}
        self.estimated: dict[tuple[str, str, str], Translation] = {}  # where none is stored
        self.reviews = [each for each in manifest.additions if isinstance(each, Review)]
        for addition in (*manifest.ratings, *manifest.additions):
            if isinstance(addition, Taxonomy):
                self.taxonomies[addition.name] = addition
            elif isinstance(addition, Calibration):
                scales = self._scales.setdefault(addition.attribute, {})
                scales.update({rating.name: Scale(rating) for rating in addition.ratings})
        # What datasets that have only ratings would call their taxonomies.
        self.unlabelled = {each.taxonomy for each in manifest.datasets} - self.taxonomies.keys()
        owners: list[Taxonomy | Review] = [*self.taxonomies.values(), *self.reviews]
        self.translations = {each.key: each for owner in owners for each in owner.translations}

    @classmethod
    def load(cls, folder: str | Path, *, threads: int | None = None) -> Self:
        """Open a space's folder. `threads` limits onnxruntime; the default is every core."""
        folder = Path(folder).absolute()
        try:
            document = json.loads((folder / MANIFEST_FILE).read_bytes())
            if document["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder} was made by a newer labelspace. Upgrade to open it.")
            space = cls(folder, Manifest.model_validate(upgraded(document)), threads)
        except (FileNotFoundError, NotADirectoryError):
            raise NotFoundError(
                f"{folder} is not a space: it has no {MANIFEST_FILE}. Name the folder that a fit "
                "wrote, or an exported space once it is unzipped."
            ) from None
        except (json.JSONDecodeError, UnicodeError, ValidationError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder / MANIFEST_FILE} is damaged ({str(error).splitlines()[0]}). "
                "Restore the space from a copy, or fit it again."
            ) from error
        if (path := folder / EDITS_FILE).exists():
            try:
                space.edits = Edits.model_validate_json(path.read_bytes())
            except ValidationError as error:
                raise InputError(f"{path} is damaged. Restore the space from a copy.") from error
        return space

    def save(self, folder: str | Path) -> None:
        """Write the space, with all that was added to it, to a new folder or to its own."""
        folder = Path(folder)
        own = folder.resolve() == self.folder.resolve()
        with nullcontext(folder) if own else new_folder(folder) as place:
            for name in () if own else FILES:
                if (self.folder / name).exists():
                    shutil.copyfile(self.folder / name, place / name)
            write_manifest(self.manifest, place)
            if self.edits.count:
                write_whole(place / EDITS_FILE, self.edits.model_dump_json().encode())

    def with_edits(self, edits: Edits) -> Self:
        view = copy.copy(self)
        view.edits = edits
        return view

    def pinned(self, *, name: str, version: int, additions: Sequence[Addition]) -> Self:
        """A view that shares this space's graphs, under another name and with other additions."""
        view = copy.copy(self)
        view._adopt(changed(self.manifest, name=name, version=version, additions=list(additions)))
        if view.reviews or self.reviews:
            view.manifest = changed(view.manifest, verdict=view._judged())
        return view

    def _judged(self) -> Verdict:
        manifest, regions = self.manifest, modality_named(self.modality).has_regions
        fitted = {taxonomy.name for taxonomy in manifest.taxonomies}
        scores = [each.score for key, each in self.translations.items() if {*key[:2]} <= fitted]
        fit = manifest.datasets, manifest.findings, manifest.taxonomies, scores
        return judge(*fit, self.reviews, regions=regions)

    def with_additions(self, additions: Sequence[Addition]) -> Self:
        """A view that has these in place of its own."""
        return self.pinned(name=self.name, version=self.version, additions=additions)

    def with_addition(self, addition: Addition) -> Self:
        return self.with_additions([*self.manifest.additions, addition])

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def version(self) -> int:
        return self.manifest.version

    @property
    def revision(self) -> int:
        """How many changes followed the fit. It counts those that were undone, and never falls."""
        return len(self.manifest.additions) + self.edits.count

    @property
    def modality(self) -> str:
        return self.manifest.modality

    @property
    def verdict(self) -> Verdict:
        return self.manifest.verdict

    @property
    def reference(self) -> Reference:
        if not self._reference:
            self._reference.append(Reference.read(self.folder / REFERENCE_FILE))
        return self._reference[0]

    def __repr__(self) -> str:
        return (
            f"<Space {self.name}@{self.version}, {self.verdict.grade}: axes {self.axes}, "
            f"taxonomies {list(self.taxonomies)}>"
        )

    def taxonomy(self, name: str) -> Taxonomy:
        if name not in self.taxonomies:
            raise NotFoundError(
                f"Space {self.name!r} has no taxonomy {name!r}. {suggest(name, self.taxonomies)}"
            )
        return self.taxonomies[name]

    def attribute(self, name: str) -> Attribute:
        for attribute in self.manifest.attributes:
            if attribute.name == name:
                return attribute
        raise InputError(
            f"Space {self.name!r} has no attribute {name!r}. {suggest(name, self.axes)}"
        )

    def kind(self, attribute: str) -> Kind:
        return KINDS[self.attribute(attribute).kind]

    def layers(self, attribute: str, *origins: str) -> dict[str, Gaussians]:
        """By taxonomy: those that have one of the `origins`, or all."""
        return {
            name: self.gaussians(name, attribute)
            for name, each in self.taxonomies.items()
            if attribute in each.attributes and (each.origin in origins or not origins)
        }

    def with_rows(self, attribute: str) -> dict[str, Gaussians]:
        """The layers that labelled rows have placed."""
        return self.layers(attribute, "fit", "examples")

    def units(self, attribute: str) -> Units | None:
        layers = list(self.with_rows(attribute).values())
        return self.kind(attribute).units(layers, self.attribute(attribute))

    def gaussians(self, taxonomy: str, attribute: str) -> Gaussians:
        if (taxonomy, attribute) not in self._gaussians:
            owner = self.taxonomy(taxonomy)
            layer = self.kind(attribute).open(owner.layer(attribute), self.attribute(attribute))
            if owner.origin == "union" and type(layer) is Gaussians:
                members = owner.members(attribute).items()
                parts = [(self.gaussians(name, attribute), labels) for name, labels in members]
                layer = UnionLayer(layer.layer, parts)
            self._gaussians[taxonomy, attribute] = layer
        return self._gaussians[taxonomy, attribute]

    def scales(self, attribute: str) -> dict[str, Scale]:
        """Its ratings, by name."""
        return self._scales.get(attribute, {})

    def aligned(self, dataset: "Dataset") -> "Dataset":
        """The same rows, with a sample's columns taken by the names that they had in the fit."""
        inputs = self.manifest.inputs
        return dataset.aligned(inputs.vector_columns, inputs.column_aliases)

    def encode(self, samples: Given, cache: CacheUse = "none") -> Encoded:
        """Run the encoder; a sample that cannot be read is reported, not raised."""
        prepared = self._prepare(samples, cache)
        inputs, problems = prepared.values, prepared.problems
        if len(inputs):
            parts = [self._encoder(inputs=inputs[part]) for part in in_parts(len(inputs), _AT_ONCE)]
            style, content, novelty, *more = map(np.concatenate, zip(*parts, strict=True))
        else:
            style = content = np.empty((0, sum(self.axes.values())), dtype=np.float32)
            novelty, more = np.empty(0), []
        for index in np.flatnonzero(~np.isfinite(style).all(axis=1)).tolist():
            problems[index] = "its numbers are far too large for this space"
            style[index] = 0
        typical = [sd for attribute in self.manifest.attributes for sd in attribute.sd]
        spread = more[0] if more else np.repeat([typical], len(style), axis=0)
        values = inputs if inputs.ndim == 2 else None
        ends, odds = np.cumsum(list(self.axes.values()))[:-1], more[1] if more[1:] else None
        placed = (np.split(each.astype(float), ends, axis=1) for each in (style, spread))
        found = {
            attribute: Sampled(points, sd, values, odds)
            for attribute, points, sd in zip(self.axes, *placed, strict=True)
        }
        outlier = ~(novelty.ravel() <= self.manifest.novelty_limit)
        return Encoded(found, content, outlier, problems, prepared.truncated, inputs)

    def project(
        self, samples: Given, *, taxonomy: str | None = None, prior: Prior = "observed"
    ) -> Projection:
        """Coordinates of texts, vectors, or images (paths, bytes, Pillow images or arrays).

        With `taxonomy`, also its label probabilities. All or nothing: a sample that cannot be
        read raises `SampleError`.
        """
        check_prior(prior)
        attributes = [] if taxonomy is None else self.taxonomy(taxonomy).attributes
        encoded = self.encode(modality_named(self.modality).as_batch(samples, self.manifest.inputs))
        if encoded.problems:
            raise SampleError(*min(encoded.problems.items()))
        probabilities = {}
        for attribute in attributes:
            gaussians = self.gaussians(taxonomy or "", attribute)
            columns = gaussians.probabilities(encoded.samples[attribute], prior).T
            probabilities[attribute] = dict(zip(gaussians.names, columns, strict=True))
        return self._projection(encoded.samples, encoded.outlier, probabilities)

    def project_labels(self, taxonomy: str, attribute: str, labels: Sequence[str]) -> Projection:
        """Each label's own Gaussian: its mean as the coordinates, and its spread as the sd."""
        gaussians = self.gaussians(taxonomy, attribute)
        names = [labels] if isinstance(labels, str) else labels
        rows = [gaussians.position(str(name), taxonomy) for name in names]
        placed = Sampled(gaussians.means[rows], gaussians.sds[rows])
        return self._projection({attribute: placed}, np.zeros(len(rows), dtype=bool), {})

    def _projection(
        self,
        samples: dict[str, Sampled],
        outlier: Mask,
        probabilities: dict[str, dict[str, Floats]],
    ) -> Projection:
        coordinates = {attribute: each.points for attribute, each in samples.items()}
        sd = {attribute: each.sd for attribute, each in samples.items()}
        ratings = {
            attribute: {name: own.estimate(each)[0] for name, own in self.scales(attribute).items()}
            for attribute, each in samples.items()
            if attribute in self._scales
        }
        return Projection(
            self.name, self.version, self.revision, coordinates, sd, outlier, probabilities, ratings
        )


def write_manifest(manifest: Manifest, folder: Path) -> None:
    write_whole(folder / MANIFEST_FILE, manifest.model_dump_json().encode())
