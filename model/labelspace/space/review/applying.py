"""A person's answers as an addition to a space: rows corrected, translations revised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import scipy

from labelspace.arrays import Floats, Mask
from labelspace.labels.records import changed
from labelspace.labels.sides import Side
from labelspace.progress import Progress, silent
from labelspace.ratings.records import Pairs
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Answer, Measured, Review
from labelspace.space.members import Member
from labelspace.space.review.replies import as_answers, find_rows
from labelspace.space.review.rows import ReviewRows, gather
from labelspace.space.review.sheet import KEY_PREFIX, Reply
from labelspace.space.review.target import Target, find_target
from labelspace.space.translate.answers import in_force, overruled_warning
from labelspace.space.translate.stored_rules import with_stored
from labelspace.space.translate.tables import joint_table, ruled_table, side_of
from labelspace.space.verdict import SETTLES
from labelspace.translation.recording import recorded
from labelspace.translation.records import Translation
from labelspace.translation.revising import revise

_TAIL, _FOLDS = 0.025, 5


def apply_answers(
    space: FrozenSpace,
    members: Sequence[Member],
    to: str,
    replies: Sequence[Reply],
    progress: Progress | None = None,
) -> Review:
    """All or nothing: a reply that names no row or no label is refused."""
    target = find_target(space, to)
    answers = as_answers(space, members, target, [each for each in replies if each.answer])
    return _learnt(space, members, target, answers, progress or silent)


def carry_answers(
    space: FrozenSpace, members: Sequence[Member], earlier: Review, progress: Progress
) -> tuple[Review | None, list[Answer]]:
    """Another version's review, with each answer on its own sample, wherever that now stands.
    Also gives the answers whose sample or label is gone."""
    placed, target = dict[int, Answer](), find_target(space, earlier.to)
    for member in members:
        own = {at: each for at, each in enumerate(earlier.answers) if each.dataset == member.name}
        fields = {"dataset", "id", "split", "row", "attribute"}
        replies = [
            Reply(key=KEY_PREFIX + each.fingerprint, **each.model_dump(include=fields))
            for each in own.values()
        ]
        rows = find_rows(space, member, replies) if replies else []
        for (at, each), row in zip(own.items(), rows, strict=True):
            names = [] if target.rating else space.gaussians(earlier.to, each.attribute).names
            if row and each.label in (None, *names):
                placed[at] = changed(each, taxonomy=member.taxonomy, **row)
    gone = [each for at, each in enumerate(earlier.answers) if at not in placed]
    answers = list(placed.values())
    return (_learnt(space, members, target, answers, progress) if answers else None), gone


@dataclass
class _Lesson:
    """What the answers teach, gathered one taxonomy and attribute at a time."""

    base: FrozenSpace  # without the reviews into this target, so that no answer counts twice
    review: Review
    translations: list[Translation] = field(default_factory=list)
    pairs: list[Pairs] = field(default_factory=list)
    # By attribute, for each random row: its chance of being right, whether it is right before and
    # after, and a rating's error before and after.
    outcomes: dict[str, list[tuple[float, ...]]] = field(default_factory=dict)
    against: int = 0  # rows whose answer goes against a rule

    def translate(self, rows: ReviewRows, answers: list[Answer], sides: tuple[Side, Side]) -> None:
        """Rows that have a label were given another taxonomy's."""
        base, to, asked = self.base, self.review.to, rows.side
        taxonomy, attribute = asked.targets.taxonomy, asked.targets.attribute
        table = joint_table(base, attribute, taxonomy, to)
        given = np.array([-1 if a.label is None else table.target.find(a.label) for a in answers])
        code = asked.targets.codes[:, 0]  # a row with several labels goes by its first
        revised, held_out = revise(table, code, asked.samples, given)
        before = table.outcomes(code, asked.samples)
        hits = (each.argmax(axis=1) == given % each.shape[1] for each in (before, held_out))
        self._note(answers, before.max(axis=1), *hits)
        ruled = ruled_table(base, attribute, taxonomy, to, with_stored(None, base.edits.rules, to))
        barred = ~ruled.table.possible[code, given] | (given < 0)
        self.against += ((ruled.labels[code] & barred) | (ruled.silent[code] & (given >= 0))).sum()
        stored = base.translations.get((taxonomy, to, attribute))
        doubts = stored.score.doubts if stored and len(answers) < SETTLES else []
        self.translations += recorded(sides, revised, doubts)

    def label(self, rows: ReviewRows, answers: list[Answer]) -> None:
        """Rows that have only ratings were given a label."""
        to, attribute = self.review.to, answers[0].attribute
        labels = np.array([each.label for each in answers], object)

        def pairs(kept: Mask) -> list[Pairs]:
            return [
                Pairs(
                    attribute=attribute,
                    rating=name,
                    taxonomy=to,
                    labels=labels[known].tolist(),
                    values=values[known].tolist(),
                )
                for name, values in rows.given.items()
                if (known := kept & np.isfinite(values) & [e is not None for e in labels]).any()
            ]

        before, after = self._taught(rows, pairs, lambda space, some: some.label_chances(space, to))
        names = np.array(self.base.gaussians(to, attribute).names, object)
        hits = (names[each.argmax(axis=1)] == labels for each in (before, after))
        self._note(answers, before.max(axis=1), *hits)

    def rate(self, rows: ReviewRows, answers: list[Answer], name: str) -> None:
        """Rows were given a rating."""
        targets, values = rows.side.targets, np.array([each.value for each in answers])
        expected = self.base.scales(targets.attribute)[name].predict(rows.side.samples)[0]

        def pairs(kept: Mask) -> list[Pairs]:
            row, codes = targets.take(kept).entries()
            found = Pairs(
                attribute=targets.attribute,
                rating=name,
                taxonomy=targets.taxonomy,
                labels=[targets.names[code] for code in codes],
                values=values[kept][row].tolist(),
                expected=expected[kept][row].tolist(),
            )
            return [found] if len(row) else []

        found = self._taught(rows, pairs, lambda space, some: some.rating_estimates(space, name))
        inside = ((each[:, 1] <= values) & (values <= each[:, 2]) for each in found)
        errors = (np.abs(each[:, 0] - values) for each in found)
        self._note(answers, np.full(len(values), 0.9), *inside, *errors)

    def _taught(
        self,
        rows: ReviewRows,
        pairs: Callable[[Mask], list[Pairs]],
        predict: Callable[[FrozenSpace, ReviewRows], Floats],
    ) -> tuple[Floats, Floats]:
        """Keeps the rows' pairs. Gives what is predicted with none, and with other rows' pairs."""
        before, folds = predict(self.base, rows), np.arange(len(rows.rows)) % _FOLDS
        self.pairs += pairs(np.ones(len(folds), bool))
        after = before.copy()
        for own in (folds == each for each in np.unique(folds) if folds.any()):
            taught = self.base.with_addition(changed(self.review, pairs=pairs(~own)))
            after[own] = predict(taught, rows.take(own))
        return before, after

    def _note(self, answers: list[Answer], *columns: Floats | Mask) -> None:
        rows = compress(zip(*columns, strict=True), (each.random for each in answers))
        self.outcomes.setdefault(answers[0].attribute, []).extend(rows)


