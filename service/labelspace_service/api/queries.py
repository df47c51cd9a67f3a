"""Telling a client of the query parameters that its route does not take."""

from collections.abc import Collection
from urllib.parse import quote

import orjson
from fastapi import Request, Response
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Header, Path
from fastapi.routing import APIRoute

from labelspace.errors import suggest

_MOST_NAMED, _LONGEST_NAME = 10, 100


def query_names(route: APIRoute) -> list[str]:
    """Those that FastAPI reads for the route, and those that it documents and reads itself."""
    fields = get_flat_params(route.dependant)
    documented = (route.openapi_extra or {}).get("parameters", [])
    return [
        *(field.alias for field in fields if not isinstance(field.field_info, Path | Header)),
        *(each["name"] for each in documented if each["in"] == "query"),
    ]


def name_unknown(request: Request, known: Collection[str], response: Response) -> Response:
    """Add to a JSON object's `warnings`, and to a header, which a file can have too."""
    given = request.query_params if request.scope["query_string"] else ()
    unknown = [name[:_LONGEST_NAME] for name in given if name not in known][:_MOST_NAMED]
    if not unknown:
        return response
    response.headers["X-Ignored-Parameters"] = ", ".join(quote(name, "")[:200] for name in unknown)
    is_json = response.headers.get("content-type") == "application/json"
    if is_json and response.body and isinstance(reply := orjson.loads(response.body), dict):
        reply["warnings"] = [
            *reply.get("warnings", []),
            *(_warning(name, known) for name in unknown),
        ]
        response.body = orjson.dumps(reply)
        response.headers["Content-Length"] = str(len(response.body))
    return response


def _warning(name: str, known: Collection[str]) -> str:
    advice = suggest(name, known) if known else "This route takes none."
    return f"The query parameter {name!r} is unknown, and was ignored. {advice}"
