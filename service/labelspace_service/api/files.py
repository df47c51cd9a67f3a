"""Files in requests and in replies, by way of a scratch folder."""

from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

from labelspace.errors import InputError
from labelspace_service.api.routing import binary
from labelspace_service.store.store import Store

_BLOCK = 2**20
_FILE = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}


def takes_file(description: str) -> dict[str, Any]:
    """A route's `openapi_extra`."""
    body = binary(description, "application/octet-stream")
    body["content"]["multipart/form-data"] = {"schema": _FILE}
    return {"requestBody": body}


@asynccontextmanager
async def received(
    store: Store, request: Request, name: Callable[[str | None], str]
) -> AsyncIterator[Path]:
    """The body, or a form's one file, alone in a folder. `name` is told what the form calls it."""
    with store.artefacts.scratch() as folder:
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            async with request.form() as form:
                files = [part for _, part in form.multi_items() if not isinstance(part, str)]
                if len(files) != 1:
                    raise InputError(
                        f"The form has {len(files)} files. Send one, or a zip of several."
                    )

                async def blocks() -> AsyncIterator[bytes]:
                    while block := await files[0].read(_BLOCK):
                        yield block

                await _write(path := folder / name(files[0].filename), blocks())
        else:
            await _write(path := folder / name(None), request.stream())
        yield path


async def _write(path: Path, blocks: AsyncIterator[bytes]) -> None:
    with path.open("wb") as file:
        async for block in blocks:
            await run_in_threadpool(file.write, block)


class _ScratchFile(FileResponse):
    held: ExitStack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.held:  # a background task would not run for a client that has gone
            await super().__call__(scope, receive, send)


def written(store: Store, filename: str, write: Callable[[Path], object]) -> Response:
    """A download of the file that `write` makes, which is removed once it has been sent."""
    with ExitStack() as held:
        path = held.enter_context(store.artefacts.scratch()) / f"reply{Path(filename).suffix}"
        write(path)
        response = _ScratchFile(path, filename=filename)
        response.held = held.pop_all()
    return response
