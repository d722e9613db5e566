"""What every page starts from: the user, the corpus in the URL, links and paging."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, Form, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from textknn.report.rendering import render
from textknn.store import corpora, overview
from textknn.store.database import Window, connect
from textknn.store.overview import CorpusSummary
from textknn.web import access

MOST_PAGES = 2000
# Postgres can hold no NUL.
_TEXT = r"^[^\x00]*$"
_INT64 = {"ge": -(2**63), "lt": 2**63}

PageNumber = Annotated[int, Query(ge=1, le=MOST_PAGES)]
QueryText = Annotated[str, Query(pattern=_TEXT)]
QueryId = Annotated[int, Query(**_INT64)]
FormText = Annotated[str, Form(pattern=_TEXT)]
FormId = Annotated[int, Form(**_INT64)]


@dataclass(frozen=True)
class Page:
    """One page of a list."""

    rows: Sequence[object]
    number: int
    has_next: bool

    @classmethod
    def of(cls, fetch: Callable[[Window], Sequence[object]], number: int, size: int) -> "Page":
        """Fetch the page with this number, counted from 1."""
        return cls.of_rows(fetch(cls.window(number, size)), number, size)

    @staticmethod
    def window(number: int, size: int) -> Window:
        """The rows to fetch: one more than is shown, to know whether a page follows."""
        return Window(limit=size + 1, offset=(number - 1) * size)

    @classmethod
    def of_rows(cls, rows: Sequence[object], number: int, size: int) -> "Page":
        """The page for the rows of its `window`."""
        return cls(rows[:size], number, len(rows) > size and number < MOST_PAGES)


@dataclass(frozen=True)
class Visit:
    request: Request
    user: access.User
    visible: list[CorpusSummary]
    """A summary of each corpus that the user may see."""
    summary: CorpusSummary
    may_edit: bool

    @cached_property
    def corpus(self) -> corpora.Corpus:
        """The stored corpus. One that is only configured has none, and gets an error page."""
        with connect() as db:
            return corpora.find(db, self.summary.name)

    @property
    def champion(self) -> int | None:
        return self.summary.champion

    def url(self, page: str = "", /, corpus: str | None = None, **query: object) -> str:
        """The URL of a page of this corpus, or of another."""
        path = f"{root_url(self.request)}{quote(corpus or self.summary.name, safe='')}/{page}"
        values = urlencode({name: value for name, value in query.items() if value is not None})
        return f"{path}?{values}" if values else path

    def here(self, **changes: object) -> str:
        """This page's URL with some parameters changed."""
        kept = {name: value for name, value in self.request.query_params.items() if name != "done"}
        return f"?{urlencode(kept | changes)}"

    def show(self, template: str, **values: Any) -> HTMLResponse:
        """Fill in a page's template, which also gets this visit and the token for its forms."""
        token = access.form_token(self.user)
        return html(template, visit=self, token=token, **values)

    def done(self, change: str, page: str) -> RedirectResponse:
        """Back to a page after a form, so that reloading doesn't send the form again."""
        return RedirectResponse(self.url(page) + self.here(done=change), status_code=303)


def html(template: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(render("textknn.web", template, **values), status_code)


def root_url(request: Request) -> str:
    return f"{request.scope['root_path']}/"


def visible_corpora(user: access.User) -> list[CorpusSummary]:
    """The corpora whose DAGs the user may read."""
    with connect() as db:
        summaries = overview.summaries(db)
    names = access.permitted(user, "GET", [summary.name for summary in summaries])
    return [summary for summary in summaries if summary.name in names]


Visible = Annotated[list[CorpusSummary], Depends(visible_corpora)]


def open_visit(request: Request, user: access.User, visible: Visible, corpus: str) -> Visit:
    """The visit to the corpus in the URL. One that the user may not see is as unknown as none."""
    summary = next((summary for summary in visible if summary.name == corpus), None)
    if summary is None:
        raise HTTPException(404, "There is no such corpus, or you may not read its DAGs.")
    may_edit = bool(access.permitted(user, "PUT", [corpus]))
    return Visit(request, user, visible, summary, may_edit)


Reader = Annotated[Visit, Depends(open_visit)]


def _editing(visit: Reader, _: Annotated[None, Depends(access.check_form)]) -> Visit:
    """A visit that may change the corpus: by an editor, from a form of our own."""
    if not visit.may_edit:
        raise HTTPException(403, "Changing a corpus needs permission to edit its DAGs.")
    return visit


Editor = Annotated[Visit, Depends(_editing)]
