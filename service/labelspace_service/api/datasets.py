"""Routes for datasets."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from labelspace.data.documents import validate
from labelspace.data.inspection import Inspection
from labelspace.data.inspection import inspect_dataset as inspect
from labelspace.data.source import ReaderOptions
from labelspace.errors import InputError
from labelspace_service.api.routing import Paging, TheStore, binary, new_router
from labelspace_service.operations import datasets
from labelspace_service.operations.records import Page

router = new_router("datasets")

_BLOCK = 2**20
_FILE = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}
_UPLOAD = binary("A table or an archive", "application/octet-stream")
_UPLOAD["content"]["multipart/form-data"] = {"schema": _FILE}


class Upload(BaseModel):
    name: str | None = Field(None, max_length=200, description="By default, the file's")
    filename: str | None = Field(None, description="Its ending tells the format")
    format: str | None = None
    columns: str | None = Field(None, description="Names, joined by commas, if it has no header")
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None


@router.post("/datasets", status_code=201, openapi_extra={"requestBody": _UPLOAD})
async def upload_dataset(
    store: TheStore, request: Request, response: Response, query: Annotated[Upload, Query()]
) -> datasets.StoredDataset:
    """Store a table or an archive. Its columns are chosen later, by whatever uses it."""
    stated = query.model_dump(exclude={"name", "filename"}, exclude_none=True)
    if query.columns:
        stated["columns"] = query.columns.split(",")
    options = validate(ReaderOptions, stated, "The query")

    async def receive(filename: str | None, blocks: AsyncIterator[bytes]) -> datasets.StoredDataset:
        with store.artefacts.scratch() as folder:
            path = folder / datasets.safe_filename(query.filename or filename, options)
            with path.open("wb") as file:
                async for block in blocks:
                    await run_in_threadpool(file.write, block)
            return await run_in_threadpool(datasets.add_upload, store, path, query.name, options)

    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        async with request.form() as form:
            files = [part for _, part in form.multi_items() if not isinstance(part, str)]
            if len(files) != 1:
                raise InputError(f"The form has {len(files)} files. Send one, or a zip of several.")

            async def blocks() -> AsyncIterator[bytes]:
                while block := await files[0].read(_BLOCK):
                    yield block

            stored = await receive(files[0].filename, blocks())
    else:
        stored = await receive(None, request.stream())
    response.headers["Location"] = f"/v1/datasets/{stored.id}"
    return stored


@router.get("/datasets")
def list_datasets(store: TheStore, paging: Paging) -> Page[datasets.StoredDataset]:
    return datasets.list_datasets(store, paging.offset, paging.limit)


@router.get("/datasets/{id}")
def get_dataset(store: TheStore, id: str) -> datasets.StoredDataset:
    return datasets.show_dataset(store, id)


@router.get("/datasets/{id}/inspection")
def inspect_dataset(store: TheStore, id: str) -> Inspection:
    """What is detected in a dataset: its likely sample and label columns, counts and faults."""
    return inspect(datasets.open_stored(store, id, ReaderOptions(), None).dataset)


@router.delete("/datasets/{id}", status_code=204)
def delete_dataset(store: TheStore, id: str, mappings: bool = False) -> None:
    """Refused while anything depends on it. `mappings=true` also deletes its relabellings'."""
    datasets.delete_dataset(store, id, with_mappings=mappings)
