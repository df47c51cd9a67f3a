"""Routes that fit a space again, compare, report on and move versions, and clear the store."""

from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from labelspace.outputs import export
from labelspace.report import write_report
from labelspace_service.api.files import received, takes_file, written
from labelspace_service.api.routing import Paging, SpaceName, Submit, TheStore, binary, new_router
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.jobs import Job
from labelspace_service.operations.records import Page
from labelspace_service.operations.upkeep import unused
from labelspace_service.operations.versions import comparison, refitting, transfer

router = new_router("spaces")

_Whole = Annotated[bool, Query(description="With the samples that it quotes, for a backup")]


@router.post("/spaces/{space}/fits", status_code=202)
def refit_space(
    store: TheStore, submit: Submit, space: SpaceName, body: refitting.RefitRequest | None = None
) -> Job:
    """Fit a new version from the stored datasets, and carry over what was added to this one."""
    asked = body or refitting.RefitRequest()
    return submit(asked.model_dump(mode="json"), lambda: refitting.order_refit(store, space, asked))


@router.post("/spaces/{space}/comparisons", status_code=202)
def compare_versions(
    store: TheStore, submit: Submit, space: SpaceName, body: comparison.ComparisonRequest
) -> Job:
    """Find the labels, counterparts and rows in which an earlier version differs."""
    return submit(
        body.model_dump(mode="json"), lambda: comparison.order_comparison(store, space, body)
    )


@router.get(
    "/spaces/{space}/report",
    response_class=Response,
    responses={200: binary("One self-contained page", "text/html")},
)
def get_report(store: TheStore, space: SpaceName) -> Response:
    """The report, as a download."""

    opened = spaces.open_space(store, space).space
    return written(store, f"{opened.name}-{opened.version}.html", partial(write_report, opened))


@router.get(
    "/spaces/{space}/export",
    response_class=Response,
    responses={200: binary("The space, without its datasets", "application/zip")},
)
def export_space(store: TheStore, space: SpaceName, whole: _Whole = False) -> Response:
    """The newest revision as a zip. Its CONTENTS.txt says what it holds of the data."""
    opened = spaces.open_space(store, space).space
    write = partial(export.export_space, opened, whole=whole)
    return written(store, f"{opened.name}-{opened.version}.zip", write)


@router.get("/spaces/{space}/export/contents")
def describe_export(store: TheStore, space: SpaceName, whole: _Whole = False) -> list[str]:
    """Sentences that say what an export holds of the data."""
    return export.describe_contents(spaces.open_space(store, space).space, whole=whole)


@router.post("/imports", status_code=201, openapi_extra=takes_file("An exported space"))
async def import_space(
    store: TheStore,
    request: Request,
    name: Annotated[str | None, Query(description="Store it under another name")] = None,
) -> spaces.SpaceSummary:
    """Check an exported space against its hashes, and store it as a new version."""
    async with received(store, request, lambda _: "upload.zip") as path:
        return await run_in_threadpool(transfer.import_space, store, path, name, "The upload")


@router.get("/unused")
def list_unused(store: TheStore, paging: Paging) -> Page[unused.Unused]:
    """Datasets that no version uses, and folders that a killed process left."""
    return unused.list_unused(store, paging.offset, paging.limit)


@router.delete("/unused/{id}", status_code=204)
def delete_unused(store: TheStore, id: str) -> None:
    unused.remove_unused(store, id)
