"""What boxes and spans share: a region travels with its document."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from labelspace.errors import InputError, SampleError
from labelspace.formats.regions.documents import Document, numbers
from labelspace.formats.regions.rows import DOCUMENT
from labelspace.formats.table import CHUNK_BYTES, Chunk
from labelspace.limits import current_limits
from labelspace.modalities.base import CacheUse, Embedded, Embedder, Given, Modality
from labelspace.modalities.fingerprints import Region, Whole
from labelspace.modalities.inputs import Inputs
from labelspace.modalities.readers import Reader, Samples
from labelspace.modalities.sources import Part


class RegionModality(Modality):
    has_regions = True
    json_type = dict[str, Any]
    content_key: ClassVar[str]  # of a document in a request, beside `regions`
    place: ClassVar[tuple[str, ...]]  # the numbers that give a region there
    formats: ClassVar[str]  # that hold these, in words

    @abstractmethod
    def whole(self, content: Any) -> Whole:
        """From what a caller gives as a document."""

    @abstractmethod
    def region(self, whole: Whole, place: list[float], number: int = 0) -> Region:
        """Raises an InputError if there is none at this place."""

    @abstractmethod
    def sole_region(self, sample: Any) -> Region:
        """The region that a bare picture or text stands for."""

    @abstractmethod
    def read_document(self, document: Document, part: Part, found: Samples) -> Whole:
        """From a dataset. Any file that it reads is noted in `found`."""

    @abstractmethod
    def region_name(self, region: Region) -> str:
        """Its name, which tells where in its document it lies."""

    @abstractmethod
    def document_json(self, regions: Sequence[Region]) -> dict[str, Any]:
        """Those of one document, for a request."""

    def check_columns(self, part: Part) -> None:
        table = part.table
        if table.detected.get("regions") != self.name:
            raise InputError(f"{table.name} holds no {self.plural}. Name {self.formats}.")
        if part.sample != [table.sample]:
            raise InputError(f"{table.name}: its samples are {self.plural}. Leave `sample` out.")

    def reader(self, part: Part) -> Reader:
        return _RegionReader(self, part)

    def as_batch(self, samples: Any, inputs: Inputs) -> Given:
        """Each document's regions in turn."""
        return self._regions(samples if isinstance(samples, list | tuple) else [samples])

    def from_json(self, samples: list[Any]) -> list[Any]:
        regions, limits = self._regions(samples), current_limits()
        if len(regions) > limits.batch_length:
            raise limits.exceeded("batch_length", f"The batch has {len(regions):,} regions")
        return regions

    def _regions(self, samples: Sequence[Any]) -> list[Region]:
        found: list[Region] = []
        try:
            for sample in samples:
                if not isinstance(sample, Mapping):
                    found.append(sample if isinstance(sample, Region) else self.sole_region(sample))
                    continue
                places = sample.get("regions")
                if sample.keys() != {self.content_key, "regions"} or not hasattr(places, "__len__"):
                    raise InputError(f"give its `{self.content_key}` and a list of its `regions`")
                whole = self.whole(sample[self.content_key])
                for place in (numbers(each, len(self.place)) for each in sample["regions"]):
                    if place is None:
                        raise InputError(f"give each region as [{', '.join(self.place)}]")
                    found.append(self.region(whole, place))
        except InputError as error:
            raise SampleError(len(found), str(error)) from None
        return found

    def to_request(self, samples: Given) -> list[Any]:
        return [
            self.document_json(list(own)) for _, own in groupby(samples, lambda each: each.whole)
        ]

    def is_quick(self, samples: Given) -> bool:
        return False

    def leading_columns(self, table: pa.Table) -> dict[str, Any]:
        return {name: table[name] for name in (DOCUMENT, *self.place)}


def embed_by_document(
    regions: Given,
    embed: Callable[[list[list[Region]]], Iterator[Embedded]],
    embedder: Embedder,
    cache: CacheUse,
    width: int,
) -> Embedded:
    """`embed` gets those that are not in the cache, a list for each document."""
    if not len(regions):
        return np.zeros((0, width), np.float32)

    def compute(indices: list[int]) -> Embedded:
        own: dict[Whole, list[int]] = {}
        for at, index in enumerate(indices):
            own.setdefault(regions[index].whole, []).append(at)
        found = embed([[regions[indices[at]] for at in each] for each in own.values()])
        order = np.argsort(np.concatenate(list(own.values())))
        return np.concatenate(list(found))[order]

    keys = [each.whole.digest + repr(each.edges).encode() for each in regions]
    return embedder.fetch(keys, compute, cache)


class _RegionReader(Reader):
    def __init__(self, modality: RegionModality, part: Part) -> None:
        self._modality, self._part = modality, part

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        modality, some, weight = self._modality, Samples(), 0
        for document in chunk.documents:
            if weight > 4 * CHUNK_BYTES:  # a whole chunk of photographs would fill memory
                yield some
                some, weight = Samples(), 0
            whole, problem = None, ""
            try:
                some.documents.append(whole := modality.read_document(document, self._part, some))
                weight += len(whole.content)
            except InputError as error:
                problem = str(error)
                if not document.annotations:
                    self._part.table.warn(f"{problem}. It has no {modality.noun}, and is left out.")
            for number, each in enumerate(document.annotations):
                region = None
                try:
                    region = modality.region(whole, each.place, number) if whole else None
                except InputError as error:
                    problem = f"{document.name}: {error}"
                if region is None:
                    some.problems[len(some.names)] = problem
                some.values.append(region)
                some.names.append(modality.region_name(region) if region else document.name)
        yield some
