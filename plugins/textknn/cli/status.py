"""`textknn status`: how each corpus is doing."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from textknn.errors import InputError

if TYPE_CHECKING:
    from textknn.health.answering import Answering
    from textknn.health.description import Health
    from textknn.store.database import Database
    from textknn.store.overview import Holdings
    from textknn.store.waiting import Wanted

LAST_RUNS = 5
RUN_FIELDS = ("id", "key", "day", "status", "outcome", "reason", "accuracy", "applied")


@click.command()
@click.option("--corpus", "name", metavar="NAME", help="Show only this corpus.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(name: str | None, as_json: bool) -> None:
    """Show corpora, what is wrong with them, their champions and their last runs."""
    from textknn.health.answering import answering
    from textknn.health.description import describe
    from textknn.installation.run_states import ask_private_airflow
    from textknn.store import overview
    from textknn.store.database import Window, connect

    with connect() as db:
        summaries = [each for each in overview.summaries(db) if name in (None, each.name)]
        if name and not summaries:
            raise InputError(f"There is no corpus {name!r}.")
        runs = {summary.name: Window(LAST_RUNS) for summary in summaries}
        corpora = [
            (
                health,
                overview.holdings(db, health.summary.name),
                answering(db, health),
                _labels_wanted(db, health),
            )
            for health in describe(db, summaries, ask_private_airflow, runs)
        ]
    if as_json:
        states = [_as_json(*corpus) for corpus in corpora]
        click.echo(json.dumps(states, ensure_ascii=False, default=str, indent=2))
    elif not corpora:
        click.echo("There are no corpora yet. Add one with `textknn corpus add`.")
    else:
        paragraphs = ["\n".join(_lines(*corpus)) for corpus in corpora]
        if problem := corpora[0][0].airflow_problem:
            paragraphs.append(f"Airflow could not be asked about the runs: {problem}")
        click.echo("\n\n".join(paragraphs))


def _labels_wanted(db: "Database", health: "Health") -> "Wanted | None":
    """The labels that a corpus has and needs. None if it has a champion, or cannot be trained."""
    from textknn.settings.corpus import load_corpus
    from textknn.store.corpora import find
    from textknn.store.waiting import labels_wanted

    summary = health.summary
    if summary.champion or not summary.has_records or health.unscheduled:
        return None
    return labels_wanted(db, find(db, summary.name), load_corpus(summary.name).min_documents)


def _as_json(
    health: "Health", holdings: "Holdings", answers: "Answering", wanted: "Wanted | None"
) -> dict[str, Any]:
    """One corpus. `problem` is why it is not scheduled, and `held` the hold after a rollback."""
    summary = health.summary
    live = answers.live
    return {
        "name": summary.name,
        "problem": health.unscheduled,
        "problems": [asdict(problem) for problem in health.problems],
        "held_files": [asdict(file) for file in health.held_files],
        "airflow_problem": health.airflow_problem,
        **asdict(holdings),
        "held": summary.held,
        "champion": summary.champion,
        "labels_needed": wanted.more if wanted else 0,
        "day": summary.day,
        "rollback_target": summary.previous,
        "accuracy": summary.accuracy,
        "macro_f1": summary.macro_f1,
        "threshold": asdict(answers.threshold) if answers.threshold else None,
        "live_accuracy": asdict(live) | {"accuracy": live.accuracy} if live else None,
        "accuracy_fall": str(answers.fall) if answers.fall else None,
        "runs": [{field: getattr(run, field) for field in RUN_FIELDS} for run in health.runs],
    }


def _lines(
    health: "Health", holdings: "Holdings", answers: "Answering", wanted: "Wanted | None"
) -> Iterator[str]:
    """One corpus, in words."""
    from textknn.cli.summary import held_file_lines

    summary = health.summary
    heading = f"{summary.name}: {holdings.records:,} records"
    if holdings.last_arrival:
        heading += f", last file came {holdings.last_arrival.astimezone():%Y-%m-%d %H:%M %Z}"
    yield heading
    for problem in health.problems:
        yield f"  {problem.title}: {_first_line(problem.message)}"
    for held in health.held_files:
        yield from held_file_lines(summary.name, held.file, held.reason)
    if summary.champion:
        yield (
            f"  Champion: version {summary.champion} of {summary.day}, "
            f"accuracy {summary.accuracy:.2%}, macro-F1 {summary.macro_f1:.2%}"
        )
    else:
        yield "  No champion yet"
    if wanted:
        yield from _waiting_lines(summary.name, wanted)
    yield from _answering_lines(answers)
    if summary.held:
        yield "  Held after a rollback, until `textknn rollback --resume`"
    for run in health.runs:
        accuracy = "" if run.accuracy is None else f"{run.accuracy:.2%}"
        reason = _first_line(run.reason or "")
        yield f"  run {run.id:<5} {run.day}  {run.result:<9} {accuracy:>7}  {reason}".rstrip()


def _waiting_lines(corpus: str, wanted: "Wanted") -> Iterator[str]:
    """What the first model still needs."""
    from textknn.cli.summary import how_to_label

    if not wanted.more:
        yield f"  {wanted.labelled:,} texts are labelled, which is enough for a retraining"
        return
    labels = "label" if wanted.more == 1 else "labels"
    line = f"  Waiting for {wanted.more:,} more {labels}: {wanted.labelled:,} so far"
    yield f"{line}, and all of one class" if wanted.classes == 1 else line
    yield from how_to_label(corpus)


def _answering_lines(answers: "Answering") -> Iterator[str]:
    """The threshold and live accuracy. A target that is not reached is among the problems."""
    if answers.threshold and answers.threshold.outcome == "reached":
        yield f"  Target precision: {answers.threshold}"
    if live := answers.live:
        parts = [str(live)]
        if unanswered := live.records - live.answered:
            parts.append(f"{unanswered:,} more had no answer")
        if live.corrections:
            parts.append(f"{live.corrections:,} labelled by a correction")
        yield f"  Live accuracy: {'; '.join(parts)}"
    if answers.fall:
        yield f"  Live accuracy has fallen: {answers.fall}"


def _first_line(message: str) -> str:
    """Java puts its whole stack in a message. `--json` has all of it."""
    return message.partition("\n")[0]
