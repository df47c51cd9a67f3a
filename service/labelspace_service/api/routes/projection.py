"""Routes that use a space and change nothing: project, crosswalk and decode."""

import re
from typing import Annotated, Any, get_args

import orjson
from fastapi import Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field, create_model
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from labelspace.config.documents import Document, Text, validate
from labelspace.errors import InputError, suggest
from labelspace.kinds.gaussians import Prior
from labelspace.limits import current_limits
from labelspace.modalities import MODALITIES, modality_named
from labelspace.modalities.base import from_base64
from labelspace.outputs.sssom import sssom_text
from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.crosswalk import crosswalk
from labelspace_service.api.projector import Projector
from labelspace_service.api.queries import name_unknown, query_names
from labelspace_service.api.routing import SpaceName, TheStore, binary, new_router, parse_json
from labelspace_service.operations.catalogue.spaces import open_space
from labelspace_service.operations.rows.projection import as_png, check_files, check_samples, decode
from labelspace_service.schemas.crosswalk import Crosswalk

router = new_router("projection")

_PATH = re.compile("/v1/spaces/([^/]+)/project")
_SMALL_BODY = 32 * 1024  # a larger request is parsed and projected in a thread of its own


_BY_KEY = {each.plural: each for each in MODALITIES.values()}
_KEYS: dict[str, Any] = {
    key: (list[each.json_type] | None, Field(None, **each.json_schema))  # type: ignore[name-defined]
    for key, each in _BY_KEY.items()
}
Samples = create_model("Samples", __base__=Document, __doc__="Give one of these.", **_KEYS)


class Labels(Document):
    taxonomy: Text
    attribute: Text
    labels: list[Text] = Field(min_length=1)


class Decoding(Document):
    coordinates: dict[str, float | list[float] | str] = Field(
        {}, description="For each attribute, its coordinates or the name of a label"
    )
    taxonomy: str | None = Field(None, description="Whose labels are meant")
    like: str | None = Field(None, description="An image in base64, which gives all the rest")
    traverse: str | None = Field(None, description="Draw a strip along this attribute")
    axis: int = Field(0, ge=0)
    steps: int = Field(9, ge=2, le=64)


class Result(BaseModel):
    coordinates: dict[str, list[float]]
    sd: dict[str, list[float]]
    outlier: bool
    labels: dict[str, str] = Field({}, description="With `taxonomy`: the most probable")
    probabilities: dict[str, dict[str, float]] = Field({}, description="With `taxonomy`")
    ratings: dict[str, dict[str, float]] = Field({}, description="After a calibration")


class Projected(BaseModel):
    space: str
    version: int
    revision: int
    results: list[Result]
    warnings: list[str] = Field([], description="If the query has an unknown parameter")


def _parameter(name: str, place: str, description: str, **schema: object) -> dict[str, object]:
    documented = {"name": name, "in": place, "required": place == "path"}
    return documented | {"description": description, "schema": {"type": "string", **schema}}


_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_PROJECT = {
    "parameters": [
        _parameter("space", "path", "`name@3`, or `name` for the newest usable version"),
        _parameter("taxonomy", "query", "Add the probabilities of this taxonomy's labels"),
        _parameter("prior", "query", "Label frequencies to assume", enum=list(get_args(Prior))),
    ],
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": Samples.model_json_schema()},
            "multipart/form-data": {"schema": {"type": "object", "properties": {"files": _FILES}}},
            **binary("", "application/octet-stream")["content"],
        },
    },
}


# It reads its own parameters: FastAPI's validation would cost as much as the projection.
@router.post("/spaces/{space}/project", response_model=Projected, openapi_extra=_PROJECT)
async def project(request: Request) -> Response:
    """Place samples in the space: one file as the body, multipart files, or JSON.

    All or nothing: a bad sample is a 422 that names its `index`.
    """
    projector: Projector = request.app.state.projector
    query: Any = request.query_params if request.scope["query_string"] else {}
    taxonomy, prior = query.get("taxonomy"), query.get("prior", "observed")
    if prior not in get_args(Prior):
        raise InputError(f"There is no prior {prior!r}. {suggest(prior, get_args(Prior))}")
    space = await projector.space(request.path_params["space"], taxonomy)
    media_type = request.headers.get("content-type", "").lower()
    if media_type.startswith("multipart/form-data"):
        body: bytes | list[bytes] = await _read_files(request)
    else:
        body = await request.body()

    def read() -> list[Any]:
        samples = _read_samples(space, body, media_type)
        request.app.state.metrics.samples.inc(len(samples))
        return samples

    if (len(body) if isinstance(body, bytes) else sum(map(len, body))) <= _SMALL_BODY:
        reply = await projector.project(space, read(), taxonomy, prior)
    else:
        reply = await projector.in_thread(
            lambda: space.project(read(), taxonomy=taxonomy, prior=prior).to_json()
        )
    return Response(orjson.dumps(reply), media_type="application/json")


