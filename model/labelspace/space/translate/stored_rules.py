"""Rules that a space keeps, and applies whenever it translates into their target."""

from collections.abc import Iterable, Sequence
from typing import Any

from labelspace.errors import InputError
from labelspace.labels.records import changed
from labelspace.labels.targets import LabelFinder
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import StoredRule
from labelspace.space.translate.rules import Rule, Rules


def checked_rule(
    space: FrozenSpace,
    source: str,
    target: str,
    label: str,
    becomes: Sequence[str],
    attribute: str | None = None,
    abstain: bool = False,
) -> StoredRule:
    """With every label spelt as the space spells it. From a taxonomy to itself, one new name
    renames the label, or groups it with others of that name."""
    candidates = [attribute] if attribute else space.taxonomy(source).attributes
    layers = [space.gaussians(source, each) for each in candidates]
    owners = [layer for layer in layers if layer.find(label) is not None] or layers[:1]
    if len(owners) > 1:
        raise InputError(f"Several attributes of {source!r} have {label!r}. Name the attribute.")
    if source == target and (abstain or becomes[1:] or not all(map(str.strip, becomes))):
        raise InputError(f"A rule from {source!r} to itself renames a label. Give one new name.")
    own = owners[0]
    label = own.names[own.position(label, source)]
    other = space.gaussians(target, own.layer.attribute)
    if source != target:
        becomes = [other.names[at] for at in sorted({other.position(n, target) for n in becomes})]
    return StoredRule(
        source=source,
        target=target,
        attribute=own.layer.attribute,
        label=label,
        becomes=list(becomes),
        abstain=abstain,
    )


def in_force(history: Iterable[StoredRule]) -> list[StoredRule]:
    """The last word on each label."""
    last = {each.key: each for each in history}
    return [each for each in last.values() if each.becomes or each.abstain]


def _as_rule(stored: StoredRule) -> Rule:
    action: dict[str, Any] = {"restrict": stored.becomes} if stored.becomes else {"abstain": True}
    if len(stored.becomes) == 1:
        action = {"rename": stored.becomes[0]}
    return Rule(taxonomy=stored.source, attribute=stored.attribute, label=stored.label, **action)


def by_target(stored: Sequence[StoredRule]) -> dict[str, Rules]:
    return {each.target: with_stored(None, stored, each.target) for each in stored}


def with_stored(given: Rules | None, stored: Iterable[StoredRule], to: str | None) -> Rules:
    """`given`, and the stored rules for the labels of which it says nothing."""
    given = given or Rules()

    def is_overruled(rule: StoredRule) -> bool:
        return any(
            each.taxonomy == rule.source
            and each.attribute in (None, rule.attribute)
            and LabelFinder(each.names)(rule.label) is not None
            for each in given.rules
        )

    added = [_as_rule(r) for r in stored if r.target == (to or given.to) and not is_overruled(r)]
    return changed(given, rules=[*given.rules, *added])
