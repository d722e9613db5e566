"""The pages as one FastAPI app: a login on every route, strict headers, and errors as pages."""

import logging
from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from textknn.errors import InputError
from textknn.report.rendering import content_policy
from textknn.web import access
from textknn.web.pages import model, overview, review, try_it, words
from textknn.web.visit import html, root_url

log = logging.getLogger(__name__)


def create_app() -> FastAPI:
    app = FastAPI(dependencies=[access.LOGIN], openapi_url=None)
    for page in (overview, model, try_it, words, review):
        app.include_router(page.router)
    for kind in (HTTPException, RequestValidationError, InputError, ConnectionError):
        app.add_exception_handler(kind, _error_page)
    app.middleware("http")(_add_headers)
    return app


async def _add_headers(
    request: Request, respond: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await respond(request)
    response.headers.update(
        {
            "Content-Security-Policy": f"{content_policy()}; frame-ancestors 'self'",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            # An erased text must not linger in a cache.
            "Cache-Control": "no-store",
        }
    )
    return response


def _error_page(request: Request, error: Exception) -> HTMLResponse:
    """An error as a page with its message, and a link to the login or the Overview."""
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status = 400
        message = "; ".join(f"{item['loc'][-1]}: {item['msg']}" for item in error.errors())
    elif isinstance(error, ConnectionError):
        # The cause names hosts and users, so it goes to the log alone.
        log.error("A page failed: %s", error)
        status, message = 503, "Postgres can't be reached. The API server's log has the cause."
    else:
        status, message = 400, str(error)
    link = access.login_url() if status == 401 else root_url(request)
    return html("error.html", status, status=status, message=message, link=link)
