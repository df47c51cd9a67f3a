"""Keeping a space's union up to date. It follows from the other taxonomies, so it gives way."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from labelspace.errors import InputError
from labelspace.space.edits.taxonomies import Edit, Entry, edited, removal, renaming
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Edits, StoredRule
from labelspace.space.translate.stored_rules import by_target, checked_rule, in_force
from labelspace.space.translate.union import union_of

_OUR_NAME = re.compile(r"union(-\d+)?")  # a user who has renamed one means to keep it


@dataclass(frozen=True)
class Union:
    """A space that has its union, and the changes that gave it one."""

    space: FrozenSpace
    name: str
    removed: list[str] = field(default_factory=list)
    added: list[Entry] = field(default_factory=list)


def current_union(space: FrozenSpace, taxonomies: Sequence[str], *, replace: bool = True) -> Union:
    """A new union takes over the earlier ones' rules, and with `replace` their place.

    One stays if it holds what the new one cannot: a review, a link, or a rule for a lost label.
    """
    rules = by_target(space.edits.rules)
    union = union_of(space, taxonomies, rules)
    if union.name in space.taxonomies:
        return Union(space, union.name)
    grown, carried, removed = space.with_addition(union), list[StoredRule](), list[str]()
    for old in space.taxonomies.values():
        if old.origin == "union" and _OUR_NAME.fullmatch(old.name):
            own = [rule for rule in space.edits.rules if old.name in (rule.source, rule.target)]
            kept = _carried(grown, own, renaming(old.name, union.name))
            carried += kept
            if replace and len(kept) == len(own) and not _is_built_on(space, old.name):
                removed.append(old.name)
    edits = [joint_removal(space, removed), renaming(union.name, (*removed, union.name)[0])]
    fresh: list[Entry] = [union, *in_force(carried)]
    added = [new for each in fresh if (new := _through(edits, each))]
    left = [rule for rule in space.edits.rules if edits[0](rule)]
    revision = space.revision + bool(removed) + len(added)
    space = edited(grown, lambda each: _through(edits, each))
    left += [each for each in added if isinstance(each, StoredRule)]
    space = space.with_edits(Edits(count=revision - len(space.manifest.additions), rules=left))
    return Union(space, (*removed, union.name)[0], removed, added)


def with_its_unions(space: FrozenSpace, name: str) -> list[str]:
    """The taxonomies that go when `name` is removed, itself last."""
    unions = (each for each in space.taxonomies.values() if each.origin == "union")
    return [*(u.name for u in unions if any(link.taxonomy == name for link in u.links)), name]


def joint_removal(space: FrozenSpace, names: Sequence[str]) -> Edit:
    edits: list[Edit] = []
    for name in names:
        edits.append(removal(space, name))
        space = edited(space, edits[-1])
    return lambda entry: _through(edits, entry)


def _through(edits: Sequence[Edit], entry: Entry | None) -> Entry | None:
    for edit in edits:
        entry = entry and edit(entry)
    return entry


def _carried(space: FrozenSpace, rules: list[StoredRule], rename: Edit) -> list[StoredRule]:
    kept = []
    for rule in rules:
        with suppress(InputError):
            kept.append(checked_rule(space, **dict(rename(rule) or rule)))
    return kept


def _is_built_on(space: FrozenSpace, name: str) -> bool:
    links = (link for each in space.taxonomies.values() for link in each.links)
    return any(link.taxonomy == name for link in links) or any(r.to == name for r in space.reviews)
