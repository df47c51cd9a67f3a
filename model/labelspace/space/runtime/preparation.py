"""Samples to the encoder's input, the same way for fitting and for serving."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from labelspace.modalities import modality_named
from labelspace.modalities.base import CacheUse, Embedded, Given, Prepared
from labelspace.modalities.inputs import BACKBONE_FILE, Backbone, Inputs
from labelspace.space.runtime.embedding_cache import EmbeddingCache
from labelspace.space.runtime.graphs import Graph, has_gpu, usable_cores


class Preparer:
    def __init__(self, inputs: Inputs, folder: Path, threads: int | None = None) -> None:
        self._arguments = inputs, folder, threads
        self._modality = modality_named(inputs.modality)
        self._front = self._modality.front(inputs, _Embedder(inputs.backbone, folder, threads))

    def __reduce__(self) -> tuple[type["Preparer"], tuple[Inputs, Path, int | None]]:
        return Preparer, self._arguments

    def __call__(self, samples: Given, cache: CacheUse = "none") -> Prepared:
        return self._front(samples, cache)

    @property
    def embed_names(self) -> Callable[[list[str]], Embedded] | None:
        """What labels' names mean: the half of a text's embedding that ignores its wording."""
        return self._meanings if self._modality.reads_words else None

    def _meanings(self, names: list[str]) -> Embedded:
        values = self(names).values
        return values[:, : values.shape[1] // 2]


class _Embedder:
    def __init__(self, backbone: Backbone | None, folder: Path, threads: int | None) -> None:
        self.folder, self._cores = folder, threads or usable_cores()
        self._graph, self._single = (Graph(folder / BACKBONE_FILE, n) for n in (threads, 1))
        self._cache = EmbeddingCache(backbone.digest, backbone.width) if backbone else None

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return self._graph(**inputs)

    def on_each_core(self) -> list[Callable[..., list[NDArray[Any]]]]:
        return [self._single] * self._cores if self._cores > 1 and not has_gpu() else []

    def fetch(
        self, contents: Sequence[bytes], compute: Callable[[list[int]], Embedded], cache: CacheUse
    ) -> Embedded:
        if cache == "none" or self._cache is None:
            return compute(list(range(len(contents))))
        return self._cache.fetch(contents, compute, keep=cache == "write")
