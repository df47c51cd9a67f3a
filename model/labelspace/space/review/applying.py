"""A person's answers as an addition to a space: rows corrected, translations revised."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from labelspace.data.labels.cells import fold
from labelspace.errors import InputError, suggest
from labelspace.progress import Progress, silent
from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.labels.targets import LabelFinder
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Answer, Measured, Review, Translation
from labelspace.space.review.answers import in_force, print_of
from labelspace.space.review.revising import Seen, mirrored, revise
from labelspace.space.review.rows import gather
from labelspace.space.review.sheet import NO_LABEL, Reply
from labelspace.space.rows.merging import Member
from labelspace.space.rows.relabelling import BATCH_ROWS
from labelspace.space.translate.association import conditional
from labelspace.space.translate.estimation.outcomes import recorded
from labelspace.space.translate.estimation.sides import Side
from labelspace.space.translate.links import linked_labels

_NONE = {NO_LABEL, "none", "-"}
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
    answers = _answers(space, members, to, [each for each in replies if each.answer])
    review = Review(to=to, answers=answers, translations=[], measured=[])
    every = in_force(space.with_addition(review), to)
    # All the answers are weighed anew against what the fit found, so that none counts twice.
    earlier = [e for e in space.manifest.additions if not (isinstance(e, Review) and e.to == to)]
    base = space.pinned(name=space.name, version=space.version, additions=earlier)
    wanted = {m.name: {each.row for each in every if each.dataset == m.name} for m in members}
    found = gather(base, members, to, wanted, np.random.default_rng(0), progress or silent)
    translations, right = list[Translation](), dict[str, list[tuple[bool, bool]]]()
    by_row = {(each.dataset, each.row, each.attribute): each for each in every}
    for (taxonomy, attribute), labelled in found.items():
        keys = ((row.dataset, row.row, attribute) for row in labelled.rows)
        own = {at: by_row[key] for at, key in enumerate(keys) if key in by_row}
        if not own:
            continue
        given = conditional(base, attribute, taxonomy, to)
        codes = np.array(
            [-1 if a.label is None else given.target.find(a.label) for a in own.values()]
        )
        seen = Seen.of(labelled.side.take(np.array(list(own))), given)
        revised, held_out = revise(given, seen, codes)
        hits = (
            each.argmax(axis=1) == codes % each.shape[1]
            for each in (seen.outcomes(given), held_out)
        )
        right.setdefault(attribute, []).extend(
            (before, after)
            for a, before, after in zip(own.values(), *hits, strict=True)
            if a.random
        )
        theirs = found.get((to, attribute))
        other = (
            theirs.side if theirs else Side.drawn(to, given.target, space.attribute(attribute).sd)
        )
        back = mirrored(conditional(base, attribute, to, taxonomy), given, revised)
        links = {name: space.taxonomy(name).links for name in (taxonomy, to)}
        linked = linked_labels(
            links, attribute, (taxonomy, given.source.names), (to, given.target.names)
        )
        stored = base.translations.get((taxonomy, to, attribute))
        doubts = stored.score.doubts if stored and len(own) < _SETTLES else []
        translations += recorded((labelled.side, other), (revised, back), linked, doubts)
    measured = [_measured(attribute, hits) for attribute, hits in right.items() if hits]
    warnings = (
        []
        if measured
        else ["No row that was picked at random has an answer, so nothing is measured."]
    )
    return review.model_copy(
        update={"translations": translations, "measured": measured, "warnings": warnings}
    )


def as_replies(answers: Sequence[Answer]) -> list[Reply]:
    """To give to another version."""
    return [
        Reply(
            answer=NO_LABEL if each.label is None else each.label,
            picked="random" if each.random else "chosen",
            **each.model_dump(include={"dataset", "id", "split", "row", "attribute"}),
        )
        for each in answers
    ]


def _measured(attribute: str, hits: list[tuple[bool, bool]]) -> Measured:
    """With the exact interval of Clopper and Pearson, which also holds when few rows are wrong."""
    rows, (before, after) = len(hits), np.sum(hits, axis=0)
    low, high = _least_share(after, rows), 1 - _least_share(rows - after, rows)
    figures = {"before": before / rows, "accuracy": after / rows, "low": low, "high": high}
    return Measured(attribute=attribute, rows=rows, **{k: round(v, 4) for k, v in figures.items()})


def _least_share(hits: int, rows: int) -> float:
    """The lower quantile of Beta(hits, rows - hits + 1)."""
    if not hits:
        return 0.0
    shares = np.linspace(0, 1, 100_001)[1:-1]
    logs = (hits - 1) * np.log(shares) + (rows - hits) * np.log1p(-shares)
    below = np.exp(logs - logs.max()).cumsum()
    return float(shares[np.searchsorted(below, _TAIL * below[-1])])


def _answers(
    space: FrozenSpace, members: Sequence[Member], to: str, replies: Sequence[Reply]
) -> list[Answer]:
    if not replies:
        raise InputError(f"The review has no answers. Type a label of {to!r} under `answer`.")
    attributes, answers = space.taxonomy(to).attributes, dict[tuple[str, int, str], Answer]()
    find_attribute = LabelFinder(attributes)
    others = {_plain(member.name): member for member in members if member.taxonomy != to}
    for name in dict.fromkeys(reply.dataset for reply in replies):
        if (member := others.get(_plain(name))) is None:
            raise InputError(
                f"The review names {name!r}, which is no dataset to translate into {to!r}. "
                + suggest(name, [each.name for each in others.values()])
            )
        own = [reply for reply in replies if reply.dataset == name]
        for reply, row in zip(own, _find(space, member, own), strict=True):
            where = f"id {reply.id!r} of {member.name!r}"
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
        if (position := layer.find(spelt)) is not None and answer != NO_LABEL:
            return layer.names[position]
    if answer.lower().removeprefix("'") in _NONE:
        return None
    raise InputError(
        f"The answer {answer!r}, for {where}, is no label of {to!r}. "
        f"{suggest(answer, layer.names)} Where none fits, answer {NO_LABEL}. Nothing was changed."
    )


def _plain(cell: str) -> str:
    """What is left of a name or an id after a spreadsheet has had it."""
    return fold(cell.removeprefix("'")).lstrip("0")


def _find(space: FrozenSpace, member: Member, replies: Sequence[Reply]) -> list[dict[str, Any]]:
    """Each reply's row: the one with its id, and of several such, with its place or its split."""
    rows: dict[str, list[dict[str, Any]]] = {_plain(reply.id): [] for reply in replies}
    place = 0
    for batch in space.aligned(member.dataset).batches(BATCH_ROWS):
        for id, split, sample in zip(batch.ids, batch.splits, batch.samples, strict=True):
            place += 1
            if (same := rows.get(_plain(id))) is not None:
                same.append(
                    {"row": place, "id": id, "split": split, "fingerprint": print_of(sample)}
                )
    found = []
    for reply in replies:
        same = rows[_plain(reply.id)]
        for key in ("row", "id", "split"):
            same = [row for row in same if row[key] == getattr(reply, key)] or same
        if len(same) != 1:
            raise InputError(
                f"{member.name!r} has {len(same) or 'no'} rows with the id {reply.id!r}. "
                "Keep the columns `id` and `row` as `review` wrote them."
            )
        found += same
    return found
