"""One taxonomy's labelled rows, as a translation is estimated from them."""

from dataclasses import dataclass, replace

import numpy as np

from labelspace.space.kernels.ridge import some_of_each
from labelspace.space.labels.gaussians import Embeddings, Gaussians, rows_of
from labelspace.space.labels.targets import Floats, Indices, Targets
from labelspace.space.reference import Placed

_DRAWS = 2000
_BY_CHANCE = 4.0  # how many times the expected matches two datasets must share


@dataclass(frozen=True)
class Side:
    """No row's coordinates were learnt from its own label."""

    targets: Targets
    rows: Placed
    scaled: Floats | None  # (rows, numbers): the samples, as a kernel takes them
    embeddings: Embeddings = None

    @classmethod
    def drawn(cls, taxonomy: str, layer: Gaussians, sd: list[float]) -> "Side":
        """Draws from each label's Gaussian, for a taxonomy whose examples were not kept."""
        rng = np.random.default_rng(0)
        counts = np.maximum(2, layer.prior * min(_DRAWS, layer.counts.sum())).astype(int)
        codes = np.repeat(np.arange(len(counts)), counts)
        noise = rng.standard_normal((len(codes), len(sd))) @ np.linalg.cholesky(layer.correlation).T
        points = layer.means[codes] + layer.sds[codes] * noise
        prints = rng.integers(2**63, size=len(codes), dtype=np.uint64)
        targets = Targets(
            taxonomy, layer.layer.attribute, layer.names, codes[:, None], layer.layer.declared
        )
        return cls(targets, Placed(prints, points, np.tile(sd, (len(codes), 1))), None)

    def __len__(self) -> int:
        return len(self.targets.codes)

    def take(self, rows: Indices) -> "Side":
        return replace(
            self,
            targets=self.targets.take(rows),
            rows=self.rows.take(rows),
            scaled=None if self.scaled is None else self.scaled[rows],
            embeddings=rows_of(self.embeddings, rows),
        )

    def some(self, most: int, least: int = 8) -> "Side":
        """At most so many rows, of which the rarest label still has a few."""
        rng = np.random.default_rng(0)
        return self.take(some_of_each(self.targets.codes[:, 0], most, rng, least))

    def seen_by(self, layer: Gaussians) -> Floats:
        """(rows, labels of `layer`): probabilities from the samples alone."""
        return layer.probabilities(self.rows.points, "observed", self.embeddings, self.rows.sd)


def shared_rows(first: Side, second: Side) -> tuple[Indices, Indices]:
    """The rows of each that hold one and the same sample.

    "Yes." or a common row of numbers recurs by chance, and is then no single thing labelled
    twice. How often samples recur inside each dataset tells how many matches to expect.
    """
    (ours, at, times), (theirs, their_at, their_times) = (
        np.unique(side.rows.prints, return_index=True, return_counts=True)
        for side in (first, second)
    )
    _, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
    once = (times[here] == 1) & (their_times[there] == 1)
    chance = np.sqrt((times == 2).sum() * (their_times == 2).sum()) * 2
    if once.sum() <= _BY_CHANCE * chance + 2:
        once[:] = False
    return at[here[once]], their_at[there[once]]
