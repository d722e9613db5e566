"""The pages' scripts: the modules in `static`, under an address that changes when any does."""

import hashlib
from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Response

from textknn.languages import _

_YEAR_SECONDS = 365 * 24 * 3600

router = APIRouter()


@cache
def _sources() -> dict[str, bytes]:
    folder = files("textknn.web") / "static"
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name.endswith(".js")}


@cache
def folder() -> str:
    """The scripts' folder under the pages' root. No corpus has a dot in its name."""
    digest = hashlib.sha256(repr(sorted(_sources().items())).encode()).hexdigest()
    return f"scripts.{digest[:12]}"


@router.get(f"/{folder()}/{{name}}", include_in_schema=False)
def script(name: str) -> Response:
    if name not in _sources():
        raise HTTPException(404, _("There is no such page."))
    return Response(
        _sources()[name],
        media_type="text/javascript",
        headers={"Cache-Control": f"private, max-age={_YEAR_SECONDS}, immutable"},
    )
