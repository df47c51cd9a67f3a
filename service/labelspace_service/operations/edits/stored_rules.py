"""Correcting a crosswalk for good: the rules that a version keeps. Each change is a revision."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from labelspace.config.documents import Text
from labelspace.errors import InputError, NotFoundError
from labelspace.space.manifest import StoredRule
from labelspace.space.translate.stored_rules import checked_rule
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.records import Page, Pinned, pins
from labelspace_service.store.store import Store


class RuledLabel(BaseModel, extra="forbid", validate_by_name=True):
    source: Text = Field(alias="from", description="The label's taxonomy")
    target: Text = Field(alias="to")
    label: Text
    attribute: Text | None = Field(default=None, description="If several have the label")


class RuleRequest(RuledLabel):
    becomes: list[Text] = Field(default=[], description="The model chooses among several")
    abstain: bool = Field(default=False, description="Give the label's rows no label instead")


class Ruled(Pinned, StoredRule):
    pass


def list_rules(
    store: Store, reference: str, offset: int = 0, limit: int | None = None
) -> Page[StoredRule]:
    every = spaces.open_space(store, reference).space.edits.rules
    return Page.cut(every, offset, limit)


def set_rule(store: Store, reference: str, request: RuleRequest) -> Ruled:
    """In place of any that the label had."""
    if bool(request.becomes) == request.abstain:
        raise InputError("Name the labels that it `becomes`, or else say `abstain`.")
    return _record(store, reference, request, request.becomes, request.abstain)


def delete_rule(store: Store, reference: str, named: RuledLabel) -> Ruled:
    return _record(store, reference, named, [], False)


def _record(
    store: Store, reference: str, named: RuledLabel, becomes: Sequence[str], abstain: bool
) -> Ruled:
    with store.database.write() as connection:
        stored = spaces.open_locked(store, connection, reference)
        space = stored.space
        rule = checked_rule(
            space, named.source, named.target, named.label, becomes, named.attribute, abstain
        )
        if not (becomes or abstain) and rule.key not in {each.key for each in space.edits.rules}:
            raise NotFoundError(f"There is no {rule.title}. List the space's rules to find it.")
        revision = spaces.add_revision(connection, stored.id, rule)
    return Ruled(**pins(space, revision), **dict(rule))
