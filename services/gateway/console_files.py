"""Serves the console's files. Only those that were installed have an address."""

from functools import cache
from pathlib import Path

from aiohttp import web

from scorekeeper.events.errors import NotFound

_FOLDER = Path(__file__).with_name("console")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


@cache
def _files() -> dict[str, Path]:
    return {each.relative_to(_FOLDER).as_posix(): each for each in _FOLDER.rglob("*") if each.suffix in _TYPES}


async def serve(request: web.Request) -> web.Response:
    if (file := _files().get(request.match_info.get("name", "index.html"))) is None:
        raise NotFound("there is no such file")
    return web.Response(body=file.read_bytes(), content_type=_TYPES[file.suffix], charset="utf-8")
