"""A sample's identity in eight bytes. A region has two: its own, and its document's."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from labelspace.arrays import REGION_BYTES
from labelspace.formats.regions.documents import Document


@dataclass(eq=False)
class Whole:
    """A picture or a text that has regions."""

    content: Any
    document: Document | None = None  # where it was read from a dataset
    split: str | None = None

    @cached_property
    def print(self) -> bytes:
        return fingerprint(self.content)

    @cached_property
    def digest(self) -> bytes:
        """Of its very content, where the print overlooks a text's case and spacing."""
        content = self.content
        exact = content.encode(errors="replace") if isinstance(content, str) else content
        return hashlib.blake2b(exact, digest_size=16).digest()


@dataclass(frozen=True)
class Region:
    whole: Whole
    # A box's left, top, right and bottom as shares of the picture, or a span's start and end.
    edges: tuple[float, ...]
    number: int = 0  # among its document's annotations

    @property
    def extent(self) -> tuple[float, ...]:
        """Its edges, the same in every copy of the document: spaces are not counted."""
        if not isinstance(text := self.whole.content, str):
            return tuple(round(edge, 4) for edge in self.edges)
        return tuple(len("".join(text[: int(edge)].split())) for edge in self.edges)


def fingerprint(sample: Any) -> bytes:
    """Texts match whatever their case and spacing; all else exactly."""
    if isinstance(sample, Whole):
        return sample.print
    if isinstance(sample, Region):
        return fingerprint(sample.extent)[:REGION_BYTES] + sample.whole.print[REGION_BYTES:]
    if isinstance(sample, str):
        sample = "".join(sample.casefold().split()).encode(errors="replace")
    elif isinstance(sample, dict):  # a table's row, whose columns are in the space's order
        sample = repr(list(sample.values())).casefold().encode(errors="replace")
    elif not isinstance(sample, bytes):
        sample = np.asarray(sample).tobytes()
    return hashlib.blake2b(sample, digest_size=8).digest()


def document_print(sample: Any) -> bytes:
    """What splits and leaks go by. A whole sample is its own document."""
    return fingerprint(sample.whole if isinstance(sample, Region) else sample)
