"""Adds the pages, the timetable and the listener to Airflow.

Every Airflow process imports this, so it imports little.
"""

import asyncio
import base64
import threading
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from airflow.plugins_manager import AirflowPlugin
from airflow.sdk import conf

from textknn import airflow_internals
from textknn.timetable import CorpusTimetable

_PREFIX = "/textknn"
_ROOT = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")
_LOADING = threading.Lock()
# A point and its three neighbours.
_ICON = (
    b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="#2fa585">'
    b'<path d="M11 13 5 5m6 8 9-5m-9 5 3 8" stroke="#2fa585" stroke-width="1.5"/>'
    b'<circle cx="11" cy="13" r="3.6"/><circle cx="5" cy="5" r="2.4"/>'
    b'<circle cx="20" cy="8" r="2.4"/><circle cx="14" cy="21" r="2.4"/></svg>'
)


class PagesOnDemand:
    """An ASGI app that imports the pages at the first request, which only the API server gets."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        app = await asyncio.to_thread(_app)
        await app(scope, receive, send)


class AddSlash:
    """Sends /textknn on to /textknn/. Airflow routes only the paths below a prefix to a plugin."""

    def __init__(self, app: Callable[..., Any]) -> None:
        self._app = app

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "http" and scope["path"] in (_PREFIX, f"{_ROOT}{_PREFIX}"):
            from starlette.responses import RedirectResponse

            await RedirectResponse(f"{_ROOT}{_PREFIX}/")(scope, receive, send)
        else:
            await self._app(scope, receive, send)


class LoadEarly:
    """Starts to import the pages when a browser first opens Airflow, so that it need not wait.

    An API server that only programs use never imports them.
    """

    def __init__(self, app: Callable[..., Any]) -> None:
        self._app = app
        self._has_started = False

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if not self._has_started and _is_from_browser(scope):
            self._has_started = True
            threading.Thread(target=_app, daemon=True).start()
        await self._app(scope, receive, send)


def _is_from_browser(scope: Any) -> bool:
    return b"text/html" in dict(scope.get("headers", ())).get(b"accept", b"")


def _app() -> Callable[..., Any]:
    with _LOADING:
        return _loaded_app()


@cache
def _loaded_app() -> Callable[..., Any]:
    from textknn.web.app import create_app

    return create_app()


class TextknnPlugin(AirflowPlugin):
    name = "textknn"
    timetables = [CorpusTimetable]  # noqa: RUF012
    listeners = [airflow_internals]  # noqa: RUF012
    fastapi_apps = [  # noqa: RUF012
        {"name": "textknn", "app": PagesOnDemand(), "url_prefix": _PREFIX}
    ]
    fastapi_root_middlewares = [  # noqa: RUF012
        {"name": "textknn slash", "middleware": AddSlash},
        {"name": "textknn loading", "middleware": LoadEarly},
    ]
    external_views = [  # noqa: RUF012
        {
            "name": "textknn",
            "href": f"{_ROOT}{_PREFIX}/",
            "destination": "nav",
            "url_route": "textknn",
            "icon": f"data:image/svg+xml;base64,{base64.b64encode(_ICON).decode()}",
        }
    ]
