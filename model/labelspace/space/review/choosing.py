"""Which rows to ask a person about: those that would teach the most, and some at random."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy

from labelspace.arrays import Floats
from labelspace.errors import InputError
from labelspace.limits import current_limits
from labelspace.progress import Progress, silent
from labelspace.space.loaded import FrozenSpace
from labelspace.space.members import Member
from labelspace.space.review.rows import ReviewRows, Row, gather
from labelspace.space.review.sheet import KEY_PREFIX, SCHEMA, no_label
from labelspace.space.review.target import Target, find_target
from labelspace.space.translate.answers import in_force
from labelspace.space.translate.tables import joint_table
from labelspace.translation.revising import alternatives

_RANDOM_SHARE, _FEWEST_RANDOM = 0.3, 10
_DRAWS = 24
_RATED_WORTH = 0.03  # about what a typical labelled row would teach
_CANDIDATES = 4  # labels that a row is shown with


@dataclass(frozen=True)
class _Question:
    row: Row
    attribute: str
    original: str
    suggested: str
    probability: float
    alternatives: str
    worth: float


def choose(
    space: FrozenSpace,
    members: Sequence[Member],
    to: str,
    count: int,
    *,
    seed: int = 0,
    random_share: float = _RANDOM_SHARE,
    progress: Progress | None = None,
) -> pa.Table:
    """A sheet of `count` rows at most. Test rows, and those with an answer, are not asked about."""
    if count < 1:
        raise InputError(f"Cannot review {count} rows. Ask for one or more.")
    if count > current_limits().batch_length:
        raise current_limits().exceeded("batch_length", f"The review has {count:,} rows")
    target = find_target(space, to)
    answered = {(each.dataset, each.row, each.attribute) for each in in_force(space, target.name)}
    rng = np.random.default_rng([seed, len(answered)])
    others = [member for member in members if member.taxonomy != target.name]
    found = gather(space, others, target.attributes, {}, rng, progress or silent)
    questions = [
        each
        for rows in found.values()
        for each in _questions(space, rows, target, rng)
        if each.row.split != "test"
        and (each.row.dataset, each.row.row, each.attribute) not in answered
    ]
    if not questions:
        raise InputError(
            f"No row is left to review into {to!r}: each has that already, has an "
            "answer, or is a test row. Name another taxonomy or rating."
        )
    count, weights = min(count, len(questions)), np.array([each.row.weight for each in questions])
    lots = max(round(random_share * count), min(_FEWEST_RANDOM, count // 2))
    lots = count if target.rating else lots  # a rating's offset and spread need a fair sample
    # The random ones come from the rest, whose accuracy they are to measure.
    chosen = _by_worth(questions, rng)[: count - lots]
    weights[chosen] = 0
    random = set(rng.choice(len(questions), lots, False, weights / weights.sum()).tolist())
    # Shuffled, so that a sheet which is half filled in still has both kinds.
    picked = rng.permutation(np.array([*sorted(random), *chosen], np.intp)).tolist()
    return pa.Table.from_pylist([_cells(questions[at], at in random) for at in picked], SCHEMA)


def _questions(
    space: FrozenSpace, rows: ReviewRows, target: Target, rng: np.random.Generator
) -> Iterator[_Question]:
    attribute, to = rows.side.targets.attribute, target.name
    if target.rating:
        if not (rows := rows.take(np.isnan(rows.given[target.rating.name]))).rows:
            return
        found = rows.rating_estimates(space, target.rating.name)
        for row, own, (middle, low, high) in zip(rows.rows, rows.originals(), found, strict=True):
            yield _Question(row, attribute, own, f"{middle:g}", 0.9, f"{low:g} to {high:g}", 0)
        return
    labels, (labelled, rated) = space.gaussians(to, attribute).names, rows.parts()
    names, parts = [*labels, no_label(labels)], []
    if labelled.rows:
        parts.append((labelled, *_worths(space, labelled, to, rng)))
    if rated.rows:
        # All are worth the same: those in doubt lie where the cuts were put, which may be wrong.
        worths = np.full(len(rated.rows), _RATED_WORTH)
        parts.append((rated, rated.label_chances(space, to), worths))
    for part, outcomes, worths in parts:
        ranked = np.argsort(-outcomes, axis=1)[:, :_CANDIDATES].tolist()
        for row, own, shares, (top, *rest), worth in zip(
            part.rows, part.originals(), outcomes, ranked, worths, strict=True
        ):
            others = "; ".join(names[at] for at in rest if shares[at] >= 0.01)
            yield _Question(row, attribute, own, names[top], shares[top], others, worth)


def _worths(
    space: FrozenSpace, labelled: ReviewRows, to: str, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each row's probabilities of its answers, and how much it would teach."""
    targets = labelled.side.targets
    table = joint_table(space, targets.attribute, targets.taxonomy, to)
    code, samples = targets.codes[:, 0], labelled.side.samples
    ratios, outcomes = table.target.ratios(samples), len(table.target.names) + 1
    # What an answer says of the translation: the entropy of the mean, less the mean entropy.
    mean, own = np.zeros((len(code), outcomes)), np.zeros(len(code))
    for other in alternatives(table, _DRAWS, rng):
        drawn = other.outcomes(code, samples, ratios)
        mean += drawn / _DRAWS
        own += scipy.special.entr(drawn).sum(axis=1) / _DRAWS
    worths = scipy.special.entr(mean).sum(axis=1) - own
    # A label with more rows has more that an answer can put right.
    worths *= np.sqrt(np.bincount(code)[code]) * ((targets.codes >= 0).sum(axis=1) == 1)
    return table.outcomes(code, samples, ratios), worths


def _by_worth(questions: list[_Question], rng: np.random.Generator) -> list[int]:
    """By lot, in proportion to their worth: the very worthiest would all be much alike."""
    logs = np.log([max(each.worth, 1e-12) for each in questions])
    return list(np.argsort(-(logs + rng.gumbel(size=len(logs)))).tolist())


def _cells(question: _Question, random: bool) -> dict[str, object]:
    """The sheet takes those that it has a column for."""
    cells = vars(question) | vars(question.row)
    cells["probability"] = round(question.probability, 3)
    cells["key"] = KEY_PREFIX + question.row.fingerprint
    return cells | {"picked": "random" if random else "chosen"}