class Shortcut:
    """Takes `project` past FastAPI's routing, which costs more than decoding a small image."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        routes = (each for each in router.routes if isinstance(each, APIRoute))
        self._route = next(each for each in routes if each.name == "project")
        self._known = query_names(self._route)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and (found := _PATH.fullmatch(scope["path"])):
            scope["route"], scope["path_params"] = self._route, {"space": found[1]}
            request = Request(scope, receive)
            response = name_unknown(request, self._known, await project(request))
            await response(scope, receive, send)
        else:
            await self._app(scope, receive, send)


async def _read_files(request: Request) -> list[bytes]:
    limits = current_limits()
    try:
        async with request.form(max_files=limits.batch_length) as form:
            return [
                await part.read() for _, part in form.multi_items() if not isinstance(part, str)
            ]
    except HTTPException as error:
        if "Too many files" in error.detail:
            raise limits.exceeded("batch_length", "The form has too many files") from None
        raise InputError(f"The form cannot be read: {error.detail} Send it again.") from None


def _read_samples(space: FrozenSpace, body: bytes | list[bytes], media_type: str) -> list[Any]:
    modality = modality_named(space.modality)
    if isinstance(body, list):
        return check_files(space, body)
    if not body:
        raise InputError('The body is empty. Send a file, or JSON such as {"texts": ["..."]}.')
    # By its first byte too, because curl calls every body a form unless told otherwise.
    if "json" not in media_type and not body.startswith(b"{"):
        sample = modality.from_body(body, media_type)
        return check_files(space, [body]) if sample is None else [sample]
    given = validate(Samples, parse_json(body), "The body")
    kinds = [(_BY_KEY[key].name, samples) for key, samples in given if samples is not None]
    if len(kinds) != 1:
        keys = ", ".join(f"`{key}`" for key in _BY_KEY)
        raise InputError(f"The body must have exactly one of {keys}.")
    return modality_named(kinds[0][0]).from_json(check_samples(space, *kinds[0]))


@router.post("/spaces/{space}/project-labels", response_model=Projected)
def project_labels(store: TheStore, space: SpaceName, body: Labels) -> Response:
    """Where labels lie: the mean and spread of each one's Gaussian."""
    opened = open_space(store, space).space
    check_samples(opened, opened.modality, body.labels)
    reply = opened.project_labels(body.taxonomy, body.attribute, body.labels).to_json()
    return Response(orjson.dumps(reply), media_type="application/json")


@router.get("/spaces/{space}/crosswalk")
def get_crosswalk(
    store: TheStore, space: SpaceName, source: Annotated[str, Query(alias="from")], to: str
) -> Crosswalk:
    """For each label of one taxonomy, a distribution over another's labels."""
    return Crosswalk.model_validate(crosswalk(open_space(store, space).space, source, to))


@router.get(
    "/spaces/{space}/crosswalk.sssom.tsv",
    response_class=Response,
    responses={200: binary("The mapping set", "text/tab-separated-values")},
)
def get_sssom(
    store: TheStore, space: SpaceName, source: Annotated[str, Query(alias="from")], to: str
) -> Response:
    """The crosswalk's relations, in the exchange format for mappings."""
    text = sssom_text(crosswalk(open_space(store, space).space, source, to))
    return Response(text, media_type="text/tab-separated-values")


@router.post(
    "/spaces/{space}/preview",
    response_class=Response,
    responses={200: binary("The sample, small", "image/png", "audio/wav")},
    openapi_extra={"requestBody": binary("An image or a sound", "application/octet-stream")},
)
async def preview(request: Request, space: SpaceName) -> Response:
    """A file that the space can read, in a format that every browser can show."""
    projector: Projector = request.app.state.projector
    opened = await projector.space(space)
    (sample,) = check_files(opened, [await request.body()])
    modality = modality_named(opened.modality)
    content, media_type = await projector.in_thread(lambda: modality.preview(sample))
    return Response(content, media_type=media_type)


@router.post(
    "/spaces/{space}/decode",
    response_class=Response,
    responses={200: binary("The picture", "image/png")},
)
def decode_image(store: TheStore, space: SpaceName, body: Decoding) -> Response:
    """Draw the image at a point of an image space, or a strip of images along an axis."""
    image = decode(
        open_space(store, space).space,
        body.coordinates,
        like=None if body.like is None else from_base64(body.like, 0),
        **body.model_dump(include={"taxonomy", "traverse", "axis", "steps"}),
    )
    return Response(as_png(image), media_type="image/png")
