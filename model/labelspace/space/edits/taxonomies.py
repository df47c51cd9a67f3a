"""Taking a registered taxonomy out of a space, or renaming it. Later ones refer to it by name."""

from collections.abc import Callable
from typing import TypeVar

from labelspace.errors import ConflictError, Remedy
from labelspace.labels.records import Example, Label, changed
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Addition, Answer, Calibration, Review, StoredRule
from labelspace.translation.records import Translation

_Space = TypeVar("_Space", bound=FrozenSpace)
Entry = Addition | StoredRule
Edit = Callable[[Entry], Entry | None]
"""What an addition or a rule becomes. None where it goes."""


def removal(space: FrozenSpace, name: str) -> Edit:
    require_registered(space, name, "without it")
    for other in space.taxonomies.values():
        if any(link.taxonomy == name for link in other.links):
            how = "is a union with" if other.origin == "union" else "was placed by links to"
            raise ConflictError(
                f"Taxonomy {other.name!r} {how} {name!r}. "
                f"Delete {other.name!r} first, or replace it with one that has no such link."
            )

    def edit(entry: Entry) -> Entry | None:
        if isinstance(entry, StoredRule):
            return None if name in (entry.source, entry.target) else entry
        if isinstance(entry, Calibration):
            return entry
        kept = [t for t in entry.translations if name not in (t.score.source, t.score.target)]
        if isinstance(entry, Review):
            answers = [each for each in entry.answers if name not in (each.taxonomy, entry.to)]
            pairs = [each for each in entry.pairs if each.taxonomy != name]
            left = changed(entry, answers=answers, translations=kept, pairs=pairs)
            return left if answers else None
        return None if entry.name == name else changed(entry, translations=kept)

    return edit


def renaming(old: str, new: str) -> Edit:
    def name(text: str) -> str:
        return new if text == old else text

    def translation(each: Translation) -> Translation:
        score = each.score
        if old not in (score.source, score.target):
            return each
        doubts = [changed(d, text=d.text.replace(repr(old), repr(new))) for d in score.doubts]
        score = changed(score, source=name(score.source), target=name(score.target), doubts=doubts)
        return changed(each, score=score)

    def answer(each: Answer) -> Answer:
        is_own = each.taxonomy == old
        return changed(each, taxonomy=new, dataset=name(each.dataset)) if is_own else each

    def examples(label: Label) -> list[Example]:
        return [changed(row, dataset=name(row.dataset)) for row in label.examples]

    def edit(entry: Entry) -> Entry:
        if isinstance(entry, StoredRule):
            return changed(entry, source=name(entry.source), target=name(entry.target))
        if isinstance(entry, Calibration):
            return entry
        entry = changed(entry, translations=list(map(translation, entry.translations)))
        if isinstance(entry, Review):
            answers = list(map(answer, entry.answers))
            pairs = [changed(each, taxonomy=name(each.taxonomy)) for each in entry.pairs]
            return changed(entry, to=name(entry.to), answers=answers, pairs=pairs)
        links = [changed(link, taxonomy=name(link.taxonomy)) for link in entry.links]
        layers = [each.with_labels(examples=map(examples, each.labels)) for each in entry.layers]
        return changed(entry, name=name(entry.name), links=links, layers=layers)

    return edit


def edited(space: _Space, edit: Edit) -> _Space:
    """A view, to work things out in before the edit is stored."""
    kept = map(edit, space.manifest.additions)
    return space.with_additions([e for e in kept if e and not isinstance(e, StoredRule)])


def require_registered(space: FrozenSpace, name: str, how: str) -> None:
    if space.taxonomy(name).origin == "fit":
        raise ConflictError(
            f"Taxonomy {name!r} is one that {space.name}@{space.version} was fitted on, and a "
            f"version's fit never changes. Fit the space again {how}. {Remedy.REFIT}"
        )
