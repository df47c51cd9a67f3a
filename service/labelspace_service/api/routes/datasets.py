"""Routes for datasets."""

from pathlib import Path
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from labelspace.config.documents import validate
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.inspect.inspection import Inspection
from labelspace.data.inspect.inspection import inspect_dataset as inspect
from labelspace.errors import InputError
from labelspace_service.api.files import received, takes_file, written
from labelspace_service.api.routing import Paging, TheStore, binary, new_router
from labelspace_service.operations.data import (
    dataset_changes,
    dataset_export,
    datasets,
)
from labelspace_service.operations.data.datasets import ListedDataset
from labelspace_service.operations.records import Page
from labelspace_service.operations.upkeep import dependents

router = new_router("datasets")


class Upload(BaseModel):
    name: str | None = Field(None, max_length=200, description="By default, the file's")
    filename: str | None = Field(None, description="Its ending tells the format")
    format: str | None = None
    columns: str | None = Field(None, description="Names, joined by commas, if it has no header")
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    replaces: str | None = Field(None, description="A dataset's id: take its place in the next fit")
    extends: str | None = Field(None, description="The same, with its rows before the new ones")


@router.post("/datasets", status_code=201, openapi_extra=takes_file("A table or an archive"))
async def upload_dataset(
    store: TheStore, request: Request, response: Response, query: Annotated[Upload, Query()]
) -> ListedDataset:
    """Store a table or an archive. Its columns are chosen later, by whatever uses it."""
    stated = query.model_dump(include=set(ReaderOptions.model_fields), exclude_none=True)
    if query.columns:
        stated["columns"] = query.columns.split(",")
    options = validate(ReaderOptions, stated, "The query")

    if query.replaces and query.extends:
        raise InputError("The query has both `replaces` and `extends`. Give one.")

    def name(of_form: str | None) -> str:
        return datasets.safe_filename(query.filename or of_form, options)

    def keep(path: Path) -> ListedDataset:
        if old := query.replaces or query.extends:
            rows = dataset_changes.NewRows(path, options, is_upload=True)
            return dataset_changes.replace_dataset(store, old, rows, keep_rows=not query.replaces)
        return datasets.add_upload(store, path, query.name, options)

    async with received(store, request, name) as path:
        stored = await run_in_threadpool(keep, path)
    response.headers["Location"] = f"/v1/datasets/{stored.id}"
    return stored


@router.get("/datasets")
def list_datasets(store: TheStore, paging: Paging) -> Page[ListedDataset]:
    return datasets.list_datasets(store, paging.offset, paging.limit)


@router.get("/datasets/{id}")
def get_dataset(store: TheStore, id: str) -> ListedDataset:
    return datasets.show_dataset(store, id)


@router.get("/datasets/{id}/inspection")
def inspect_dataset(store: TheStore, id: str) -> Inspection:
    """What is detected in a dataset: its likely sample and label columns, counts and faults."""
    return inspect(datasets.open_stored(store, id, ReaderOptions(), None).dataset)


@router.post("/datasets/{id}/inspection")
def inspect_dataset_as(store: TheStore, id: str, body: ReaderOptions) -> Inspection:
    """The same, with some of what was detected corrected. Nothing is stored."""
    return inspect(datasets.open_stored(store, id, body, None).dataset)


@router.post("/datasets/{id}/rename")
def rename_dataset(store: TheStore, id: str, body: dataset_changes.DatasetName) -> ListedDataset:
    return dataset_changes.rename_dataset(store, id, body)


@router.get(
    "/datasets/{id}/export",
    response_class=Response,
    responses={200: binary("A table of the rows, and their images", "application/zip")},
)
def export_dataset(
    store: TheStore, id: str, options: Annotated[dataset_export.ExportOptions, Query()]
) -> Response:
    name = datasets.safe_filename(f"{datasets.show_dataset(store, id).name}.zip", ReaderOptions())
    return written(
        store,
        name if name.endswith(".zip") else "dataset.zip",
        lambda path: dataset_export.export_dataset(store, id, path, options),
    )


@router.get("/datasets/{id}/dependents")
def list_dataset_dependents(store: TheStore, id: str) -> dependents.Dependents:
    """What deleting it with `mappings=true` would take along. 409 where a space needs it."""
    return dependents.of_dataset(store, id)


@router.delete("/datasets/{id}", status_code=204)
def delete_dataset(store: TheStore, id: str, mappings: bool = False) -> None:
    """Refused while anything depends on it. `mappings=true` also deletes its relabellings'."""
    dataset_changes.delete_dataset(store, id, with_mappings=mappings)
