"""What the routes share: strict JSON, paging, the store, and the reply that announces a job."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from fastapi.routing import APIRoute

from labelspace.errors import InputError
from labelspace.limits import current_limits
from labelspace_service.api.queries import name_unknown, query_names
from labelspace_service.operations.jobs import Job, Order, Submission, earlier_job, submit
from labelspace_service.store.store import Store


def parse_json(body: bytes) -> Any:
    """orjson, unlike the json module, refuses NaN and lone surrogates, which no store can hold."""
    current_limits().check_nesting(body, "The body")
    try:
        return orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise InputError(f"The body is not valid JSON: {error}. Send UTF-8 JSON.") from None


class _StrictRequest(Request):
    async def json(self) -> Any:
        return parse_json(await self.body())


class _StrictRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler, known = super().get_route_handler(), query_names(self)

        async def strictly(request: Request) -> Response:
            response = await handler(_StrictRequest(request.scope, request.receive))
            # Whoever gets this reply may have changed a space, or seen it change, and use it next.
            request.app.state.projector.forget()
            return name_unknown(request, known, response)

        return strictly


def new_router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=_StrictRoute)


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


@dataclass
class _Paging:
    offset: Annotated[int, Query(ge=0, le=2**53)] = 0
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100


TheStore = Annotated[Store, Depends(_store)]
Paging = Annotated[_Paging, Depends()]
SpaceName = Annotated[str, Path(description="`name@3`, or `name` for the newest usable version")]


@dataclass
class _Submitter:
    store: TheStore
    request: Request
    response: Response
    idempotency_key: Annotated[
        str | None, Header(description="A retry with the same key and body returns the same job")
    ] = None

    def __call__(self, body: object, order: Callable[[], Order]) -> Job:
        """Queue a job. A retry is answered before `order` looks at a store that has moved on."""
        submission = Submission.of(self.idempotency_key, self.request.url.path, body)
        job = earlier_job(self.store, submission) or submit(self.store, order(), submission)
        self.response.status_code = 202
        self.response.headers["Location"] = f"/v1/jobs/{job.id}"
        return job


Submit = Annotated[_Submitter, Depends()]


def binary(description: str, *media_types: str) -> dict[str, Any]:
    """The OpenAPI description of a body that is a file."""
    schema = {"type": "string", "format": "binary"}
    return {"description": description, "content": {m: {"schema": schema} for m in media_types}}
