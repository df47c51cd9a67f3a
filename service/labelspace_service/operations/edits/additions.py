"""Appending to a frozen space: registering a taxonomy, and calibrating."""

from typing import Any, Self

from pydantic import Field, model_validator

from labelspace.config.declarations import Declarations
from labelspace.config.documents import Text, validate
from labelspace.config.project import Name
from labelspace.config.reader_options import ReaderOptions
from labelspace.space.edits.taxonomies import edited
from labelspace.space.edits.unions import joint_removal, with_its_unions
from labelspace.space.extend.calibration import calibrate as fit_calibration
from labelspace.space.extend.placing import declared_of, is_unverified, place_taxonomy
from labelspace.space.loaded import FrozenSpace
from labelspace.space.members import as_examples
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.catalogue.revisions import note_dataset
from labelspace_service.operations.catalogue.taxonomies import take_out
from labelspace_service.operations.data.datasets import (
    Source,
    keep_copy,
    open_stored,
    record_copy,
    show_dataset,
)
from labelspace_service.operations.data.members import map_member
from labelspace_service.operations.jobs import Order
from labelspace_service.operations.records import Page, Pinned, pins
from labelspace_service.operations.watcher import UNWATCHED, Watcher
from labelspace_service.schemas.additions import Calibration
from labelspace_service.schemas.taxonomies import Taxonomy
from labelspace_service.store.changes import Change
from labelspace_service.store.store import Store

_ByLabel = dict[Text, dict[Text, Any]]


class Placing(Declarations):
    name: Name
    replace: bool = Field(default=False, description="In place of the taxonomy of that name")
    links: _ByLabel | None = Field(
        default=None,
        description="{attribute: {new label: {taxonomy: label or labels}}}",
        examples=[{"x": {"west": {"hp": ["far-left-hp", "left-hp"]}, "east": {"ap": "right-ap"}}}],
    )
    gaussians: _ByLabel | None = Field(
        default=None,
        description="{attribute: {label: {mean, sd}}}",
        examples=[{"x": {"low": {"mean": [-1], "sd": [0.5]}, "high": {"mean": [1], "sd": [0.5]}}}],
    )


class RegistrationRequest(ReaderOptions, Placing):
    dataset: Text | None = Field(default=None, description="The id of labelled examples")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        placed, stated = (
            self.dataset is not None or self.links is not None,
            self.gaussians is not None,
        )
        if placed == stated and (placed or not self.declared()):
            raise ValueError(
                "give a `dataset`, `links`, or both; or else `gaussians` alone. With none of "
                "those, give `definitions` or `ranges`."
            )
        return self


class CalibrationRequest(ReaderOptions):
    dataset: Text
    attribute: Text
    ratings: list[Text] = Field(min_length=1, description="Columns of numbers")  # type: ignore[assignment]


class StoredTaxonomy(Taxonomy, Pinned):
    pass


class Calibrated(Calibration, Pinned):
    pass


def list_taxonomies(
    store: Store, reference: str | None, offset: int = 0, limit: int | None = None
) -> Page[StoredTaxonomy]:
    """Those of one space, or of every space."""
    references = [reference] if reference is not None else _every_name(store)
    every = [
        StoredTaxonomy(**pins(space), **dict(taxonomy))
        for space in (spaces.open_space(store, each).space for each in references)
        for taxonomy in space.taxonomies.values()
    ]
    return Page.cut(every, offset, limit)


def _every_name(store: Store) -> list[str]:
    return list(dict.fromkeys(each.name for each in spaces.list_spaces(store).items))


