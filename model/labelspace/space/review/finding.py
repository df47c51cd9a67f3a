"""The row and the label that each reply of a review means."""

from collections.abc import Sequence
from typing import Any

from labelspace.config.spelling import fold
from labelspace.errors import InputError, suggest
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.targets import LabelFinder
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Answer
from labelspace.space.members import Member
from labelspace.space.review.sheet import KEY_PREFIX, NO_LABEL, Reply, no_label
from labelspace.space.rows.relabelling import BATCH_ROWS
from labelspace.space.translate.answers import print_of

Place = dict[str, Any]  # the fields of an `Answer` that say which row it is


def as_answers(
    space: FrozenSpace, members: Sequence[Member], to: str, replies: Sequence[Reply]
) -> list[Answer]:
    if not replies:
        raise InputError(f"The review has no answers. Type a label of {to!r} under `answer`.")
    attributes, answers = space.taxonomy(to).attributes, dict[tuple[str, int, str], Answer]()
    find_attribute = LabelFinder(attributes)
    others = {_plain(m.name): m for m in members if m.taxonomy not in (to, *space.unlabelled)}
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
            typed = reply.attribute or attributes[0]
            at = find_attribute(typed)
            layer = space.gaussians(to, typed if at is None else attributes[at])
            answer = Answer(
                dataset=member.name,
                taxonomy=member.taxonomy,
                attribute=layer.layer.attribute,
                label=_label(layer, reply.answer or "", where, to),
                random=reply.picked == "random",
                **row,
            )
            if (
                answers.setdefault((member.name, answer.row, answer.attribute), answer).label
                != answer.label
            ):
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
