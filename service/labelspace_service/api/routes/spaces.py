"""Routes for spaces and what is appended to them: taxonomies and calibrations."""

from typing import Annotated

from fastapi import Query

from labelspace.config.project import Project
from labelspace_service.api.routing import Paging, SpaceName, Submit, TheStore, new_router
from labelspace_service.operations.catalogue import spaces, taxonomies
from labelspace_service.operations.edits import additions
from labelspace_service.operations.jobs import Job
from labelspace_service.operations.records import Page
from labelspace_service.operations.upkeep import dependents
from labelspace_service.operations.versions import details, fitting

router = new_router("spaces")


@router.post("/spaces", status_code=202)
def fit_space(
    store: TheStore, submit: Submit, body: Project, options: Annotated[fitting.FitOptions, Query()]
) -> Job:
    """Fit a new version. The body is a project file, with `dataset` (an id) in place of `path`."""
    return submit(
        [body.model_dump(mode="json"), options.model_dump()],
        lambda: fitting.order_fit(store, body, options),
    )


@router.get("/spaces")
def list_spaces(store: TheStore, paging: Paging) -> Page[spaces.SpaceSummary]:
    """Every version of every space, the newest of each name first."""
    return spaces.list_spaces(store, paging.offset, paging.limit)


@router.get("/spaces/{space}")
def get_space(store: TheStore, space: SpaceName) -> details.SpaceDetail:
    """A version with its manifest: labels, scores, verdict and findings."""
    return details.show_space(store, space)


@router.delete("/spaces/{space}", status_code=204)
def delete_space(
    store: TheStore,
    space: SpaceName,
    every_version: Annotated[bool, Query(alias="all")] = False,
) -> None:
    """Delete a version with its mappings. A bare name with several versions needs `all=true`."""
    spaces.delete_space(store, space, every_version=every_version)


@router.get("/spaces/{space}/dependents")
def list_space_dependents(
    store: TheStore, space: SpaceName, every_version: Annotated[bool, Query(alias="all")] = False
) -> dependents.Dependents:
    """What deleting it would take along. 409 where it cannot be deleted."""
    return dependents.of_space(store, space, every_version=every_version)


@router.get("/spaces/{space}/taxonomies")
def list_taxonomies(
    store: TheStore, space: SpaceName, paging: Paging
) -> Page[additions.StoredTaxonomy]:
    """The taxonomies of the newest revision, with each label's Gaussian."""
    return additions.list_taxonomies(store, space, paging.offset, paging.limit)


@router.post(
    "/spaces/{space}/taxonomies",
    status_code=201,
    responses={202: {"model": Job, "description": "The examples are many: a job"}},
)
def register_taxonomy(
    store: TheStore,
    submit: Submit,
    space: SpaceName,
    body: additions.RegistrationRequest,
) -> additions.StoredTaxonomy | Job:
    """Place a new taxonomy in a frozen space: from a `dataset`, from `links` or `gaussians`."""
    if additions.takes_long(store, body):
        return submit(
            body.model_dump(mode="json"), lambda: additions.order_registration(store, space, body)
        )
    return additions.register_request(store, spaces.open_space(store, space), body)


@router.get("/spaces/{space}/taxonomies/{name}/dependents")
def list_taxonomy_dependents(store: TheStore, space: SpaceName, name: str) -> dependents.Dependents:
    """What deleting it would take along. 409 where it cannot be deleted."""
    return dependents.of_taxonomy(store, space, name)


@router.delete("/spaces/{space}/taxonomies/{name}", status_code=204)
def delete_taxonomy(store: TheStore, space: SpaceName, name: str) -> None:
    """Remove a registered taxonomy, its rules, and its rows from later merges."""
    taxonomies.delete_taxonomy(store, space, name)


@router.post("/spaces/{space}/taxonomies/{name}/rename")
def rename_taxonomy(
    store: TheStore, space: SpaceName, name: str, body: taxonomies.Renaming
) -> spaces.SpaceSummary:
    """Give a registered taxonomy another name. Links and rules follow it."""
    return taxonomies.rename_taxonomy(store, space, name, body)


@router.post("/spaces/{space}/calibrations", status_code=201)
def calibrate_space(
    store: TheStore, space: SpaceName, body: additions.CalibrationRequest
) -> additions.Calibrated:
    """Learn a map from an attribute's coordinates to the ratings in a dataset's columns."""
    return additions.calibrate_request(store, spaces.open_space(store, space), body)
