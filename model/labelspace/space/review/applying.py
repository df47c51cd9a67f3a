"""A person's answers as an addition to a space: rows corrected, translations revised."""

from collections.abc import Sequence

import numpy as np
import scipy

from labelspace.progress import Progress, silent
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Answer, Measured, Review
from labelspace.space.members import Member
from labelspace.space.review.finding import as_answers, find_rows
from labelspace.space.review.rows import gather
from labelspace.space.review.sheet import KEY_PREFIX, Reply
from labelspace.space.translate.answers import in_force, overruled_warning
from labelspace.space.translate.ruled import ruled_table
from labelspace.space.translate.stored_rules import with_stored
from labelspace.space.translate.tables import joint_table, side_of
from labelspace.translation.recording import recorded
from labelspace.translation.records import Translation
from labelspace.translation.revising import revise

_TAIL = 0.025
_SETTLES = 50  # answers, from which the doubts that the data left are taken to be settled


def apply_answers(
    space: FrozenSpace,
    members: Sequence[Member],
    to: str,
    replies: Sequence[Reply],
    progress: Progress | None = None,
) -> Review:
    """All or nothing: a reply that names no row or no label is refused."""
    answers = as_answers(space, members, to, [each for each in replies if each.answer])
    return _learnt(space, members, to, answers, progress or silent)


def carry_answers(
    space: FrozenSpace, members: Sequence[Member], earlier: Review, progress: Progress
) -> tuple[Review | None, list[Answer]]:
    """Another version's review, with each answer on its own sample, wherever that now stands.
    Also gives the answers whose sample or label is gone."""
    placed: dict[int, Answer] = {}
    for member in members:
        own = {at: each for at, each in enumerate(earlier.answers) if each.dataset == member.name}
        fields = {"dataset", "id", "split", "row", "attribute"}
        replies = [
            Reply(key=KEY_PREFIX + each.fingerprint, **each.model_dump(include=fields))
            for each in own.values()
        ]
        rows = find_rows(space, member, replies) if replies else []
        for (at, each), row in zip(own.items(), rows, strict=True):
            names = space.gaussians(earlier.to, each.attribute).names
            if row and each.label in (None, *names):
                placed[at] = each.model_copy(update=row | {"taxonomy": member.taxonomy})
    gone = [each for at, each in enumerate(earlier.answers) if at not in placed]
    answers = list(placed.values())
    return (_learnt(space, members, earlier.to, answers, progress) if answers else None), gone


def _learnt(
    space: FrozenSpace,
    members: Sequence[Member],
    to: str,
    answers: list[Answer],
    progress: Progress,
) -> Review:
    review = Review(to=to, answers=answers, translations=[], measured=[])
    every = in_force(space.with_addition(review), to)
    # All the answers are weighed anew against what the fit found, so that none counts twice.
    earlier = [e for e in space.manifest.additions if not (isinstance(e, Review) and e.to == to)]
    base = space.pinned(name=space.name, version=space.version, additions=earlier)
    wanted = {m.name: {each.row for each in every if each.dataset == m.name} for m in members}
    found = gather(base, members, to, wanted, np.random.default_rng(0), progress)
    translations, right, against = list[Translation](), dict[str, list[tuple[float, ...]]](), 0
    by_row = {(each.dataset, each.row, each.attribute): each for each in every}
    rules = with_stored(None, space.edits.rules, to)
    for (taxonomy, attribute), labelled in found.items():
        keys = ((row.dataset, row.row, attribute) for row in labelled.rows)
        if not (own := {at: by_row[key] for at, key in enumerate(keys) if key in by_row}):
            continue
        table, asked = (
            joint_table(base, attribute, taxonomy, to),
            labelled.side.take(np.array([*own])),
        )
        given = np.array(
            [-1 if a.label is None else table.target.find(a.label) for a in own.values()]
        )
        code = asked.targets.codes[:, 0]  # a row with several labels goes by its first
        revised, held_out = revise(table, code, asked.samples, given)
        before = table.outcomes(code, asked.samples)
        hits = (each.argmax(axis=1) == given % each.shape[1] for each in (before, held_out))
        outcomes = zip(own.values(), before.max(axis=1), *hits, strict=True)
        right.setdefault(attribute, []).extend(each[1:] for each in outcomes if each[0].random)
        ruled = ruled_table(base, attribute, taxonomy, to, rules)
        barred = ~ruled.table.possible[code, given] | (given < 0)
        against += ((ruled.labels[code] & barred) | (ruled.silent[code] & (given >= 0))).sum()
        theirs = found.get((to, attribute))
        sides = labelled.side, theirs.side if theirs else side_of(base, attribute, to)
        stored = base.translations.get((taxonomy, to, attribute))
        doubts = stored.score.doubts if stored and len(own) < _SETTLES else []
        translations += recorded(sides, revised, doubts)
    measured = [_measured(attribute, hits) for attribute, hits in right.items() if hits]
    warnings = [overruled_warning(against)] * bool(against)
    if not measured:
        warnings.append("No row that was picked at random has an answer, so nothing is measured.")
    return review.model_copy(
        update={"translations": translations, "measured": measured, "warnings": warnings}
    )


def _measured(attribute: str, rows: list[tuple[float, ...]]) -> Measured:
    """With the exact interval of Clopper and Pearson, which also holds when few rows are wrong."""
    (expected, before, accuracy), count = np.mean(rows, axis=0), len(rows)
    low, wrong = (
        scipy.special.betaincinv(hits, count - hits + 1, _TAIL) if hits else 0.0
        for hits in (round(accuracy * count), round((1 - accuracy) * count))
    )
    figures = {
        "expected": expected,
        "before": before,
        "accuracy": accuracy,
        "low": low,
        "high": 1 - wrong,
    }
    return Measured(attribute=attribute, rows=count, **{k: round(v, 4) for k, v in figures.items()})
