"""Fitting a space again from what the store holds, and carrying over what was added to it."""

from typing import Any

import sqlalchemy as sa
from pydantic import Field

from labelspace.config.documents import Document, Text, validate
from labelspace.config.project import Name, Project
from labelspace.errors import ConflictError, NotFoundError, suggest
from labelspace.space.manifest import Method
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.catalogue.mappings import member_mappings
from labelspace_service.operations.data.dataset_names import open_newest
from labelspace_service.operations.data.datasets import Source
from labelspace_service.operations.jobs import Order
from labelspace_service.operations.versions.carrying import Carrier
from labelspace_service.operations.versions.fitting import FitOptions, Fitted, fit_sources
from labelspace_service.operations.watcher import Watcher
from labelspace_service.store.store import Store


class RefitRequest(Document):
    seed: int | None = Field(default=None, ge=0, lt=2**32, description="By default, as before")
    method: Method | None = Field(default=None, description="By default, as before")
    without: list[Text] = Field(default=[], description="Taxonomies or datasets to leave out")
    rename: dict[Text, Name] = Field(default={}, description="New names for taxonomies")


def refit(
    store: Store, stored: spaces.StoredSpace, request: RefitRequest, watcher: Watcher
) -> Fitted:
    project, sources = _prepare(store, stored, request)
    manifest = stored.space.manifest
    # A space that the library fitted may have a larger seed than a request can state.
    options = FitOptions.model_construct(
        seed=manifest.seed if request.seed is None else request.seed,
        method=request.method or manifest.method,
        keep_leaks="keep_leaks" in manifest.settings,
    )
    carrier = Carrier(store, stored, request.without, request.rename, watcher.progress)
    return fit_sources(store, project, sources, options, watcher, carrier)


def order_refit(store: Store, reference: str, request: RefitRequest) -> Order:
    stored = spaces.open_space(store, reference)
    _, sources = _prepare(store, stored, request)
    return stored.order("fit", request, [source.id for source in sources if source.id])


def run_refit(store: Store, order: Order, watcher: Watcher) -> None:
    request = validate(RefitRequest, order.request, "The request")
    refit(store, spaces.open_ordered(store, order), request, watcher)


def _prepare(
    store: Store, stored: spaces.StoredSpace, request: RefitRequest
) -> tuple[Project, list[Source]]:
    space = stored.space
    members = member_mappings(store, stored.id, space.revision)
    if not (fitted := [row for row in members if row["origin"] == "fit"]):
        raise ConflictError(
            f"The store has no datasets of {space.name}@{space.version}, which was imported. "
            "Fit it from its project file."
        )
    _check_names(stored, request, [row["name"] for row in fitted])
    kept = [row for row in fitted if not {row["name"], row["taxonomy"]} & set(request.without)]
    if not kept:
        raise ConflictError("That would leave no dataset to fit. Keep at least one.")
    sources = [open_newest(store, row, space.modality, _name(row, request)) for row in kept]
    datasets = [
        {
            "name": source.name,
            "taxonomy": request.rename.get(row["taxonomy"], row["taxonomy"]),
            "dataset": source.id,
            "labels": {attribute: attribute for attribute in source.dataset.attributes},
            "ratings": {a: {n: n for n in own} for a, own in source.dataset.ratings.items()},
        }
        for row, source in zip(kept, sources, strict=True)
    ]
    with store.database.read() as connection:
        stated = spaces.require_space(connection, stored.id)["project"]
    names = {row["taxonomy"]: request.rename.get(row["taxonomy"], row["taxonomy"]) for row in kept}
    attributes = {
        attribute
        for source in sources
        for attribute in (*source.dataset.attributes, *source.dataset.ratings)
    }
    document = _narrowed(stated or {}, names, attributes)
    document |= {"name": space.name, "modality": space.modality, "datasets": datasets}
    return validate(Project, document, "The stored project"), sources


def _name(member: sa.RowMapping, request: RefitRequest) -> str:
    """A dataset that was named as its taxonomy is renamed with it."""
    name = str(member["name"])
    return request.rename.get(name, name) if name == member["taxonomy"] else name


def _check_names(stored: spaces.StoredSpace, request: RefitRequest, datasets: list[str]) -> None:
    taxonomies = list(stored.space.taxonomies)
    for name in request.without:
        if name not in (known := dict.fromkeys([*taxonomies, *datasets])):
            raise NotFoundError(
                f"Space {stored.space.name!r} has no taxonomy or dataset {name!r}. "
                + suggest(name, known)
            )
    for old, new in request.rename.items():
        stored.space.taxonomy(old)
        spaces.check_unregistered(new, taxonomies)
        taxonomies.append(new)


def _narrowed(
    project: dict[str, Any], names: dict[str, str], attributes: set[str]
) -> dict[str, Any]:
    """What a project says of these attributes, and of these taxonomies under their new names."""

    def renamed(by_taxonomy: dict[str, Any]) -> dict[str, Any]:
        return {names[name]: value for name, value in by_taxonomy.items() if name in names}

    same = (each | {"labels": renamed(each["labels"])} for each in project.get("same", []))
    stated = project.get("attributes", {})
    return project | {
        "attributes": {name: spec for name, spec in stated.items() if name in attributes},
        "same": [each for each in same if len(each["labels"]) > 1],
        "taxonomies": renamed(project.get("taxonomies", {})),
    }
