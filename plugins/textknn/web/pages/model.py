"""Model: a version's quality and threshold, the stored versions, and the promotion log."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import HTMLResponse

from textknn.languages import _
from textknn.report.writing import report_html
from textknn.stages.report import EvaluatedRun, evaluated_run
from textknn.store import champions, decisions, retention, thresholds
from textknn.store.corpora import lock, lookup
from textknn.store.database import Database, connect
from textknn.text.shell import command_line
from textknn.web.visit import Editor, FormId, Page, PageNumber, QueryId, Reader, Visit

DECISIONS = 10

Percentage = Annotated[float | None, Query(gt=0, lt=100)]

router = APIRouter()


@router.get("/{corpus}/model")
def model(
    visit: Reader, version: QueryId = 0, target: Percentage = None, page: PageNumber = 1
) -> HTMLResponse:
    """A version, by default the champion or else the latest that is stored."""
    with connect() as db:
        corpus = lookup(db, visit.summary.name)
        versions = retention.described_versions(db, corpus) if corpus else []
        version = version or visit.champion or (versions[0].id if versions else 0)
        if not version:
            return visit.show("untrained.html", tab="model")
        run = find_run(db, visit, version)
        log = Page.of(partial(decisions.latest, db, visit.corpus), page, DECISIONS)
        precision = _target_precision(db, visit, version, target)

    def cell_url(truth: str, predicted: str | None) -> str:
        return visit.url("documents", version=version, truth=truth, predicted=predicted)

    return visit.show(
        "model.html",
        run=run,
        metrics=run.metrics,
        top_features=run.top_features,
        cell_url=None if run.pruned else cell_url,
        versions=versions,
        decisions=log,
        **precision,
    )


def _target_precision(
    db: Database, visit: Visit, version: int, percentage: float | None
) -> dict[str, Any]:
    """The threshold for the percentage asked for, or else for the corpus's own target."""
    own = visit.settings.target_precision if visit.settings else None
    target = round(percentage / 100, 10) if percentage else own
    if not target:
        return {"target": None, "threshold": None}
    setting = ["textknn", "corpus", "set", "--target-precision", f"{target:g}"]
    return {
        "target": 100 * target,
        "threshold": thresholds.for_target(db, version, target),
        "command": None if target == own else command_line(setting, [visit.summary.name]),
    }


@router.get("/{corpus}/report")
def report(visit: Reader, version: QueryId) -> HTMLResponse:
    with connect() as db:
        run = find_run(db, visit, version)
    return HTMLResponse(
        report_html(run.metrics, run.top_features, title=run.title, details=run.details),
        headers={"Content-Disposition": f'attachment; filename="textknn-model-{version}.html"'},
    )


@router.post("/{corpus}/rollback")
def make_live(visit: Editor, to: FormId) -> Response:
    """The form names its target, so the second of two clicks finds its work done."""
    with connect() as db:
        lock(db, visit.corpus, "gate")
        if champions.champion_id(db, visit.corpus) != to:
            champions.roll_back(db, visit.corpus, visit.user.get_name(), to)
    notice = _(
        "Model %(version)s is live, with its dictionary. "
        "To undo this, make another live under Stored versions.",
        version=to,
    )
    return visit.done(notice, "model")


@router.post("/{corpus}/resume")
def resume(visit: Editor) -> Response:
    with connect() as db:
        champions.resume(db, visit.corpus, visit.user.get_name())
    return visit.done(_("Promotion resumes at the next retraining."), "model")


def find_run(db: Database, visit: Visit, version: int) -> EvaluatedRun:
    """A version of the visited corpus. One of another corpus is as unknown as none."""
    run = evaluated_run(db, version)
    if run is None or run.corpus != visit.corpus.name:
        raise HTTPException(404, _("This corpus has no model %(version)s.", version=version))
    return run
