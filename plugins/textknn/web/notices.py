"""What a form did, carried to the next page in a cookie, so that it is shown only once."""

from fastapi import Request, Response
from itsdangerous import BadData

from textknn.web.access import signer

COOKIE = "textknn_notice"
# The next page follows at once. A notice that was never shown must not turn up later.
SECONDS = 60
# A cookie holds 4,096 bytes, and one character can take nine of them.
LONGEST = 400


def leave(request: Request, response: Response, notice: str) -> None:
    if len(notice) > LONGEST:
        notice = f"{notice[:LONGEST]}…"
    signed = signer("notice").dumps(notice)
    response.set_cookie(COOKIE, signed, SECONDS, path=_path(request), httponly=True)


def waiting(request: Request) -> str | None:
    """The notice that was left for this page. It is signed, as another port can set cookies."""
    try:
        return signer("notice").loads(request.cookies.get(COOKIE, ""), max_age=SECONDS)
    except BadData:
        return None


def clear(request: Request, response: Response) -> None:
    if COOKIE in request.cookies:
        response.delete_cookie(COOKIE, path=_path(request), httponly=True)


def _path(request: Request) -> str:
    return request.scope["root_path"] or "/"