def _learnt(
    space: FrozenSpace,
    members: Sequence[Member],
    target: Target,
    answers: list[Answer],
    progress: Progress,
) -> Review:
    review = Review(to=(to := target.name), answers=answers, translations=[], measured=[])
    every = in_force(space.with_addition(review), to)
    earlier = [e for e in space.manifest.additions if not (isinstance(e, Review) and e.to == to)]
    base = space.with_additions(earlier)
    wanted = {m.name: {each.row for each in every if each.dataset == m.name} for m in members}
    found = gather(base, members, target.attributes, wanted, np.random.default_rng(0), progress)
    by_row = {(each.dataset, each.row, each.attribute): each for each in every}
    lesson = _Lesson(base, review)
    for (_, attribute), rows in found.items():
        for part in [rows] if target.rating else rows.parts():
            own = [by_row.get((row.dataset, row.row, attribute)) for row in part.rows]
            if not (given := [each for each in own if each]):
                continue
            asked = part.take(np.array([each is not None for each in own]))
            if target.rating:
                lesson.rate(asked, given, target.rating.name)
            elif part.side.targets.labelled.any():
                theirs = found.get((to, attribute))
                side = theirs.parts()[0].side if theirs else side_of(base, attribute, to)
                lesson.translate(asked, given, (part.side, side))
            else:
                lesson.label(asked, given)
    measured = [_measured(attribute, rows) for attribute, rows in lesson.outcomes.items() if rows]
    warnings = [overruled_warning(lesson.against)] * bool(lesson.against)
    if not measured:
        warnings.append("No row that was picked at random has an answer, so nothing is measured.")
    review = changed(review, translations=lesson.translations, pairs=lesson.pairs)
    return changed(review, measured=measured, warnings=warnings)


def _measured(attribute: str, rows: list[tuple[float, ...]]) -> Measured:
    """With the exact interval of Clopper and Pearson, which also holds when few rows are wrong."""
    (expected, before, accuracy, *errors), count = np.mean(rows, axis=0), len(rows)
    low, wrong = (
        scipy.special.betaincinv(hits, count - hits + 1, _TAIL) if hits else 0.0
        for hits in (round(accuracy * count), round((1 - accuracy) * count))
    )
    figures = {"expected": expected, "before": before, "accuracy": accuracy}
    figures |= {"low": low, "high": 1 - wrong}
    figures |= zip(("error_before", "error"), errors, strict=False)
    return Measured(attribute=attribute, rows=count, **{k: round(v, 4) for k, v in figures.items()})
