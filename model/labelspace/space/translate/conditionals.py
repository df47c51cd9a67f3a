"""p(target label | a row's own label, and its sample): through a table, or through bands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labelspace.space.gaussians import Gaussians
from labelspace.space.manifest import Translation
from labelspace.space.targets import Floats, Mask
from labelspace.space.translate.constraints import open_to, possible

ABSTAIN_BELOW = 0.4
# The middles of seven equally likely stretches of a standard normal, scaled to a variance of 1.
_SHIFTS = np.array([-1.604, -0.867, -0.401, 0.0, 0.401, 0.867, 1.604])


@dataclass(frozen=True)
class Conditional:
    """The two tables are (source labels, target labels)."""

    odds: Floats  # what a label multiplies a sample's probabilities by
    alone: Floats  # p(target label | source label)
    missing: Floats  # (source labels,): the probability of having no counterpart
    source: Gaussians
    target: Gaussians
    possible: Mask  # the pairs that the user's declarations leave open
    blur: float = 0.0
    stray: float = 0.0
    factors: Floats | None = None  # (target labels,): on a sample's probabilities, where it strays

    @classmethod
    def of(
        cls, stored: Translation, source: Gaussians, target: Gaussians, period: float | None
    ) -> "Conditional":
        labels = [stored.labels[name] for name in source.names]
        odds, alone = (
            np.array(
                [[getattr(each, key).get(name, 0.0) for name in target.names] for each in labels]
            )
            for key in ("odds", "shares")
        )
        missing = np.array([each.missing for each in labels])
        factors = np.array([stored.factors.get(name, 1.0) for name in target.names])
        alone /= alone.sum(axis=1, keepdims=True)
        return cls(
            odds,
            alone,
            missing,
            source,
            target,
            open_to(possible(source.layer, target.layer, period)),
            stored.blur,
            stored.stray,
            factors,
        )

    def __call__(
        self, code: NDArray[np.int64], sample: Floats, points: Floats, sd: Floats
    ) -> Floats:
        """(rows, target labels), up to a factor for each row. `sample` is the same without the
        row's label, whose position is `code`."""
        if self.source.ordered and self.target.ordered and self.source is not self.target:
            from labelspace.space.labels.bands import overlaps

            shifts = self.blur * _SHIFTS if self.blur else [0.0]
            inside = [overlaps(self.source, self.target, points, sd, code, s) for s in shifts]
            sample = (1 - self.stray) * np.mean(inside, axis=0) + (self.stray + 1e-9) * sample
            return np.asarray((sample + 1e-12) * self.odds[code])
        found = (sample + 1e-12) * self.odds[code]
        if not self.stray:
            return np.asarray(found)
        alone = (sample + 1e-12) * self.factors * self.possible[code]
        return np.asarray((1 - self.stray) * _normal(found) + self.stray * _normal(alone))


def _normal(odds: Floats) -> Floats:
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
