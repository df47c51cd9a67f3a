"""Rules that a space keeps, and applies whenever it translates into their target."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import ConfigDict, Field

from labelspace.errors import InputError
from labelspace.space.labels.targets import LabelFinder
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Record
from labelspace.space.translate.rules import Rule, Rules


class StoredRule(Record):
    """Rows with `label` become one of `becomes`, among which the model chooses."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    attribute: str
    label: str
    becomes: list[str]  # empty takes the label's earlier rule back
    abstain: bool = False  # the rows get no label instead

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.source, self.target, self.attribute, self.label

    @property
    def title(self) -> str:
        return f"rule for {self.label} of {self.source} to {self.target}"

    def as_rule(self) -> Rule:
        action: dict[str, Any] = {"restrict": self.becomes} if self.becomes else {"abstain": True}
        if len(self.becomes) == 1:
            action = {"rename": self.becomes[0]}
        return Rule(taxonomy=self.source, attribute=self.attribute, label=self.label, **action)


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

    added = [r.as_rule() for r in stored if r.target == (to or given.to) and not is_overruled(r)]
    return given.model_copy(update={"rules": [*given.rules, *added]})
