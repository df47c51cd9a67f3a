"""Routes for whoever runs the service."""

import asyncio

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from labelspace_service.api.routing import TheStore, binary
from labelspace_service.operations.workers import count_workers

router = APIRouter(tags=["operation"])


@router.get("/healthz")
async def check_health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz")
async def check_readiness(store: TheStore) -> dict[str, str | int]:
    """The database answers too; 503 if it does not. Jobs wait while there are no `workers`."""
    # Not in the routes' threads, which long uploads may all have taken.
    return {"status": "ok", "workers": await asyncio.to_thread(count_workers, store)}


@router.get("/metrics", response_class=Response, responses={200: binary("Metrics", "text/plain")})
def get_metrics(request: Request) -> Response:
    """In Prometheus's text format."""
    return Response(request.app.state.metrics.render(), media_type=CONTENT_TYPE_LATEST)
