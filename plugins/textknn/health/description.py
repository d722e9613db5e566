"""Gathering all that is wrong with a corpus, from its file, Postgres and Airflow."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from textknn.errors import InputError
from textknn.health.held_files import HeldFile, held_files
from textknn.health.runs import NO_REASON, as_airflow_has_it, standing_failure
from textknn.health.staleness import staleness
from textknn.installation.run_states import DagRun, RunKey, RunStates
from textknn.languages import N_, _, sentence
from textknn.languages.sentences import titled
from textknn.settings.corpus import CorpusSettings, corpus_file, corpus_names, load_corpus
from textknn.settings.dags import DAG_KINDS
from textknn.settings.site import dag_id
from textknn.store import champions, corpora, outcomes, overview
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window
from textknn.store.overview import CorpusSummary, RunLine

ProblemKind = Literal[
    "removed",
    "broken",
    "no_data",
    "ingest_failed",
    "retrain_failed",
    "classify_failed",
    "stale",
    "imprecise",
]
TITLES: dict[ProblemKind, str] = {
    "removed": N_("Removed"),
    "broken": N_("Broken file"),
    "no_data": N_("No data yet"),
    "ingest_failed": N_("Ingest failed"),
    "retrain_failed": N_("Retraining failed"),
    "classify_failed": N_("Classification failed"),
    "stale": N_("Stale model"),
    "imprecise": N_("Target precision"),
}
LAST_RUN = Window(1)

# One of the two functions of `installation.run_states`.
AskAirflow = Callable[[Iterable[RunKey], Iterable[str]], RunStates]


@dataclass(frozen=True)
class Problem:
    kind: ProblemKind
    message: str

    @property
    def title(self) -> str:
        return _(TITLES[self.kind])


@dataclass(frozen=True)
class Health:
    summary: CorpusSummary
    problems: list[Problem]
    held_files: list[HeldFile]
    last_run: RunLine | None
    # The runs that were asked for, the latest first.
    runs: list[RunLine]
    # Why Airflow could not be asked. The rest is then as far as Postgres knows.
    airflow_problem: str | None

    @property
    def unscheduled(self) -> str | None:
        """Why the corpus's file cannot be read, if it cannot."""
        reasons = (each.message for each in self.problems if each.kind in ("removed", "broken"))
        return next(reasons, None)


def describe(
    db: Database, summaries: Sequence[CorpusSummary], ask: AskAirflow, runs: Mapping[str, Window]
) -> list[Health]:
    """The health of some corpora. `runs` says, by corpus, which of its runs to list."""
    keys = {
        (dag_id(summary.name, "retrain"), run.key)
        for summary in summaries
        for window in (LAST_RUN, runs.get(summary.name, LAST_RUN))
        for run in overview.last_runs(db, summary.name, window)
    }
    states = ask(keys, [dag_id(summary.name, kind) for summary in summaries for kind in DAG_KINDS])

    def listed(name: str, window: Window) -> list[RunLine]:
        """Runs are read again, as one may have begun or ended while Airflow was asked."""
        dag = dag_id(name, "retrain")
        return [
            as_airflow_has_it(run, states.state(dag, run.key)) if (dag, run.key) in keys else run
            for run in overview.last_runs(db, name, window)
        ]

    described = []
    for summary in summaries:
        corpus = corpora.lookup(db, summary.name)
        last_run = next(iter(listed(summary.name, LAST_RUN)), None)
        health = Health(
            summary,
            problems=_problems(db, summary, corpus, last_run, states),
            held_files=held_files(db, corpus) if corpus else [],
            last_run=last_run,
            runs=listed(summary.name, runs[summary.name]) if summary.name in runs else [],
            airflow_problem=states.problem,
        )
        described.append(health)
    return described


def _problems(
    db: Database,
    summary: CorpusSummary,
    corpus: Corpus | None,
    last_run: RunLine | None,
    states: RunStates,
) -> list[Problem]:
    """All that is wrong with a corpus. `corpus` is None until something is stored for it."""
    name = summary.name
    if name not in corpus_names():
        message = sentence(
            "its file %(file)s is gone, so nothing is scheduled. Its data is kept",
            file=corpus_file(name),
        )
        return [Problem("removed", message)]
    failures = list(_failures(db, name, corpus, last_run, states))
    try:
        settings = load_corpus(name)
    except InputError as error:
        # Each of its DAGs fails with the same message.
        others = [failure for failure in failures if str(error) not in failure.message]
        return [Problem("broken", str(error)), *others]
    if corpus is None or not summary.has_records:
        message = sentence("no record has gone in from %(source)s", source=settings.source)
        return [Problem("no_data", message), *failures]
    return [*failures, *_stale(db, corpus, settings), *_imprecise(db, summary, settings)]


def _failures(
    db: Database, name: str, corpus: Corpus | None, last_run: RunLine | None, states: RunStates
) -> Iterator[Problem]:
    """The failure of each of a corpus's DAGs that no later run has made good."""

    def unresolved(kind: outcomes.Kind) -> str | None:
        recorded = outcomes.last(db, corpus, kind) if corpus else outcomes.Outcome()
        reason = standing_failure(recorded, states.latest.get(dag_id(name, kind)))
        # A reason starts with its task's name, which the problem's title gives already.
        return reason and reason.removeprefix(f"{kind} failed: ")

    if reason := unresolved("ingest"):
        yield Problem("ingest_failed", reason)
    if reason := _retraining_failure(last_run, states.latest.get(dag_id(name, "retrain"))):
        yield Problem("retrain_failed", reason)
    if reason := unresolved("classify"):
        yield Problem("classify_failed", reason)


def _retraining_failure(last_run: RunLine | None, latest: DagRun | None) -> str | None:
    """Why the last retraining failed, if it did. One may fail before it has opened a run."""
    if latest and latest.state == "failed" and latest.ended:
        is_recorded = last_run and (
            last_run.key == latest.run_id or last_run.started_at > latest.ended
        )
        if not is_recorded:
            return titled(latest.run_id, NO_REASON)
    if last_run and last_run.status == "failed":
        return sentence("run %(run)s: %(reason)s", run=last_run.id, reason=last_run.reason)
    return None


def _stale(db: Database, corpus: Corpus, settings: CorpusSettings) -> Iterator[Problem]:
    """The problem of a stale champion, if it is one."""
    waiting_since = overview.labels_waiting_since(db, corpus)
    if waiting_since and (wait := staleness(waiting_since, settings, datetime.now(UTC))):
        yield Problem("stale", wait)


def _imprecise(db: Database, summary: CorpusSummary, settings: CorpusSettings) -> Iterator[Problem]:
    """The problem of a champion that has not been shown to reach the target precision."""
    threshold = champions.threshold(db, summary.champion, settings) if summary.champion else None
    if threshold and threshold.outcome != "reached":
        yield Problem("imprecise", str(threshold))
