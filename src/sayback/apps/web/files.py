"""Serves the page's own files. They hold nobody's data, so they need no token."""

from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse

_STATIC = Path(__file__).with_name("static")
# Named here, as Windows takes them from a registry in which a script is often plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
# With Trusted Types required and none allowed, the browser refuses to parse any string as markup.
_PAGE_POLICY = (
    f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
# The report is one file, so its styles are inline.
_FRAME_POLICY = f"{_NOTHING}; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


def router() -> APIRouter:
    routes = APIRouter()
    # A request picks from this list, and so never names a path.
    found = {
        path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*") if path.suffix in _TYPES
    }

    @routes.get("/static/{name:path}")
    async def file(name: str) -> FileResponse:
        if name not in found:
            raise HTTPException(404)
        headers = {
            "Content-Security-Policy": _FRAME_POLICY if name == "frame.html" else _PAGE_POLICY,
            "Cross-Origin-Opener-Policy": "same-origin",
        }
        return FileResponse(found[name], media_type=_TYPES[found[name].suffix], headers=headers)

    @routes.get("/")
    async def page() -> FileResponse:
        return await file("index.html")

    return routes
