"""Errors as pages, in the reader's language."""

import logging
from http import HTTPStatus

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from textknn.errors import InputError
from textknn.languages import _, translated
from textknn.web import access
from textknn.web.visit import html, page_behind, root_url

log = logging.getLogger(__name__)

EXPECTED = (HTTPException, RequestValidationError, InputError, ConnectionError)


def error_page(request: Request, error: Exception) -> HTMLResponse:
    """An error's message, with a link to the login, back to the form, or to the Overview."""
    status, message = _explained(error)
    back = page_behind(request)
    login = access.login_url(back or root_url(request)) if status == 401 else None
    return html(
        "error.html",
        status,
        status=status,
        message=message,
        login=login,
        back=back if request.method == "POST" else None,
        overview=root_url(request),
    )


def _explained(error: Exception) -> tuple[int, str]:
    """An error's status and message. A cause that may name hosts or users goes to the log alone."""
    if isinstance(error, HTTPException) and access.is_refused_login(error):
        return 401, _("You are not logged in, or your login has ended.")
    if isinstance(error, HTTPException):
        return error.status_code, _detail(error)
    if isinstance(error, RequestValidationError):
        fields = ", ".join(dict.fromkeys(str(item["loc"][-1]) for item in error.errors()))
        return 400, _("A value is missing or not valid: %(fields)s.", fields=fields)
    if isinstance(error, InputError):
        return 400, translated(str(error))
    if isinstance(error, ConnectionError):
        log.error("A page failed: %s", error)
        return 503, _("Postgres can't be reached. The API server's log has the cause.")
    log.error("A page failed", exc_info=error)
    return 500, _("The page failed. The API server's log has the cause.")


def _detail(error: HTTPException) -> str:
    """The message of a refusal. Ours are translated already, and the framework's are replaced."""
    if error.detail == HTTPStatus(error.status_code).phrase:
        return _("There is no such page.")
    return translated(error.detail)
