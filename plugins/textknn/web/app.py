"""The pages as one FastAPI app: a login on every route, the reader's language, strict headers."""

import importlib
import pkgutil
import secrets
from collections.abc import Awaitable, Callable, Iterator

from fastapi import APIRouter, FastAPI, Request, Response

from textknn.languages import preferred, speaking
from textknn.report.rendering import content_policy
from textknn.web import access, errors, pages, scripts


def create_app() -> FastAPI:
    app = FastAPI(dependencies=[access.LOGIN], openapi_url=None)
    for router in (scripts.router, *_page_routers()):
        app.include_router(router)
    for kind in errors.EXPECTED:
        app.add_exception_handler(kind, errors.error_page)
    app.middleware("http")(_respond_in_language)
    app.middleware("http")(_add_headers)
    return app


def _page_routers() -> Iterator[APIRouter]:
    for module in pkgutil.iter_modules(pages.__path__, f"{pages.__name__}."):
        if router := getattr(importlib.import_module(module.name), "router", None):
            yield router


async def _respond_in_language(
    request: Request, respond: Callable[[Request], Awaitable[Response]]
) -> Response:
    """Answer in the browser's language, even if that is with a fault of ours."""
    with speaking(preferred(request.headers.get("accept-language", ""))):
        try:
            return await respond(request)
        except Exception as error:
            return errors.error_page(request, error)


async def _add_headers(
    request: Request, respond: Callable[[Request], Awaitable[Response]]
) -> Response:
    # Only a script that carries it may run. 'self' would admit all of Airflow's scripts too.
    request.state.nonce = secrets.token_urlsafe()
    response = await respond(request)
    policy = (
        content_policy("textknn.web"),
        f"script-src 'nonce-{request.state.nonce}'",
        "connect-src 'self'",
        "frame-ancestors 'self'",
    )
    response.headers.update(
        {
            "Content-Security-Policy": "; ".join(policy),
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
        }
    )
    # An erased text must not linger in a cache.
    response.headers.setdefault("Cache-Control", "no-store")
    return response
