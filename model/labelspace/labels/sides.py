"""Rows as the encoder sees them, alone or with one taxonomy's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelspace.arrays import Floats, Indices, Mask, Numbers, Prints, document_prints, some_of_each
from labelspace.labels.targets import Targets

_BY_CHANCE = 4.0  # how many times the expected matches two datasets must share


@dataclass(frozen=True)
class Sampled:
    """What the encoder makes of some samples, for one attribute. Each has a row for each."""

    points: Floats
    sd: Floats
    values: Numbers | None = None  # what the encoder read, such as embeddings, but never pixels
    odds: Numbers | None = None  # the encoder's own log odds of the fitted labels, if it has any

    @classmethod
    def joined(cls, parts: Sequence["Sampled"]) -> "Sampled":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        joined: list[Any] = [None if own[0] is None else np.concatenate(own) for own in columns]
        return cls(*joined)

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: Indices | Mask) -> "Sampled":
        taken: list[Any] = [None if each is None else each[rows] for each in vars(self).values()]
        return Sampled(*taken)


@dataclass(frozen=True)
class Side:
    """One taxonomy's labelled rows. No row's coordinates were learnt from its own label."""

    targets: Targets
    samples: Sampled
    prints: Prints
    scaled: Numbers | None = None  # (rows, numbers): the samples, as a kernel takes them

    def __len__(self) -> int:
        return len(self.prints)

    @property
    def documents(self) -> Prints:
        return document_prints(self.prints)

    def take(self, rows: Indices | Mask) -> "Side":
        scaled = None if self.scaled is None else self.scaled[rows]
        return Side(self.targets.take(rows), self.samples.take(rows), self.prints[rows], scaled)

    def some(self, most: int, least: int = 8) -> "Side":
        """At most so many rows, of which the rarest label still has a few."""
        rng = np.random.default_rng(0)
        return self.take(some_of_each(self.targets.codes[:, 0], most, rng, least))


def shared_rows(first: Prints, second: Prints) -> tuple[Indices, Indices]:
    """The rows of each that hold one and the same sample.

    "Yes." or a common row of numbers recurs by chance, and is then no single thing labelled
    twice. How often samples recur inside each dataset tells how many matches to expect.
    """
    (ours, at, times), (theirs, their_at, their_times) = (
        np.unique(prints, return_index=True, return_counts=True) for prints in (first, second)
    )
    _, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
    once = (times[here] == 1) & (their_times[there] == 1)
    chance = np.sqrt((times == 2).sum() * (their_times == 2).sum()) * 2
    if once.sum() <= _BY_CHANCE * chance + 2:
        once[:] = False
    return at[here[once]], their_at[there[once]]
