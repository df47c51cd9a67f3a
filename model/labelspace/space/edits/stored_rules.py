"""Rules that a space keeps, and applies whenever it translates into their target."""

from collections.abc import Iterable, Sequence

from pydantic import ConfigDict, Field

from labelspace.errors import InputError
from labelspace.space.frozen import FrozenSpace
from labelspace.space.manifest import Record
from labelspace.space.rules import Rule, Rules
from labelspace.space.targets import LabelFinder


class StoredRule(Record):
    """Rows with `label` become one of `becomes`, among which the model chooses."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    attribute: str
    label: str
    becomes: list[str]  # empty takes the label's earlier rule back

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.source, self.target, self.attribute, self.label

    @property
    def title(self) -> str:
        return f"rule for {self.label} of {self.source} to {self.target}"

    def as_rule(self) -> Rule:
        named = Rule(
            taxonomy=self.source, attribute=self.attribute, label=self.label, restrict=self.becomes
        )
        fixed = {"restrict": None, "rename": self.becomes[0]}
        return named if self.becomes[1:] else named.model_copy(update=fixed)


def checked_rule(
    space: FrozenSpace,
    source: str,
    target: str,
    label: str,
    becomes: Sequence[str],
    attribute: str | None = None,
) -> StoredRule:
    """With every label spelt as the space spells it."""
    candidates = [attribute] if attribute else space.taxonomy(source).attributes
    layers = [space.gaussians(source, each) for each in candidates]
    owners = [layer for layer in layers if layer.find(label) is not None] or layers[:1]
    if len(owners) > 1:
        raise InputError(f"Several attributes of {source!r} have {label!r}. Name the attribute.")
    if source == target:
        raise InputError(f"The rule leads from {source!r} to itself. Name two taxonomies.")
    own = owners[0]
    label = own.names[own.position(label, source)]
    other = space.gaussians(target, own.layer.attribute)
    return StoredRule(
        source=source,
        target=target,
        attribute=own.layer.attribute,
        label=label,
        becomes=[other.names[at] for at in sorted({other.position(n, target) for n in becomes})],
    )


def in_force(history: Iterable[StoredRule]) -> list[StoredRule]:
    """The last word on each label."""
    last = {each.key: each for each in history}
    return [each for each in last.values() if each.becomes]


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