def register(
    store: Store,
    stored: spaces.StoredSpace,
    placing: Placing,
    examples: Source | None,
    watcher: Watcher = UNWATCHED,
) -> StoredTaxonomy:
    name, member, orphans, before = placing.name, None, [], {}
    space = _with_room(stored.space, placing, verifying=examples is not None)
    if is_unverified(stored.space, name) and not placing.replace:
        before = declared_of(stored.space.taxonomy(name))
    with Change(store) as change:
        examples = examples and keep_copy(change, examples, watcher.progress)
        taxonomy = place_taxonomy(
            space,
            name,
            as_examples(space, examples.dataset) if examples else None,
            links=placing.links,
            gaussians=placing.gaussians,
            declared=placing.declared(before),
            progress=watcher.progress,
        )
        if examples:
            grown = space.with_addition(taxonomy)
            member = map_member(change, grown, examples, name, "registration", watcher.progress)
        with change.commit() as connection:
            spaces.require_unedited(connection, stored)
            if replacing := name in stored.space.taxonomies:
                newest = spaces.open_locked(store, connection, f"{space.name}@{space.version}")
                orphans = take_out(connection, newest, with_its_unions(newest.space, name))
            revision = spaces.add_revision(connection, stored.id, taxonomy)
            if member:
                member.record(connection, change, stored.id, revision)
            registered = StoredTaxonomy(**pins(space, revision), **dict(taxonomy))
            watcher.commit(connection, registered, None)
            if replacing:  # only now, when a job that does this has itself ended
                spaces.require_idle(connection, [stored.id], space.name)
    for key in orphans:
        store.artefacts.remove("mappings", key)
    return registered


def _with_room(space: FrozenSpace, placing: Placing, *, verifying: bool) -> FrozenSpace:
    """The space without the taxonomy that is to be replaced."""
    known = space.taxonomies.get(placing.name)
    if known and (placing.replace or (verifying and known.origin == "names")):
        return edited(space, joint_removal(space, with_its_unions(space, placing.name)))
    spaces.check_unregistered(placing.name, list(space.taxonomies))
    return space


def register_request(
    store: Store,
    stored: spaces.StoredSpace,
    request: RegistrationRequest,
    watcher: Watcher = UNWATCHED,
) -> StoredTaxonomy:
    examples = None if request.dataset is None else _examples(store, stored.space, request)
    return register(store, stored, request, examples, watcher)


def takes_long(store: Store, request: RegistrationRequest) -> bool:
    if request.dataset is None:
        return False
    return show_dataset(store, request.dataset).rows > store.settings.max_inline_examples


def order_registration(store: Store, reference: str, request: RegistrationRequest) -> Order:
    stored = spaces.open_space(store, reference)
    _with_room(stored.space, request, verifying=True)
    dataset = _examples(store, stored.space, request).dataset
    next(dataset.batches(1), None)
    for attribute in dataset.attributes:
        stored.space.attribute(attribute)
    return stored.order("registration", request, [request.dataset or ""])


def run_registration(store: Store, order: Order, watcher: Watcher) -> None:
    request = validate(RegistrationRequest, order.request, "The request")
    register_request(store, spaces.open_ordered(store, order), request, watcher)


def _examples(store: Store, space: FrozenSpace, request: RegistrationRequest) -> Source:
    options = ReaderOptions(**request.given())
    return open_stored(store, request.dataset or "", options, space.modality, name=request.name)


def calibrate(
    store: Store, stored: spaces.StoredSpace, rated: Source, attribute: str, ratings: list[str]
) -> Calibrated:

    space = stored.space
    with Change(store) as change:
        rated = keep_copy(change, rated)
        calibration = fit_calibration(space, rated.dataset, attribute, ratings)
        with change.commit() as connection:
            revision = spaces.add_revision(connection, stored.id, calibration)
            key = record_copy(connection, change, rated)
            note_dataset(connection, stored.id, revision, key, rated.options)
    return Calibrated(**pins(space, revision), **dict(calibration))


def calibrate_request(
    store: Store, stored: spaces.StoredSpace, request: CalibrationRequest
) -> Calibrated:
    options = ReaderOptions(**{k: v for k, v in request.given().items() if k != "ratings"})
    source = open_stored(store, request.dataset, options, stored.space.modality)
    return calibrate(store, stored, source, request.attribute, request.ratings)
