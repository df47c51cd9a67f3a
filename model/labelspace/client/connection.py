"""Requests to a service, with its problems raised as the library's own errors."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import httpx
import orjson

from labelspace import errors
from labelspace.folders import whole_file
from labelspace.progress import progress_bar, silent

_BY_STATUS: dict[int, type[errors.LabelspaceError]] = {
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.LimitError,
    **dict.fromkeys((400, 415, 422), errors.InputError),
}
_BY_NAME = {kind.__name__: kind for kind in (*_BY_STATUS.values(), errors.FitError)}
_PASSING = (429, 502, 503, 504)
_OUTAGE = 60  # seconds for which a job is waited for while its service does not answer


class _UnavailableError(errors.LabelspaceError):
    """The same request can succeed later."""


class Connection:
    def __init__(self, url: str, key: str | None, progress: bool) -> None:
        if not url.startswith(("http://", "https://")):
            raise errors.InputError(f"{url!r} is no URL. Write it as http://localhost:8000.")
        self.url, self._progress = url.rstrip("/"), progress
        self._http = httpx.Client(
            base_url=f"{self.url}/v1/",
            headers={b"Authorization": f"Bearer {key.strip()}".encode()} if key else {},
            timeout=httpx.Timeout(None, connect=10),  # an upload is read before it is answered
        )

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        """`body` is a file's path, or anything else to send as JSON."""
        with self._response(method, path, body, query) as response:
            return orjson.loads(response.read()) if response.status_code != 204 else None

    def items(self, path: str) -> list[dict[str, Any]]:
        found, offset = list[dict[str, Any]](), 0
        while offset is not None:
            page = self.request("GET", path, offset=offset, limit=1000)
            found, offset = [*found, *page["items"]], page["next_offset"]
        return found

    def download(self, path: str, target: Path, **query: object) -> None:
        with (
            self._response("GET", path, None, query) as response,
            whole_file(target) as partial,
            partial.open("wb") as file,
        ):
            file.writelines(response.iter_bytes())

    def wait(self, job: dict[str, Any]) -> dict[str, Any]:
        """The job once it has succeeded. Interrupting the wait cancels it."""
        path, answered, pause = f"jobs/{job['id']}", time.monotonic(), 0.05
        try:
            with progress_bar() if self._progress else nullcontext(silent) as show:
                while job["finished_at"] is None:
                    waiting = "Waiting for a worker" if job["state"] == "queued" else "Starting"
                    show(job["stage"] or waiting, round(1000 * job["progress"]), 1000)
                    time.sleep(pause := min(1.3 * pause, 1))
                    try:
                        job, answered = self.request("GET", path), time.monotonic()
                    except _UnavailableError:  # a job outlives a restart
                        if time.monotonic() - answered > _OUTAGE:
                            raise
        except KeyboardInterrupt:
            with suppress(errors.LabelspaceError):
                self.request("POST", f"{path}/cancel")
            raise
        if job["state"] != "succeeded":
            kind = _BY_NAME.get(job["error_type"], errors.LabelspaceError)
            raise kind(job["error"] or f"Job {job['id']} was cancelled. Submit it again.")
        return job

    @contextmanager
    def _response(
        self, method: str, path: str, body: object, query: dict[str, Any]
    ) -> Iterator[httpx.Response]:
        with body.open("rb") if isinstance(body, Path) else nullcontext() as file:
            kind = "application/octet-stream" if file else "application/json"
            sending = self._http.stream(
                method,
                path,
                params={name: value for name, value in query.items() if value is not None},
                content=file or (None if body is None else _json(body)),
                headers={} if body is None else {"Content-Type": kind},
            )
            try:
                with sending as response:
                    if not response.is_success:
                        raise self._error(response)
                    yield response
            except httpx.TransportError as error:
                raise _UnavailableError(
                    f"{self.url} cannot be reached ({error}). "
                    "Check the address, and that `labelspace serve` is running."
                ) from error

    def _error(self, response: httpx.Response) -> errors.LabelspaceError:
        status = response.status_code
        kind = _UnavailableError if status in _PASSING else errors.LabelspaceError
        if response.headers.get("content-type") != "application/problem+json":
            return kind(f"{self.url} answered {status}. Check that it is a labelspace service.")
        response.read()
        detail, index = response.json()["detail"], response.json().get("index")
        if status == 401:
            return kind(f"{self.url} needs its API key. Give the right one to `connect`.")
        if index is not None:
            return errors.SampleError(index, detail.partition(": ")[2])
        return _BY_STATUS.get(status, kind)(detail)


def _json(body: object) -> bytes:
    try:
        return orjson.dumps(
            body, default=lambda array: array.tolist(), option=orjson.OPT_NON_STR_KEYS
        )
    except TypeError as error:
        raise errors.InputError(
            f"The request cannot be sent as JSON ({error}). Give plain texts and numbers."
        ) from None
