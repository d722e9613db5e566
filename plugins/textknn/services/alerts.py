"""Telling the site's `on_failure`, and the store, what went wrong."""

import copy
import logging
import pkgutil
from typing import TYPE_CHECKING, Any

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.settings.corpus import load_corpus
from textknn.settings.dags import corpus_and_kind
from textknn.settings.site import SiteSettings

if TYPE_CHECKING:
    from textknn.health.live_accuracy import Fall

log = logging.getLogger(__name__)


class FilesHeld(InputError):
    """What `on_failure` gets as the cause when an ingest held files. It is never raised."""

    def __init__(self, corpus: str, files: list[dict[str, Any]]) -> None:
        reasons = "; ".join(f"{held['file']}: {held['reason']}" for held in files)
        super().__init__(f"Held back from {corpus}: {reasons}")
        self.corpus, self.files = corpus, files


class AccuracyFell(InputError):
    """What `on_failure` gets as the cause when live accuracy has fallen. It is never raised."""

    def __init__(self, corpus: str, fall: "Fall") -> None:
        super().__init__(f"The live accuracy of {corpus} has fallen: {fall}")
        self.corpus, self.fall = corpus, fall


def notify(context: Any) -> None:
    """Call `on_failure`. It is looked up only now, so a mistake in it cannot stop the parsing."""
    if path := SiteSettings.load().on_failure:
        # A notifier replaces its templates by their text, which would then be every later alert's.
        copy.copy(pkgutil.resolve_name(path))(context)


def notify_of_held_files(corpus: str, context: Any) -> None:
    """Send one alert for the held files that have had none. If that fails, the next ingest will."""
    from textknn.stages import ingest

    if not SiteSettings.load().on_failure:
        return
    # Two ingests may end together. The one that gets in here first sends the alert.
    with ingest.unalerted(corpus) as files:
        if not files:
            return
        cause = FilesHeld(corpus, files)
        if _told(context, cause, "the held files"):
            ingest.mark_alerted(corpus, [held["file"] for held in cause.files])


def notify_of_accuracy_fall(corpus: str, context: Any) -> None:
    """Send one alert for a fall in live accuracy. If that fails, the next ingest will."""
    if not (SiteSettings.load().on_failure and load_corpus(corpus).alert_on_accuracy_fall):
        return
    from textknn.health.live_accuracy import DAYS_NEEDED, fall
    from textknn.store import corpora, live_accuracy
    from textknn.store.database import connect

    with connect() as db:
        stored = corpora.find(db, corpus)
        live_accuracy.lock_alert(db, stored)
        days = live_accuracy.last_days(db, stored, DAYS_NEEDED)
        # The days of an earlier alert are left out, so only a further fall raises another.
        found = fall(days, after=live_accuracy.alerted_until(db, stored))
        if found and _told(context, AccuracyFell(corpus, found), "the fall in accuracy"):
            live_accuracy.mark_alerted(db, stored, found.recent.last_day)


def _told(context: Any, cause: InputError, subject: str) -> bool:
    """Whether `on_failure` took an alert that is no task's failure. Its own error is logged."""
    try:
        notify({**context, "exception": cause, "reason": str(cause)})
    except Exception as error:
        log.exception("on_failure could not be told of %s: %s", subject, error)
        return False
    return True


def record_task_failure(context: Any) -> None:
    """Let `textknn status` and the pages show a run as failed, and why."""
    task = context["ti"]
    cause = context.get("exception") or sentence("it was killed")
    reason = sentence("%(task)s failed: %(reason)s", task=task.task_id, reason=cause)
    _record(task.dag_id, task.run_id, reason)


def record_run_failure(context: Any) -> None:
    """The same, for a run whose task could not say so itself, as when the disk was full."""
    reason = sentence("the run failed: %(reason)s", reason=context["reason"])
    _record(context["dag"].dag_id, context["run_id"], reason)


def _record(dag_id: str, run_id: str, reason: str) -> None:
    from textknn.stages import failure

    # Nothing is stored for a corpus that has been removed.
    if found := corpus_and_kind(dag_id):
        corpus, kind = found
        failure.record(corpus, kind, run_id, reason)
