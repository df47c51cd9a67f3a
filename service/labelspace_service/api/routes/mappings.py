"""Routes that put datasets into a space, and read back where their rows lie."""

from typing import Annotated

import orjson
from fastapi import Path, Query, Response

from labelspace_service.api.routing import Paging, SpaceName, Submit, TheStore, binary, new_router
from labelspace_service.operations.catalogue import mappings
from labelspace_service.operations.jobs import Job
from labelspace_service.operations.records import Page
from labelspace_service.operations.rows import mapped_rows, merging, relabelling

router = new_router("mappings")


@router.post("/spaces/{space}/relabellings", status_code=202)
def relabel_dataset(
    store: TheStore, submit: Submit, space: SpaceName, body: relabelling.RelabelRequest
) -> Job:
    """Add coordinates to every row of a dataset, and with `to`, labels of another taxonomy."""
    return submit(
        body.model_dump(mode="json"), lambda: relabelling.order_relabelling(store, space, body)
    )


@router.post("/spaces/{space}/merges", status_code=202)
def merge_datasets(
    store: TheStore, submit: Submit, space: SpaceName, body: merging.MergeRequest | None = None
) -> Job:
    """Write every dataset that was fitted or registered in the space into one file."""
    asked = body or merging.MergeRequest()
    return submit(asked.model_dump(mode="json"), lambda: merging.order_merge(store, space, asked))


@router.get("/spaces/{space}/mappings")
def list_mappings(store: TheStore, space: SpaceName, paging: Paging) -> Page[mappings.Mapping]:
    return mappings.list_mappings(store, space, paging.offset, paging.limit)


@router.get("/mappings/{id}")
def get_mapping(store: TheStore, id: str) -> mappings.Mapping:
    return mappings.show_mapping(store, id)


@router.delete("/mappings/{id}", status_code=204)
def delete_mapping(store: TheStore, id: str) -> None:
    """Only a relabelling's mapping can go alone. The others belong to their space."""
    mappings.delete_mapping(store, id)


@router.get("/mappings/{id}/rows")
def list_rows(store: TheStore, id: str, paging: Paging) -> Page[mapped_rows.MappedRow]:
    """The accepted rows, in input order."""
    return mapped_rows.read_rows(store, id, paging.offset, paging.limit)


@router.get("/mappings/{id}/points", response_model=mapped_rows.Points)
def get_points(
    store: TheStore,
    id: str,
    limit: Annotated[int, Query(ge=1, le=200_000)] = 5000,
    axes: Annotated[int | None, Query(ge=1, le=1000, description="Only the first so many")] = None,
) -> Response:
    """A seeded sample of the rows, in columns, for plotting."""
    points = mapped_rows.read_points(store, id, limit, axes)
    body = orjson.dumps(points, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, media_type="application/json")


@router.get(
    "/mappings/{id}/rows/{index}/image",
    response_class=Response,
    responses={200: binary("The picture, at most 256 pixels a side", "image/png")},
)
def get_row_image(store: TheStore, id: str, index: Annotated[int, Path(ge=0)]) -> Response:
    return _preview(store, id, index, "image")


@router.get(
    "/mappings/{id}/rows/{index}/sound",
    response_class=Response,
    responses={200: binary("The sound's first minute, in one channel", "audio/wav")},
)
def get_row_sound(store: TheStore, id: str, index: Annotated[int, Path(ge=0)]) -> Response:
    return _preview(store, id, index, "sound")


def _preview(store: TheStore, id: str, index: int, noun: str) -> Response:
    content, media_type = mapped_rows.read_preview(store, id, index, noun)
    cache = {"Cache-Control": "private, max-age=86400, immutable"}
    return Response(content, headers=cache, media_type=media_type)
