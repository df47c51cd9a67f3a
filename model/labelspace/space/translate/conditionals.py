"""p(target label | a row's own label, and its sample): through a table, or through bands."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.labels.targets import Floats, Mask
from labelspace.space.manifest import Translation
from labelspace.space.translate.constraints import open_to, possible

ABSTAIN_BELOW = 0.4
# The middles of seven equally likely stretches of a standard normal, scaled to a variance of 1.
_SHIFTS = np.array([-1.604, -0.867, -0.401, 0.0, 0.401, 0.867, 1.604])


@dataclass(frozen=True)
class Conditional:
    """The tables are (source labels, target labels). `Translation` explains the settings."""

    odds: Floats  # what a label multiplies a sample's probabilities by
    alone: Floats  # p(target label | source label)
    missing: Floats  # (source labels,): the probability of having no counterpart
    source: Gaussians
    target: Gaussians
    possible: Mask  # the pairs that the user's declarations leave open
    blur: float = 0.0
    stray: float = 0.0
    factors: Floats | None = None
    stretch: float = 1.0
    shifts: list[float] = field(default_factory=list)

    @classmethod
    def of(
        cls, stored: Translation, source: Gaussians, target: Gaussians, period: float | None
    ) -> Self:
        labels = [stored.labels[name] for name in source.names]
        odds, alone = (
            np.array(
                [[getattr(each, key).get(name, 0.0) for name in target.names] for each in labels]
            )
            for key in ("odds", "shares")
        )
        return cls(
            odds,
            normalised(alone),
            np.array([each.missing for each in labels]),
            source,
            target,
            open_to(possible(source.layer, target.layer, period)),
            stored.blur,
            stored.stray,
            np.array([stored.factors.get(name, 1.0) for name in target.names]),
            stored.stretch,
            stored.shifts,
        )

    @classmethod
    def within(cls, pairs: Mask, source: Gaussians, target: Gaussians) -> Self:
        """The sample alone chooses among a label's `pairs`."""
        odds, none = open_to(pairs).astype(float), np.asarray(~pairs.any(axis=1), float)
        return cls(odds, normalised(odds), none, source, target, odds > 0)

    @property
    def banded(self) -> bool:
        return self.source.ordered and self.target.ordered and self.source is not self.target

    def __call__(
        self, code: NDArray[np.int64], sample: Floats, points: Floats, sd: Floats
    ) -> Floats:
        """(rows, target labels), up to a factor for each row. `sample` is the same without the
        row's label, whose position is `code`."""
        if self.banded:
            from labelspace.space.labels.bands.layer import overlaps

            rows = self.source, self.target, points, self.stretch * sd, code
            shifts = np.array(self.shifts or [0.0] * (len(self.target.names) - 1))
            blurs = self.blur * _SHIFTS if self.blur else [0.0]
            inside = np.mean([overlaps(*rows, shifts + blur) for blur in blurs], axis=0)
            # Where a rule or a range allows none of those bands, the nearest wins.
            near = np.exp(-3 * np.abs(self.target.means.T - self.source.means[code]))
            found = (1 - self.stray) * inside + self.stray * sample + 1e-7 * near
            return np.asarray((found + 1e-30) * self.odds[code])
        if self.target.voices > 1:
            sample = normalised(
                (sample / self.target.prior) ** self.target.voices * self.target.prior
            )
        found = (sample + 1e-12) * self.odds[code]
        if not self.stray:
            return np.asarray(found)
        alone = (
            (sample + 1e-12) * self.possible[code] * (1 if self.factors is None else self.factors)
        )
        return np.asarray((1 - self.stray) * normalised(found) + self.stray * normalised(alone))


def normalised(odds: Floats) -> Floats:
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
