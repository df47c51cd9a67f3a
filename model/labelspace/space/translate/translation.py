"""A row's label in another taxonomy, from its sample, its own label and the user's rules."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labelspace.errors import InputError, suggest
from labelspace.space.labels.gaussians import Embeddings, Prior
from labelspace.space.labels.targets import Floats, Indices, LabelFinder, Mask
from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.association import conditional
from labelspace.space.translate.conditionals import Conditional
from labelspace.space.translate.rules import Rule, Rules

DECIDERS = ("original", "rule", "model", "abstained", "review")
_ORIGINAL, _RULE, _MODEL, _ABSTAINED, _REVIEW = range(5)


@dataclass(frozen=True)
class Sampled:
    """What the encoder makes of some rows' samples, on one attribute's axes."""

    points: Floats  # (rows, axes)
    sd: Floats  # (rows, axes)
    embeddings: Embeddings
    outlier: Mask


@dataclass(frozen=True)
class Translated:
    probabilities: Floats  # (rows, target labels)
    top: Indices
    decided_by: Indices  # into DECIDERS
    abstained: Mask


def rules_by_label(
    space: FrozenSpace, rules: Rules, taxonomy: str, attribute: str
) -> dict[int, Rule]:
    """The rule for each label of one layer that has one. Every rule is checked on the way."""
    found: dict[int, Rule] = {}
    for rule in rules.rules:
        named = space.taxonomy(rule.taxonomy)
        for name in rule.names:
            candidates = named.attributes if rule.attribute is None else [rule.attribute]
            layers = [space.gaussians(rule.taxonomy, each) for each in candidates]
            owners = [layer for layer in layers if layer.find(name) is not None] or layers[:1]
            if len(owners) > 1:
                raise InputError(f"Several attributes have {name!r}. Add `attribute` to its rule.")
            position = owners[0].position(name, rule.taxonomy)
            if (rule.taxonomy, owners[0].layer.attribute) == (taxonomy, attribute):
                if position in found:
                    raise InputError(f"Two rules name {name!r} of {taxonomy!r}. Keep one.")
                found[position] = rule
    return found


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
        abstain_below: float,
    ) -> None:
        self._target = space.gaussians(target, attribute)
        self._prior = prior
        self._abstain_below = abstain_below
        self._is_original = source == target
        own_rules = rules_by_label(space, rules, target, attribute)
        self.names, self._grouping = _regroup(self._target.names, own_rules)
        # Format 1 knows no sample that fits no label, and abstains on an outlier at any threshold.
        self._first_format = space.manifest.format_version == 1
        if source is not None and attribute in space.taxonomy(source).attributes:
            self._given = conditional(space, attribute, source, target)
            ruled = rules_by_label(space, rules, source, attribute)
        else:
            even = np.ones((1, len(self._target.names)))
            self._given, ruled = (
                Conditional(even, even, np.zeros(1), self._target, self._target, even > 0),
                {},
            )
        self._allowed = np.ones_like(self._given.odds)  # (source labels, target labels)
        self._ruled = np.zeros(len(self._allowed), dtype=bool)
        self._silent = np.zeros(len(self._allowed), dtype=bool)
        self._permitted = (self._given.odds > 0) & (self._given.missing < 1)[:, None]
        for position, rule in ruled.items():
            self._ruled[position] = not (rule.drop or rule.abstain)
            if rule.abstain:
                self._silent[position], self._permitted[position] = True, False
                self._given.missing[position] = 1
            if rule.restrict or (rule.allowed and not self._is_original):
                self._allowed[position] = self._members(rule.allowed, target)
                self._given.missing[position] = 0
                self._permitted[position] = self._allowed[position]
                if self._is_original:  # the label that it had says nothing among the others
                    self._given.odds[position] = self._given.alone[position] = 1
                elif not self._first_format:  # the rule may allow what the model rules out
                    self._given.odds[position] += 1e-9
                    self._given.possible[position] = True

    def permitted(self, codes: NDArray[np.int64]) -> Mask:
        """(rows, labels): those that a row's own labels leave open. All, if it has none."""
        own = (self._permitted[codes] & (codes >= 0)[:, :, None]).any(axis=1) | (codes[:, :1] < 0)
        return np.asarray(own @ self._grouping > 0)

    def __call__(
        self,
        samples: Sampled | None,
        codes: NDArray[np.int64],
        answers: Mapping[int, str | None] | None = None,
    ) -> Translated:
        """`samples` is None for labels alone; `codes` is as in `Targets`; `answers` are by row."""
        present = codes >= 0
        ruled = np.asarray((present & self._ruled[codes]).any(axis=1))
        if not self._is_original:  # where one of a row's labels has a rule, the rule wins
            present &= ~ruled[:, None] | self._ruled[codes]
        labelled = np.asarray(present.any(axis=1))
        target, given = self._target, self._given
        if samples is None:
            sample, unusable = np.tile(target.prior, (len(codes), 1)), np.ones(len(codes), bool)
        else:
            sample = target.probabilities(
                samples.points, "observed", samples.embeddings, samples.sd
            )
            unusable = samples.outlier & (not self._first_format)
        total = np.where(labelled[:, None], 0.0, target.with_prior(sample, self._prior))
        found = np.where(labelled, 0.0, 1.0)  # the chance that the target has a label for the row
        for column, here in zip(codes.T, present.T, strict=True):
            code = column[here]
            odds = given.alone[code]
            if samples is not None:
                seen = given(code, sample[here], samples.points[here], samples.sd[here])
                odds = np.where(unusable[here, None], odds, seen)
            odds = (target.with_prior(odds + 1e-300, self._prior) + 1e-300) * self._allowed[code]
            exists = 1 - given.missing[code]
            total[here] += (exists + 1e-9)[:, None] * odds / odds.sum(axis=1, keepdims=True)
            found[here] = np.maximum(found[here], exists)
        probabilities = total @ self._grouping
        probabilities[~probabilities.any(axis=1)] = 1
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        # The sample breaks the tie between a row's several original labels.
        ties = 1e-9 * target.with_prior(sample, self._prior) @ self._grouping
        top = (probabilities + ties).argmax(axis=1)
        doubtful = found * probabilities.max(axis=1) < self._abstain_below
        doubtful |= (found < 0.5) & (self._abstain_below > 0)
        if samples is None:
            doubtful |= ~labelled
        elif self._first_format:
            doubtful |= samples.outlier
        elif self._abstain_below:
            doubtful |= samples.outlier
            if not labelled.all():
                doubtful |= target.fits_no_label(samples.points, samples.embeddings) & ~labelled
        # As far as a row has no counterpart, no label is likelier for it than another.
        probabilities = found[:, None] * probabilities + (1 - found[:, None]) / len(self.names)
        silent = labelled & (self._silent[codes] | ~present).all(axis=1)
        decided_by = np.select(
            [ruled, silent, labelled & self._is_original, doubtful],
            [_RULE, _ABSTAINED, _ORIGINAL, _ABSTAINED],
            _MODEL,
        )
        abstained = decided_by == _ABSTAINED
        for row, answer in (answers or {}).items():
            at = None if answer is None else target.find(answer)
            own = np.zeros(len(self.names)) if at is None else self._grouping[at]
            top[row], decided_by[row], abstained[row] = own.argmax(), _REVIEW, not own.any()
            probabilities[row] = own if own.any() else 1 / len(own)
        return Translated(probabilities, top, decided_by, abstained)

    def _members(self, names: list[str], target: str) -> Mask:
        """Which of the target's own labels go by one of `names`, before or after regrouping."""
        members = np.zeros(len(self._grouping), dtype=bool)
        find = LabelFinder(self.names)
        for name in names:
            if (position := find(name)) is not None:
                members |= self._grouping[:, position] > 0
            elif (own := self._target.find(name)) is not None and self._grouping[own].any():
                members[own] = True
            else:
                raise InputError(
                    f"A rule gives the label {name!r}, which {target!r} lacks or has dropped. "
                    + suggest(name, self.names)
                )
        return members


def _regroup(names: list[str], rules: dict[int, Rule]) -> tuple[list[str], Floats]:
    """The target's labels after its own rules, and the 0/1 map from old labels to new."""
    find = LabelFinder(names)
    renamed: list[str | None] = list(names)
    for position, rule in rules.items():
        if new := rule.rename or rule.group:
            renamed[position] = new if (known := find(new)) is None else names[known]
        elif rule.drop:
            renamed[position] = None
    kept = list(dict.fromkeys(name for name in renamed if name is not None))
    if not kept:
        raise InputError("The rules drop every label of the target taxonomy. Keep at least one.")
    return kept, np.array([[name == new for new in kept] for name in renamed], dtype=float)
