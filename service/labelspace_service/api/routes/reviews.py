"""Routes for reviews: rows to ask a person about, and the answers."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from labelspace.space.review.sheet import read_sheet
from labelspace_service.api.files import received, takes_file, written
from labelspace_service.api.routing import SpaceName, TheStore, binary, new_router
from labelspace_service.operations.edits import reviews

router = new_router("reviews")

_Asking = Annotated[reviews.Asking, Query()]


@router.get("/spaces/{space}/review")
def get_review(store: TheStore, space: SpaceName, asking: _Asking) -> reviews.Sheet:
    """The rows whose answers would teach the most, and a random few that measure the error."""
    return reviews.ask(store, space, asking)


@router.post("/spaces/{space}/review", status_code=201)
def answer_review(store: TheStore, space: SpaceName, body: reviews.Answering) -> reviews.Reviewed:
    """Correct these rows, revise the translation for all others, and measure its accuracy."""
    return reviews.apply(store, space, body.to, body.rows)


@router.get(
    "/spaces/{space}/review.csv",
    response_class=Response,
    responses={200: binary("The sheet to fill in", "text/csv")},
)
def get_review_sheet(store: TheStore, space: SpaceName, asking: _Asking) -> Response:
    """The same rows as a spreadsheet."""
    return written(
        store, "review.csv", lambda path: reviews.write_sheet(store, space, asking, path)
    )


@router.post("/spaces/{space}/review.csv", status_code=201, openapi_extra=takes_file("The sheet"))
async def answer_review_sheet(
    store: TheStore, request: Request, space: SpaceName, to: str, encoding: str | None = None
) -> reviews.Reviewed:
    """Apply a spreadsheet that has been filled in."""
    async with received(store, request, lambda _: "review") as path:
        return await run_in_threadpool(
            lambda: reviews.apply(store, space, to, read_sheet(path, encoding))
        )
