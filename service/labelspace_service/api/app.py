"""The ASGI application."""

from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from labelspace_service import __version__
from labelspace_service.api import problems
from labelspace_service.api.gate import Gate
from labelspace_service.api.metrics import Metrics
from labelspace_service.api.projector import Projector
from labelspace_service.api.routes import (
    datasets,
    health,
    jobs,
    mappings,
    projection,
    reviews,
    rules,
    spaces,
    versions,
)
from labelspace_service.store.store import Store
from labelspace_service.web import routes as web


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the API key and the errors, which are the gate's and so no route's."""
        document = super().openapi()
        document["components"]["schemas"]["Problem"] = problems.Problem.model_json_schema()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{}, {"key": []}]
        return document


def create_app(store: Store) -> FastAPI:
    app = _Application(
        title="labelspace",
        summary="Merge datasets whose label sets disagree, through one learned continuous space.",
        version=__version__,
        docs_url=None,  # FastAPI's own page loads its script from the internet
        redoc_url=None,
        responses=problems.DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            HTTPException: problems.on_http_error,
            RequestValidationError: problems.on_invalid_request,
        },
    )
    app.state.store, app.state.projector = store, Projector(store)
    app.state.metrics = Metrics(store)
    app.add_middleware(projection.Shortcut)
    app.add_middleware(Gate, settings=store.settings, metrics=app.state.metrics)  # the outermost
    for module in (projection, spaces, versions, rules, reviews, datasets, mappings, jobs, health):
        app.include_router(module.router)
    app.include_router(web.router)
    return app
