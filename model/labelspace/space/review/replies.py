"""The row and the label that each reply of a review means."""

import math
from collections.abc import Sequence
from typing import Any

from labelspace.config.spelling import fold
from labelspace.errors import InputError, suggest
from labelspace.formats.numbers import decimal_mark, read_number
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.targets import LabelFinder
from labelspace.ratings.records import Rating
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Answer
from labelspace.space.members import Member
from labelspace.space.review.sheet import KEY_PREFIX, NO_LABEL, Reply, no_label
from labelspace.space.review.target import Target
from labelspace.space.rows.relabelling import BATCH_ROWS
from labelspace.space.translate.answers import print_of

Place = dict[str, Any]  # the fields of an `Answer` that say which row it is


def as_answers(
    space: FrozenSpace, members: Sequence[Member], target: Target, replies: Sequence[Reply]
) -> list[Answer]:
    to, attributes, rating = target.name, target.attributes, target.rating
    if not replies:
        raise InputError(f"The review has no answers. Type each row's {to!r} under `answer`.")
    answers, find_attribute = dict[tuple[str, int, str], Answer](), LabelFinder(attributes)
    typed = [reply.answer or "" for reply in replies]
    decimal = decimal_mark(typed, "The review's answers") if rating else "."
    others = {_plain(m.name): m for m in members if m.taxonomy != to}
    for name in dict.fromkeys(reply.dataset for reply in replies):
        if (member := others.get(_plain(name))) is None:
            raise InputError(
                f"The review names {name!r}, which is no dataset to translate into {to!r}. "
                + suggest(name, [each.name for each in others.values()])
            )
        own = [reply for reply in replies if reply.dataset == name]
        for reply, row in zip(own, find_rows(space, member, own), strict=True):
            where = f"id {reply.id!r} of {member.name!r}"
            if row is None:
                raise InputError(
                    f"{member.name!r} has no one row with the id {reply.id!r} and the sample that "
                    "was asked about. Keep the columns `id`, `row` and `key` as `review` wrote "
                    "them. If the row is gone, remove its answer."
                )
            if reply.attribute is None and attributes[1:]:
                raise InputError(
                    f"The answer for {where} names no `attribute`. {to!r} has several."
                )
            if (at := find_attribute(reply.attribute or attributes[0])) is None:
                raise InputError(
                    f"The answer for {where} is about {reply.attribute!r}, which {to!r} lacks. "
                    + suggest(reply.attribute or "", attributes)
                )
            attribute, said = attributes[at], reply.answer or ""
            answer = Answer(
                dataset=member.name,
                taxonomy=member.taxonomy,
                attribute=attribute,
                label=None if rating else _label(space.gaussians(to, attribute), said, where, to),
                value=_value(rating, said, decimal, where) if rating else None,
                random=reply.picked == "random",
                **row,
            )
            first = answers.setdefault((member.name, answer.row, attribute), answer)
            if (first.label, first.value) != (answer.label, answer.value):
                raise InputError(f"The review gives {where} two answers. Keep one.")
    return list(answers.values())


def _label(layer: Gaussians, answer: str, where: str, to: str) -> str | None:
    for spelt in (answer, answer.removeprefix("'")):
        if (position := layer.find(spelt)) is not None and spelt != no_label(layer.names):
            return layer.names[position]
    if answer.lower().removeprefix("'") in {no_label(layer.names), NO_LABEL, "none", "-"}:
        return None
    raise InputError(
        f"The answer {answer!r}, for {where}, is no label of {to!r}. "
        f"{suggest(answer, layer.names)} Where none fits, answer {no_label(layer.names)}. "
        "Nothing was changed."
    )


def _value(rating: Rating, answer: str, decimal: str, where: str) -> float:
    """Where no scale was declared, it may lie as far outside the ratings as they are wide."""
    value, (low, high) = read_number(answer.removeprefix("'"), decimal), rating.span.bounds
    room = 0 if rating.declared else high - low
    if not (math.isfinite(value) and low - room <= value <= high + room):
        raise InputError(
            f"The answer {answer!r}, for {where}, is no number on the scale of {rating.name!r}, "
            f"which runs from {low:g} to {high:g}. Correct it, or leave it empty to skip the row. "
            "Nothing was changed."
        )
    return value


def _plain(cell: str) -> str:
    """What is left of a name or an id after a spreadsheet has had it."""
    return fold(cell.removeprefix("'")).lstrip("0")


def find_rows(space: FrozenSpace, member: Member, replies: Sequence[Reply]) -> list[Place | None]:
    """Each reply's row: the one with its sample, or if it has no key, with its id. Of several,
    the one with its id, its split or its place."""
    keys = [reply.key.lower() if reply.key else _plain(reply.id) for reply in replies]
    rows: dict[str, list[Place]] = {key: [] for key in keys}
    place = 0
    for batch in space.aligned(member.dataset).batches(BATCH_ROWS):
        for id, split, sample in zip(batch.ids, batch.splits, batch.samples, strict=True):
            place, own = place + 1, print_of(sample)
            for key in rows.keys() & {KEY_PREFIX + own, _plain(id)}:
                rows[key].append({"row": place, "id": id, "split": split, "fingerprint": own})
    found: list[Place | None] = []
    taken: set[tuple[int, str | None]] = set()
    for reply, key in zip(replies, keys, strict=True):
        same = rows[key]
        if reply.key:  # copies of one sample may each have had an answer
            same = [row for row in same if (row["row"], reply.attribute) not in taken] or same
        for field in ("row", "id", "split"):
            same = [row for row in same if row[field] == getattr(reply, field)] or same
        if same and reply.key:
            same = [min(same, key=lambda row: abs(row["row"] - (reply.row or 0)))]
            taken.add((same[0]["row"], reply.attribute))
        found.append(same[0] if len(same) == 1 else None)
    return found
