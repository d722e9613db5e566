"""Model: a version's quality, the documents behind it, the promotion log, and rollback."""

from functools import partial

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse

from textknn.report.writing import report_html
from textknn.stages.report import EvaluatedRun, evaluated_run
from textknn.store import champions, decisions
from textknn.store.database import Database, connect
from textknn.web.visit import Editor, FormId, Page, PageNumber, QueryId, Reader, Visit

DECISIONS = 10

router = APIRouter()


@router.get("/{corpus}/model")
def model(visit: Reader, version: QueryId = 0, page: PageNumber = 1) -> HTMLResponse:
    version = version or visit.champion or 0
    if not version:
        return visit.show("untrained.html", tab="model")
    with connect() as db:
        run = find_run(db, visit, version)
        log = Page.of(partial(decisions.latest, db, visit.corpus), page, DECISIONS)

    def cell_url(truth: str, predicted: str | None) -> str:
        return visit.url("documents", version=version, truth=truth, predicted=predicted)

    return visit.show(
        "model.html",
        run=run,
        metrics=run.metrics,
        top_features=run.top_features,
        cell_url=None if run.pruned else cell_url,
        decisions=log,
    )


@router.get("/{corpus}/report")
def report(visit: Reader, version: QueryId) -> HTMLResponse:
    with connect() as db:
        run = find_run(db, visit, version)
    return HTMLResponse(
        report_html(run.metrics, run.top_features, title=run.title, details=run.details),
        headers={"Content-Disposition": f'attachment; filename="textknn-model-{version}.html"'},
    )


@router.post("/{corpus}/rollback")
def roll_back(visit: Editor, to: FormId) -> Response:
    """The form names its target, so sending it twice doesn't go back two versions."""
    with connect() as db:
        champions.roll_back(db, visit.corpus, visit.user.get_name(), to)
    return visit.done("rollback", "model")


@router.post("/{corpus}/resume")
def resume(visit: Editor) -> Response:
    with connect() as db:
        champions.resume(db, visit.corpus)
    return visit.done("resume", "model")


def find_run(db: Database, visit: Visit, version: int) -> EvaluatedRun:
    """A version of the visited corpus. One of another corpus is as unknown as none."""
    run = evaluated_run(db, version)
    if run is None or run.corpus != visit.corpus.name:
        raise HTTPException(404, f"This corpus has no model {version}.")
    return run
