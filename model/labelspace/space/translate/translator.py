"""A row's label in another taxonomy, from its sample, its own label and the user's corrections."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from labelspace.arrays import Codes, Floats, Indices, Mask, normalised
from labelspace.kinds.gaussians import Prior
from labelspace.labels.sides import Sampled
from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.rules import Rules
from labelspace.space.translate.tables import regrouped, ruled_table
from labelspace.translation.table import ABSTAIN_BELOW

DECIDERS = ("original", "rule", "model", "abstained", "review")
_ORIGINAL, _RULE, _MODEL, _ABSTAINED, _REVIEW = range(5)


@dataclass(frozen=True)
class Translated:
    probabilities: Floats  # (rows, target labels)
    top: Indices
    decided_by: Indices  # into DECIDERS
    abstained: Mask
    overruled: int  # rows whose review answer stands against a rule


class Translator:
    """Translates one attribute of rows labelled in `source`, or in nothing, into `target`."""

    def __init__(
        self,
        space: FrozenSpace,
        attribute: str,
        source: str | None,
        target: str,
        rules: Rules,
        prior: Prior,
        abstain_below: float | None,
    ) -> None:
        self._target, self._prior = space.gaussians(target, attribute), prior
        self.names, self._grouping = regrouped(space, attribute, target, rules)
        # Rows with no label have only the code -1, so any table will do for them.
        known = source if source and attribute in space.taxonomy(source).attributes else target
        self._is_original = source == target
        self.is_union = space.taxonomy(target).origin == "union"
        self._ruled = ruled_table(space, attribute, known, target, rules)
        table = self._ruled.table
        # A union's label that is all of a row's own label is no guess.
        members = space.taxonomy(target).members(attribute).get(known, [])
        whole = np.array([members.count(name) == 1 for name in table.source.names])
        self._given = self._is_original | (whole & self.is_union)
        self._least = (  # probable, for a row with a label or a rating, and for one with neither
            (table.abstain_below, ABSTAIN_BELOW) if abstain_below is None else (abstain_below,) * 2
        )

    def permitted(self, codes: Codes) -> Mask:
        """(rows, labels): those that a row's own labels leave open. All, if it has none."""
        table = self._ruled.table
        open_to = (table.pairs > 0) & (table.missing < 1)[:, None]
        own = (open_to[codes] & (codes >= 0)[:, :, None]).any(axis=1) | (codes[:, :1] < 0)
        return np.asarray(own @ self._grouping > 0)

    def reached(self, codes: Codes) -> Mask:
        """The labels that any of these stands for, wholly or in part."""
        own = codes[codes >= 0]
        own = own[~self._ruled.silent[own]]
        return np.asarray(self._ruled.table.related[own].any(axis=0) @ self._grouping > 0)

    def __call__(
        self,
        samples: Sampled | None,
        outlier: Mask,
        codes: Codes,
        answers: Mapping[int, Mask],
        by_ratings: Floats | None = None,
    ) -> Translated:
        """`samples` is None for labels alone. `answers` has, for each row that was reviewed, the
        target's labels that agree with its answer. `by_ratings` is what the rows' ratings say of
        each, and is all ones for a row that has none."""
        table, target, present = self._ruled.table, self._target, codes >= 0
        ruled = np.asarray((present & self._ruled.labels[codes]).any(axis=1))
        if not self._is_original:  # where one of a row's labels has a rule, the rule wins
            present &= ~ruled[:, None] | self._ruled.labels[codes]
        labelled = np.asarray(present.any(axis=1))
        alone = np.tile(target.prior, (len(codes), 1))
        alone = alone if samples is None else target.probabilities(samples)
        ratios = None if samples is None or table.overlap else target.ratios(samples)
        total = np.where(labelled[:, None], 0.0, target.with_prior(alone, self._prior))
        found = np.where(labelled, 0.0, 1.0)  # the chance that the target has a label for the row
        for column, here in zip(codes.T, present.T, strict=True):
            code = column[here]
            odds = table.shares[code]
            if samples is not None:
                seen = table(code, samples.take(here), None if ratios is None else ratios[here])
                odds = np.where(outlier[here, None], odds, seen)
            exists = 1 - table.missing[code]
            total[here] += (exists + 1e-9)[:, None] * target.with_prior(odds, self._prior)
            found[here] = np.maximum(found[here], exists)
        rated = np.zeros(len(codes), bool)
        if by_ratings is not None:
            rated = np.asarray((by_ratings != 1).any(axis=1))
            total *= np.where(labelled[:, None] & self._is_original, 1, by_ratings)
        probabilities = total @ self._grouping
        probabilities[~probabilities.any(axis=1)] = 1
        probabilities = normalised(probabilities)
        # The sample breaks the tie between a row's several original labels.
        top = (probabilities + 1e-9 * alone @ self._grouping).argmax(axis=1)
        doubtful = found * probabilities.max(axis=1) < np.where(labelled | rated, *self._least)
        if self._least[1]:
            doubtful |= (found < 0.5) | (outlier & ~rated)
            if samples is not None and not labelled.all():
                doubtful |= target.fits_no_label(samples) & ~labelled & ~rated
        if samples is None:
            doubtful |= ~labelled
        # As far as a row has no counterpart, no label is likelier for it than another.
        probabilities = found[:, None] * probabilities + (1 - found[:, None]) / len(self.names)
        silent = labelled & (self._ruled.silent[codes] | ~present).all(axis=1)
        given = labelled & (self._given[codes] | ~present).all(axis=1)
        cases = [ruled & (found >= 0.5), silent, given & (found >= 0.5), doubtful]
        decided_by = np.select(cases, [_RULE, _ABSTAINED, _ORIGINAL, _ABSTAINED], _MODEL)
        abstained, overruled = decided_by == _ABSTAINED, 0
        for row, agreeing in answers.items():
            allowed = table.possible[codes[row, present[row]]][:, agreeing].any()
            overruled += bool(agreeing.any() if silent[row] else ruled[row] and not allowed)
            own = (total[row] + 1e-30 * target.prior) * agreeing @ self._grouping
            top[row], decided_by[row], abstained[row] = own.argmax(), _REVIEW, not own.any()
            probabilities[row] = normalised(own) if own.any() else 1 / len(own)
        return Translated(probabilities, top, decided_by, abstained, overruled)
