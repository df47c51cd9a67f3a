"""Correcting a crosswalk for good: the rules that a version keeps. Each change is a revision."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from labelspace.data.documents import Text
from labelspace.errors import NotFoundError
from labelspace.space.edits.stored_rules import StoredRule, checked_rule
from labelspace_service.operations import spaces
from labelspace_service.operations.records import Page
from labelspace_service.store.store import Store


class RuledLabel(BaseModel, extra="forbid", validate_by_name=True):
    source: Text = Field(alias="from", description="The label's taxonomy")
    target: Text = Field(alias="to")
    label: Text
    attribute: Text | None = Field(default=None, description="If several have the label")


class RuleRequest(RuledLabel):
    becomes: list[Text] = Field(min_length=1, description="The model chooses among several")


class Ruled(StoredRule):
    space: str
    version: int
    revision: int


def list_rules(
    store: Store, reference: str, offset: int = 0, limit: int | None = None
) -> Page[StoredRule]:
    every = spaces.open_space(store, reference).space.edits.rules
    return Page.of(every[offset:][:limit], offset, len(every))


def set_rule(store: Store, reference: str, request: RuleRequest) -> Ruled:
    """In place of any that the label had."""
    return _record(store, reference, request, request.becomes)


def delete_rule(store: Store, reference: str, named: RuledLabel) -> Ruled:
    return _record(store, reference, named, [])


def _record(store: Store, reference: str, named: RuledLabel, becomes: Sequence[str]) -> Ruled:
    with store.database.write() as connection:
        stored = spaces.open_locked(store, connection, reference)
        space = stored.space
        rule = checked_rule(
            space, named.source, named.target, named.label, becomes, named.attribute
        )
        if not becomes and rule.key not in {each.key for each in space.edits.rules}:
            raise NotFoundError(f"There is no {rule.title}. List the space's rules to find it.")
        revision = spaces.add_revision(connection, stored.id, rule)
    return Ruled(space=space.name, version=space.version, revision=revision, **dict(rule))
