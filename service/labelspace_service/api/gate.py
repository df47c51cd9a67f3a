"""What every request passes through: its id, who may call, limits, errors, metrics and the log."""

import hmac
import logging
import re
import time
from random import getrandbits

from fastapi import Response
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from labelspace.limits import current_limits
from labelspace_service.api.hosts import Hosts
from labelspace_service.api.metrics import Metrics
from labelspace_service.api.problems import problem, problem_for
from labelspace_service.logs import logger, request_id, write_line
from labelspace_service.settings import Settings

_GUARDED = ("/v1/", "/metrics")
_HEALTH = ("/healthz", "/readyz")  # a load balancer asks under any name, and learns nothing
_PROBES = (*_HEALTH, "/metrics")
_UPLOADS = ("/v1/datasets", "/v1/imports")
_METHODS = frozenset(("GET", "HEAD", "POST", "DELETE"))
_REQUEST_ID = re.compile(rb"[\w.:-]{1,128}")


class Gate:
    """Plain ASGI and one layer, because projection pays for it thousands of times a second."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self._key = settings.api_key.get_secret_value().encode() if settings.api_key else None
        self._hosts = Hosts(settings.allowed_hosts)
        self._most_requests, self._requests = settings.max_requests, 0
        self._limits = current_limits()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status, received = time.perf_counter(), 0, 0
        headers, method = dict(scope["headers"]), scope["method"]
        if method == "HEAD":  # uvicorn sees HEAD in its own scope, and so sends no body
            scope = {**scope, "method": "GET"}
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        given = headers.get(b"x-request-id")
        own_id = given if given and _REQUEST_ID.fullmatch(given) else b"%016x" % getrandbits(64)
        request_id.set(own_id.decode())
        limit = "upload_bytes" if path in _UPLOADS else "body_bytes"

        # Not FastAPI's `max_body_size`: its refusal is plain text, with no remedy.
        def check_size(size: int) -> None:
            if size > getattr(self._limits, limit):
                raise self._limits.exceeded(limit, f"The body has {size:,} bytes or more")

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check_size(received)
            return message

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", own_id),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        self._requests += 1
        try:
            app = self._refusal(scope, path, headers) or self._app
            if app is self._app:
                check_size(int(headers.get(b"content-length", 0)))
            await app(scope, receive_within_limit, send_with_id)
        except ClientDisconnect:
            status = 499  # as nginx has it
        except Exception as error:
            if status:  # too late for another answer
                raise
            await problem_for(error)(scope, receive, send_with_id)
        finally:
            self._requests -= 1
            self._record(scope, method, path, status, time.perf_counter() - start)

    def _refusal(self, scope: Scope, path: str, headers: dict[bytes, bytes]) -> Response | None:
        keyless = self._key is None and path not in _HEALTH
        if keyless and (objection := self._hosts.objection(scope, headers)):
            return problem(403, objection)
        if not path.startswith(_GUARDED):
            return None
        if self._key is not None:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(token.strip(), self._key):
                return problem(
                    401,
                    "The API key is missing or wrong. Send `Authorization: Bearer KEY`.",
                    {"WWW-Authenticate": "Bearer"},
                )
        if self._requests > self._most_requests and path not in _PROBES:
            return problem(
                429,
                f"The server is answering {self._most_requests:,} requests, which is the limit. "
                "Try again shortly, or raise LABELSPACE_MAX_REQUESTS.",
            )
        return None

    def _record(self, scope: Scope, method: str, path: str, status: int, seconds: float) -> None:
        # Metrics are labelled by route and not by path, so that clients cannot add series.
        route = getattr(scope.get("route"), "path", "other")
        method = method if method in _METHODS else "other"
        self._metrics.request_seconds(method, route, status).observe(seconds)
        if logger.isEnabledFor(logging.DEBUG if path in _PROBES else logging.INFO):
            write_line(
                "info",
                "request",
                request_id=request_id.get(),
                method=method,
                path=path,
                status=status,
                ms=round(1000 * seconds, 2),
            )
