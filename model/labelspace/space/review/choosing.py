"""Which rows to ask a person about: those that would teach the most, and some at random."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from labelspace.arrays import Floats
from labelspace.errors import InputError
from labelspace.limits import current_limits
from labelspace.progress import Progress, silent
from labelspace.space.loaded import FrozenSpace
from labelspace.space.members import Member
from labelspace.space.review.rows import Labelled, Row, gather
from labelspace.space.review.sheet import KEY_PREFIX, SCHEMA, no_label
from labelspace.space.translate.answers import in_force
from labelspace.space.translate.tables import joint_table
from labelspace.translation.revising import alternatives

_RANDOM_SHARE, _FEWEST_RANDOM = 0.3, 10
_DRAWS = 24
_CANDIDATES = 4  # labels that a row is shown with


@dataclass(frozen=True)
class _Question:
    row: Row
    attribute: str
    original: list[str]
    candidates: list[tuple[str, float]]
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
    answered = {(each.dataset, each.row, each.attribute) for each in in_force(space, to)}
    rng = np.random.default_rng([seed, len(answered)])
    others = [member for member in members if member.taxonomy != space.taxonomy(to).name]
    questions = [
        each
        for labelled in gather(space, others, to, {}, rng, progress or silent).values()
        for each in _questions(space, labelled, to, rng)
        if each.row.split != "test"
        and (each.row.dataset, each.row.row, each.attribute) not in answered
    ]
    if not questions:
        raise InputError(
            f"No row is left to review into {to!r}: each is in that taxonomy already, has an "
            "answer, or is a test row. Name another taxonomy."
        )
    count, weights = min(count, len(questions)), np.array([each.row.weight for each in questions])
    lots = max(round(random_share * count), min(_FEWEST_RANDOM, count // 2))
    # The random ones come from the rest, whose accuracy they are to measure.
    chosen = _by_worth(questions, rng)[: count - lots]
    weights[chosen] = 0
    random = set(rng.choice(len(questions), lots, False, weights / weights.sum()).tolist())
    # Shuffled, so that a sheet which is half filled in still has both kinds.
    picked = rng.permutation(np.array([*sorted(random), *chosen], np.intp)).tolist()
    return pa.Table.from_pylist([_cells(questions[at], at in random) for at in picked], SCHEMA)


def _questions(
    space: FrozenSpace, labelled: Labelled, to: str, rng: np.random.Generator
) -> list[_Question]:
    targets = labelled.side.targets
    table = joint_table(space, targets.attribute, targets.taxonomy, to)
    code, samples = targets.codes[:, 0], labelled.side.samples
    ratios, names = (
        table.target.ratios(samples),
        [*table.target.names, no_label(table.target.names)],
    )
    # What an answer says of the translation: the entropy of the mean, less the mean entropy.
    mean, own = np.zeros((len(code), len(names))), np.zeros(len(code))
    for other in alternatives(table, _DRAWS, rng):
        outcomes = other.outcomes(code, samples, ratios)
        mean += outcomes / _DRAWS
        own += _entropy(outcomes) / _DRAWS
    worths, outcomes = _entropy(mean) - own, table.outcomes(code, samples, ratios)
    # A label with more rows has more that an answer can put right.
    worths *= np.sqrt(np.bincount(code)[code]) * ((targets.codes >= 0).sum(axis=1) == 1)
    ranked = np.argsort(-outcomes, axis=1)[:, :_CANDIDATES]
    return [
        _Question(
            row,
            targets.attribute,
            [targets.names[code] for code in dict.fromkeys(codes) if code >= 0],
            [(names[at], shares[at]) for at in top if at == top[0] or shares[at] >= 0.01],
            worth,
        )
        for row, codes, shares, top, worth in zip(
            labelled.rows, targets.codes.tolist(), outcomes, ranked.tolist(), worths, strict=True
        )
    ]


def _entropy(probabilities: Floats) -> Floats:
    return np.asarray(-(probabilities * np.log(probabilities + 1e-300)).sum(axis=1))


def _by_worth(questions: list[_Question], rng: np.random.Generator) -> list[int]:
    """By lot, in proportion to their worth: the very worthiest would all be much alike."""
    logs = np.log([max(each.worth, 1e-12) for each in questions])
    return list(np.argsort(-(logs + rng.gumbel(size=len(logs)))).tolist())


def _cells(question: _Question, random: bool) -> dict[str, object]:
    row, (label, probability) = question.row, question.candidates[0]
    return {
        "dataset": row.dataset,
        "id": row.id,
        "split": row.split,
        "sample": row.sample,
        "row": row.row,
        "picked": "random" if random else "chosen",
        "attribute": question.attribute,
        "original": "; ".join(question.original),
        "suggested": label,
        "probability": round(probability, 3),
        "alternatives": "; ".join(name for name, _ in question.candidates[1:]),
        "key": KEY_PREFIX + row.fingerprint,
        "answer": None,
    }
