"""Routes for the rules that a space keeps. Labels may hold a slash, so none is in a path."""

from typing import Annotated

from fastapi import Query

from labelspace.space.manifest import StoredRule
from labelspace_service.api.routing import Paging, SpaceName, TheStore, new_router
from labelspace_service.operations.edits import stored_rules
from labelspace_service.operations.records import Page
from labelspace_service.operations.rows import merge_counts

router = new_router("rules")

_From = Annotated[str, Query(alias="from")]


@router.get("/spaces/{space}/rules")
def list_rules(store: TheStore, space: SpaceName, paging: Paging) -> Page[StoredRule]:
    return stored_rules.list_rules(store, space, paging.offset, paging.limit)


@router.post("/spaces/{space}/rules", status_code=201)
def set_rule(
    store: TheStore, space: SpaceName, body: stored_rules.RuleRequest
) -> stored_rules.Ruled:
    """Say what a label becomes in later merges and relabellings. It replaces an earlier rule."""
    return stored_rules.set_rule(store, space, body)


@router.delete("/spaces/{space}/rules", status_code=204)
def delete_rule(
    store: TheStore,
    space: SpaceName,
    source: _From,
    to: str,
    label: str,
    attribute: str | None = None,
) -> None:
    """Let the model decide for a label again."""
    named = stored_rules.RuledLabel(source=source, target=to, label=label, attribute=attribute)
    stored_rules.delete_rule(store, space, named)


@router.get("/spaces/{space}/merge-counts")
def count_merge(
    store: TheStore, space: SpaceName, source: _From, to: str
) -> merge_counts.MergeCounts:
    """How many rows of each label a merge gives each other label, under the stored rules.

    Past 20,000 rows it counts an evenly spread part.
    """
    return merge_counts.count_merge(store, space, source, to)
