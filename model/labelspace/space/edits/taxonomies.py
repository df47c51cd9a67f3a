"""Taking a registered taxonomy out of a space, or renaming it. Later ones refer to it by name."""

from collections.abc import Callable
from typing import TypeVar

from labelspace.errors import ConflictError, Remedy
from labelspace.labels.records import Label
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Addition, Calibration, Review, StoredRule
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
            changes = {"answers": answers, "translations": kept, "pairs": pairs}
            return entry.model_copy(update=changes) if answers else None
        return None if entry.name == name else entry.model_copy(update={"translations": kept})

    return edit


def renaming(old: str, new: str) -> Edit:
    def name(text: str) -> str:
        return new if text == old else text

    def translation(each: Translation) -> Translation:
        score = each.score
        if old not in (score.source, score.target):
            return each
        texts = (doubt.text.replace(repr(old), repr(new)) for doubt in score.doubts)
        changes = {
            "source": name(score.source),
            "target": name(score.target),
            "doubts": [
                doubt.model_copy(update={"text": text})
                for doubt, text in zip(score.doubts, texts, strict=True)
            ],
        }
        return each.model_copy(update={"score": score.model_copy(update=changes)})

    def label(each: Label) -> Label:
        examples = [row.model_copy(update={"dataset": name(row.dataset)}) for row in each.examples]
        return each.model_copy(update={"examples": examples})

    def edit(entry: Entry) -> Entry:
        if isinstance(entry, StoredRule):
            names = {"source": name(entry.source), "target": name(entry.target)}
            return entry.model_copy(update=names)
        if isinstance(entry, Calibration):
            return entry
        if isinstance(entry, Review):
            answers = [
                each.model_copy(update={"taxonomy": new, "dataset": name(each.dataset)})
                if each.taxonomy == old
                else each
                for each in entry.answers
            ]
            renamed = {
                "to": name(entry.to),
                "answers": answers,
                "translations": list(map(translation, entry.translations)),
                "pairs": [p.model_copy(update={"taxonomy": name(p.taxonomy)}) for p in entry.pairs],
            }
            return entry.model_copy(update=renamed)
        changes = {
            "name": name(entry.name),
            "links": [k.model_copy(update={"taxonomy": name(k.taxonomy)}) for k in entry.links],
            "translations": list(map(translation, entry.translations)),
            "layers": [
                layer.model_copy(update={"labels": list(map(label, layer.labels))})
                for layer in entry.layers
            ],
        }
        return entry.model_copy(update=changes)

    return edit


def edited(space: _Space, edit: Edit) -> _Space:
    """A view, to work things out in before the edit is stored."""
    kept = map(edit, space.manifest.additions)
    additions = [each for each in kept if each and not isinstance(each, StoredRule)]
    return space.pinned(name=space.name, version=space.version, additions=additions)


def require_registered(space: FrozenSpace, name: str, how: str) -> None:
    if space.taxonomy(name).origin == "fit":
        raise ConflictError(
            f"Taxonomy {name!r} is one that {space.name}@{space.version} was fitted on, and a "
            f"version's fit never changes. Fit the space again {how}. {Remedy.REFIT}"
        )
