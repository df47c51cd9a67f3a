"""The explorer's page and its files."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parent
# The browser itself refuses any outside request or inline script. Plot writes inline styles.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob:; "
    "media-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Stated, because Windows' registry may call a script text/plain, and browsers then refuse it.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FILES = StaticFiles(directory=_FOLDER / "static", check_dir=False)


@router.get("/")
def explorer(request: Request) -> Response:
    """The page is told whether there is a key, so that it asks before any request fails."""
    page = (_FOLDER / "index.html").read_text(encoding="utf-8")
    if request.app.state.store.settings.api_key:
        page = page.replace("<body>", "<body data-needs-key>")
    return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})


@router.get("/docs")
def list_routes() -> Response:
    page = (_FOLDER / "docs.html").read_text(encoding="utf-8")
    policy = _POLICY.replace("blob:", "blob: data:")  # Swagger UI's icons
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})


@router.get("/static/{path:path}")
async def static_file(request: Request, path: str) -> Response:
    response = await _FILES.get_response(path, request.scope)
    response.headers["Content-Type"] = _MEDIA_TYPES.get(Path(path).suffix, "text/plain")
    response.headers["Cache-Control"] = "no-cache"  # checked on each visit, so an upgrade shows
    return response
