"""What every page starts from: the user, the corpus in the URL, links and paging."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, urlencode, urlsplit
from zoneinfo import ZoneInfo

from fastapi import Depends, Form, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from textknn.errors import InputError
from textknn.languages import _
from textknn.report.formats import in_zone
from textknn.report.rendering import render
from textknn.settings.corpus import CorpusSettings, load_corpus
from textknn.settings.site import dag_id
from textknn.store import corpora, overview
from textknn.store.database import Window, connect
from textknn.store.overview import CorpusSummary
from textknn.web import access, notices, scripts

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

    @cached_property
    def settings(self) -> CorpusSettings | None:
        """None if the corpus's file is broken or gone, which the Overview reports."""
        try:
            return load_corpus(self.summary.name)
        except InputError:
            return None

    @property
    def zone(self) -> ZoneInfo:
        """The corpus's time zone, in which its days are counted and its times shown."""
        default = CorpusSettings.model_fields["time_zone"].default
        return ZoneInfo(self.settings.time_zone if self.settings else default)

    @property
    def today(self) -> date:
        return datetime.now(self.zone).date()

    @property
    def login_url(self) -> str:
        """Where to log in again, and come back to this page."""
        return access.login_url(page_behind(self.request) or self.url())

    def dag_url(self, kind: str, run: str | None = None) -> str:
        """Airflow's own page for one of this corpus's DAGs, or for a run of it, with its logs."""
        airflow = self.request.scope["root_path"].rpartition("/")[0]
        url = f"{airflow}/dags/{dag_id(self.summary.name, kind)}"
        return f"{url}/runs/{quote(run, safe='')}" if run else url

    def script_url(self, name: str) -> str:
        return f"{root_url(self.request)}{scripts.folder()}/{name}"

    def url(self, page: str = "", /, corpus: str | None = None, **query: object) -> str:
        """The URL of a page of this corpus, or of another."""
        path = f"{root_url(self.request)}{quote(corpus or self.summary.name, safe='')}/{page}"
        values = urlencode({name: value for name, value in query.items() if value is not None})
        return f"{path}?{values}" if values else path

    def here(self, **changes: object) -> str:
        """This page's URL with some parameters changed. None takes one out."""
        values = {**self.request.query_params, **changes}
        return f"?{urlencode({name: value for name, value in values.items() if value is not None})}"

    def show(self, template: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
        """Fill in a page's template, which also gets this visit and the token for its forms."""
        token = access.form_token(self.user)
        values = {"notice": notices.waiting(self.request), **values}
        with in_zone(self.zone):
            response = html(template, status_code, visit=self, token=token, **values)
        notices.clear(self.request, response)
        return response

    def done(self, notice: str, page: str, /, **changes: object) -> RedirectResponse:
        """Back to a page after a form, so that reloading doesn't send the form again.

        The page keeps the form's parameters but for the `changes`, and shows the notice once.
        """
        url = self.url(page) + self.here(**changes).removesuffix("?")
        response = RedirectResponse(url, status_code=303)
        notices.leave(self.request, response, notice)
        return response


def html(template: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(render("textknn.web", template, **values), status_code)


def root_url(request: Request) -> str:
    return f"{request.scope['root_path']}/"


def page_behind(request: Request) -> str | None:
    """The path and query of the page that was asked for or, for a form, of ours that sent it."""
    if request.method == "GET":
        path, query = quote(request.scope["path"]), request.url.query
    else:
        try:
            path, query = urlsplit(request.headers.get("referer", ""))[2:4]
        except ValueError:
            return None
    if not path.startswith(root_url(request)):
        return None
    return f"{path}?{query}" if query else path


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
        raise HTTPException(404, _("There is no such corpus, or you may not read its DAGs."))
    may_edit = bool(access.permitted(user, "PUT", [corpus]))
    return Visit(request, user, visible, summary, may_edit)


Reader = Annotated[Visit, Depends(open_visit)]


def _editing(visit: Reader, _checked: Annotated[None, Depends(access.check_form)]) -> Visit:
    """A visit that may change the corpus: by an editor, from a form of our own."""
    if not visit.may_edit:
        raise HTTPException(403, _("Changing a corpus needs permission to edit its DAGs."))
    return visit


Editor = Annotated[Visit, Depends(_editing)]
