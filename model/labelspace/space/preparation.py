"""Samples to the encoder's input, the same way for fitting and for serving."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from labelspace.data.images import prepare_images
from labelspace.data.texts import prepare_texts
from labelspace.data.vectors import prepare_vectors
from labelspace.space.embedding_cache import EmbeddingCache
from labelspace.space.manifest import BACKBONE_FILE, TOKENIZER_FILE, Inputs
from labelspace.space.runtime import Graph
from labelspace.space.texts import Tokens, embed_tokens

Samples = Sequence[Any] | NDArray[Any]
CacheUse = Literal["none", "read", "write"]
_IMAGES_AT_ONCE = 8  # through a backbone
_IMAGES_DECODED = 256  # for a backbone, whose images are large


@dataclass(frozen=True)
class Prepared:
    values: NDArray[Any]  # a row for every sample; those with a problem hold filler
    problems: dict[int, str]
    truncated: int = 0


class Preparer:
    def __init__(self, inputs: Inputs, folder: Path, threads: int | None = None) -> None:
        self._inputs = inputs
        self._graph = Graph(folder / BACKBONE_FILE, threads)
        if backbone := inputs.backbone:
            self._width = backbone.width
            self._cache = EmbeddingCache(backbone.digest, backbone.width)
            self._tokens = Tokens(folder / TOKENIZER_FILE, backbone.max_tokens or 0)

    def __call__(self, samples: Samples, cache: CacheUse = "none") -> Prepared:
        if self._inputs.modality == "text":
            return self._texts(samples, cache)
        if self._inputs.image is None:
            return Prepared(*prepare_vectors(samples, self._inputs.vector_width or 0))
        if self._inputs.backbone is None:
            return Prepared(*prepare_images(samples, self._inputs.image))
        values = np.empty((len(samples), self._width), dtype=np.float32)
        problems: dict[int, str] = {}
        for start in range(0, len(samples), _IMAGES_DECODED):
            part = slice(start, start + _IMAGES_DECODED)
            pixels, found = prepare_images(samples[part], self._inputs.image)
            values[part] = self._photographs(pixels, cache)
            problems |= {start + index: reason for index, reason in found.items()}
        return Prepared(values, problems)

    @property
    def embed_names(self) -> Callable[[list[str]], NDArray[np.float32]] | None:
        """What labels' names mean: the half of a text's embedding that ignores its wording."""
        if self._inputs.modality != "text":
            return None
        return self._meanings

    def _meanings(self, names: list[str]) -> NDArray[np.float32]:
        return self(names).values[:, : self._width // 2]

    def _texts(self, samples: Samples, cache: CacheUse) -> Prepared:
        texts, problems = prepare_texts(list(samples))
        rows, truncated = self._tokens(texts)

        def compute(indices: list[int]) -> NDArray[np.float32]:
            return embed_tokens(self._graph, [rows[index] for index in indices], self._width)

        if cache == "none":
            return Prepared(compute(list(range(len(rows)))), problems, truncated)
        contents = [text.encode() for text in texts]
        values = self._cache.fetch(contents, compute, keep=cache == "write")
        return Prepared(values, problems, truncated)

    def _photographs(self, pixels: NDArray[np.uint8], cache: CacheUse) -> NDArray[np.float32]:
        def compute(indices: list[int]) -> NDArray[np.float32]:
            starts = range(0, len(indices), _IMAGES_AT_ONCE)
            batches = (pixels[indices[start : start + _IMAGES_AT_ONCE]] for start in starts)
            return np.concatenate([self._graph(pixels=batch)[0] for batch in batches])

        if cache == "none":
            return compute(list(range(len(pixels))))
        contents = [image.tobytes() for image in pixels]
        return self._cache.fetch(contents, compute, keep=cache == "write")
