"""Texts to embeddings, through a backbone's tokenizer and ONNX graph."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain, cycle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BATCH_TOKENS = 768  # small enough for a batch's activations to stay in the CPU's cache
_CHARACTERS_PER_TOKEN = 64  # text past this many a token cannot reach the backbone
_MANY_BATCHES = 12  # fewer do not repay loading the graph again

Run = Callable[..., list[NDArray[Any]]]


def load_tokenizer(path: Path, most: int | None = None) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    if most:
        tokenizer.enable_truncation(most)
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


class Tokens:
    """A backbone's tokenizer, cut to the length that the backbone takes."""

    def __init__(self, path: Path, max_tokens: int) -> None:
        self._path = path
        self._max_tokens = max_tokens

    @cached_property
    def _tokenizer(self) -> Any:
        return load_tokenizer(self._path, self._max_tokens + 1)  # one over, to notice a cut

    def __call__(self, texts: Sequence[str]) -> tuple[list[list[int]], int]:
        """Each text's token numbers, and how many texts were cut short."""
        most = self._max_tokens
        heads = [text[: most * _CHARACTERS_PER_TOKEN] for text in texts]
        rows = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(heads)]
        cut = sum(len(row) > most for row in rows)
        return [row if len(row) <= most else row[: most - 1] + row[-1:] for row in rows], cut


def pad(rows: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Token numbers and their mask, both (texts, longest)."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(max(1, lengths.max())) < lengths[:, None]
    tokens = np.zeros(mask.shape, dtype=np.int64)
    tokens[mask] = [token for row in rows for token in row]
    return tokens, mask.astype(np.int64)


def _length_batches(rows: Sequence[Sequence[int]], *, padded: bool) -> Iterator[list[int]]:
    """Indices of rows of like length, at most `_BATCH_TOKENS` together once padded."""
    batch: list[int] = []
    for index in sorted(range(len(rows)), key=lambda index: len(rows[index])):
        length = len(rows[index])
        is_full = (len(batch) + 1) * length > _BATCH_TOKENS
        if batch and (is_full or not (padded or length == len(rows[batch[0]]))):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def embed_tokens(
    graph: Run,
    rows: Sequence[Sequence[int]],
    width: int,
    *,
    padded: bool = True,
    on_each_core: Callable[[], list[Run]] = list,
) -> NDArray[np.float32]:
    """Padding changes a state's last digit, which a quantised graph may round the other way."""
    places: dict[tuple[int, ...], int] = {}
    which = [places.setdefault(tuple(row), len(places)) for row in rows]
    distinct, embeddings = list(places), np.empty((len(places), width), dtype=np.float32)
    for index, embedding in run_in_batches(graph, distinct, on_each_core, padded=padded):
        embeddings[index] = embedding
    return embeddings[which]


def run_in_batches(
    graph: Run,
    rows: Sequence[Sequence[int]],
    on_each_core: Callable[[], list[Run]],
    *,
    padded: bool,
) -> Iterator[tuple[int, NDArray[Any]]]:
    """Each row's index, and the graph's output for it.

    Many of a graph's steps cannot be shared out, so a batch for each core is a fifth quicker.
    """

    def run(graph: Run, batch: list[int]) -> Iterator[tuple[int, NDArray[Any]]]:
        tokens, mask = pad([rows[index] for index in batch])
        return zip(batch, graph(tokens=tokens, mask=mask)[0], strict=True)

    batches = list(_length_batches(rows, padded=padded))
    if len(batches) >= _MANY_BATCHES and (graphs := on_each_core()):
        with ThreadPoolExecutor(len(graphs)) as pool:
            yield from chain.from_iterable(pool.map(run, cycle(graphs), batches))
    else:
        for batch in batches:
            yield from run(graph, batch)
