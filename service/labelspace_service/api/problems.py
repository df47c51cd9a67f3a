"""Every error as RFC 9457 `application/problem+json`."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.routing import Match

from labelspace import errors
from labelspace_service.errors import BusyError, StorageError, UnavailableError, explain
from labelspace_service.logs import logger, request_id

_MEDIA_TYPE = "application/problem+json"
_SCHEMA = {"$ref": "#/components/schemas/Problem"}
_STATUSES: dict[type[Exception], int] = {
    errors.LimitError: 413,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    BusyError: 429,
    UnavailableError: 503,
    StorageError: 507,
}
# A request's keys are the library's own words. Only what is a route needs rewording.
_WORDING = {errors.Remedy.REFIT: "POST /v1/spaces/{space}/fits makes a new version."}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    request_id: str | None = None
    index: int | None = None
    """The position of the sample that could not be used."""


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": {_MEDIA_TYPE: {"schema": _SCHEMA}}}
    for status, meaning in {"4XX": "The request is at fault", "5XX": "Try again later"}.items()
}


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, index: int | None = None
) -> Response:
    title = HTTPStatus(status).phrase
    body = Problem(
        title=title, status=status, detail=detail[:4000], request_id=request_id.get(), index=index
    )
    if status in (429, 503):
        headers = {"Retry-After": "1"}
    # The json module, because it can quote a lone surrogate back to its sender.
    return Response(json.dumps(body.model_dump(exclude_none=True)), status, headers, _MEDIA_TYPE)


def problem_for(error: Exception) -> Response:
    known = explain(error)
    if known is None:
        logger.error("A request failed.", exc_info=error)
        return problem(500, "This is a bug in labelspace. The server's log has the details.")
    status = next((code for kind, code in _STATUSES.items() if isinstance(known, kind)), 422)
    index = known.index if isinstance(known, errors.SampleError) else None
    return problem(status, errors.reword(str(known), _WORDING), index=index)


async def on_http_error(request: Request, error: HTTPException) -> Response:
    if isinstance(error.__cause__, errors.LabelspaceError | OSError):  # while reading a body
        return problem_for(error.__cause__)
    detail = str(error.detail)
    if error.status_code in (404, 405) and detail == HTTPStatus(error.status_code).phrase:
        detail = f"There is no {request.method} {request.url.path}. /docs lists every route."
    headers = {"Allow": _allowed(request)} if error.status_code == 405 else error.headers
    return problem(error.status_code, detail, headers)


def _allowed(request: Request) -> str:
    """The methods of every route at this path. FastAPI names only those of the first."""
    methods = []
    for method, names in {"GET": "GET, HEAD", "POST": "POST", "DELETE": "DELETE"}.items():
        scope = {key: request.scope[key] for key in ("type", "path", "root_path", "headers")}
        scope["method"] = method
        if any(route.matches(scope)[0] is Match.FULL for route in request.app.routes):
            methods.append(names)
    return ", ".join(methods)


async def on_invalid_request(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        return problem(415, "Send the body as JSON, with `Content-Type: application/json`.")
    # A union reports once for each branch. Our own message, else the deepest, is the useful one.
    worst = max(error.errors(), key=lambda e: (e["type"] == "value_error", len(e["loc"])))
    place = ".".join(str(part) for part in worst["loc"] if "[" not in str(part))
    return problem(422, f"{place}: {worst['msg'].removeprefix('Value error, ').rstrip('.')}.")
