"""Imports an uploaded export, and undoes an import."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from urllib.parse import unquote
from zoneinfo import available_timezones

import anyio
from fastapi import APIRouter, Body, Header, HTTPException, Request
from pydantic import BaseModel, Field, ValidationError
from starlette.requests import ClientDisconnect

from sayback import ImportQuestion, Sayback, SaybackError
from sayback.apps.server.access import AdminRoute, UploadRoute
from sayback.apps.web.common import Json, blaming_the_request
from sayback.message import Name

_UNFIT = re.compile(r'[\x00-\x1f<>:"|?*]')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$) *(\.|$)")
_LONGEST_NAME = 200


class Upload(BaseModel):
    """`answers` holds, for each question asked so far, its `option` and the answer."""

    name: Name
    public: bool = False
    # The browser's, for times that name none: the server may be far from where they were written.
    zone: Name | None = None
    answers: dict[Name, Name] = Field(default_factory=dict)


def file_name(given: str) -> str:
    """One harmless part of a path. It keeps what it can, as a WhatsApp chat is named only by its file."""
    name = _UNFIT.sub("_", re.split(r"[/\\]", given)[-1])
    name = name.encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore").strip(". ")
    return f"export {name}".strip() if not name or _DEVICE.match(name) else name


def router(sayback: Sayback) -> APIRouter:
    routes = APIRouter(prefix="/page", route_class=AdminRoute)
    uploads = APIRouter(prefix="/page", route_class=UploadRoute)

    @uploads.post("/import")
    async def import_upload(request: Request, sayback_import: Annotated[str, Header()]) -> Json:
        """The body is the file. A header of our own also means that no form on another site can send this."""
        try:
            upload = Upload.model_validate_json(unquote(sayback_import))
        except ValidationError as error:
            raise HTTPException(422, "The upload's options cannot be read. Reload the page.") from error
        with TemporaryDirectory(prefix="sayback-upload-") as folder:
            path = Path(folder, file_name(upload.name))
            await _save(request, path)
            return await anyio.to_thread.run_sync(_import, sayback, path, upload)

    @routes.post("/undo")
    def undo(id: Annotated[int, Body(embed=True, ge=0, lt=2**31)]) -> None:
        with blaming_the_request():
            sayback.undo_import(id, rebuild=False)
        sayback.start_job("upkeep")

    both = APIRouter()
    both.include_router(routes)
    both.include_router(uploads)
    return both


async def _save(request: Request, path: Path) -> None:
    try:
        async with await anyio.open_file(path, "xb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
    except ClientDisconnect as error:
        raise HTTPException(400, "The upload was cut short.") from error
    except OSError as error:
        raise HTTPException(507, f"The upload cannot be saved: {error.strerror}. Check TMPDIR.") from error


def _import(sayback: Sayback, path: Path, upload: Upload) -> Json:
    answers = upload.answers
    columns = {
        key.removeprefix("columns."): value for key, value in answers.items() if key.startswith("columns.")
    }
    options: dict[str, Any] = {key: answers[key] for key in ("date_order", "encoding") if key in answers}
    zone = upload.zone if upload.zone in available_timezones() else None
    me = [answers["me"]] if answers.get("me") else []

    def plain(text: str) -> str:
        return text.replace(str(path), path.name)

    try:
        report = sayback.import_(path, public=upload.public, me=me, zone=zone, columns=columns, **options)
    except ImportQuestion as asked:
        return {
            "asking": {"question": plain(asked.question), "option": asked.option, "choices": asked.choices}
        }
    except SaybackError as error:
        raise HTTPException(422, plain(str(error))) from error
    exports = report.exports
    summary = {
        "added": report.changes.added,
        "people": len(set().union(*(each.people for each in exports))),
        "channels": len(set().union(*(each.public_channels | each.private_channels for each in exports))),
        # The form asks who they are, so the sentence that names a command's option is left out.
        "lines": list(map(plain, replace(report, me_candidates=[]).lines())),
    }
    choices = {name: name for name in report.me_candidates}
    asking = {"question": "Which of these people are you?", "option": "me", "choices": choices}
    return {"report": summary, "asking": asking if choices and not report.me else None}
