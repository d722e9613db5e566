"""`textknn status`: how each corpus is doing."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from textknn.errors import InputError
from textknn.settings.corpus import corpus_names, load_corpus

if TYPE_CHECKING:
    from textknn.store.database import Database
    from textknn.store.overview import CorpusSummary

LAST_RUNS = 5
RUN_FIELDS = ("id", "day", "status", "outcome", "reason", "accuracy")


@click.command()
@click.option("--corpus", "name", metavar="NAME", help="Show only this corpus.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(name: str | None, as_json: bool) -> None:
    """Show corpora, their champions and their last runs."""
    from textknn.store import overview
    from textknn.store.database import connect

    with connect() as db:
        stored = {summary.name: summary for summary in overview.summaries(db)}
        names = sorted({*stored, *corpus_names()})
        if name and name not in names:
            raise InputError(f"There is no corpus {name!r}.")
        states = [_state(db, each, stored.get(each)) for each in ([name] if name else names)]
    if as_json:
        click.echo(json.dumps(states, ensure_ascii=False, default=str, indent=2))
    else:
        described = "\n\n".join("\n".join(_described(state)) for state in states)
        click.echo(described or "There are no corpora yet. Add one with `textknn corpus add`.")


def _state(db: "Database", name: str, summary: "CorpusSummary | None") -> dict[str, Any]:
    from textknn.store import corpora, overview
    from textknn.store.database import Window

    state = {"name": name, "problem": _configuration_problem(name)}
    if summary is None:
        return {**state, "records": 0, "champion": None, "runs": []}
    corpus = corpora.find(db, name)
    runs = overview.last_runs(db, corpus, Window(LAST_RUNS))
    return {
        **state,
        **vars(overview.holdings(db, corpus)),
        "held": summary.held,
        "champion": summary.champion,
        "day": summary.day,
        "rollback_target": summary.previous,
        "accuracy": summary.accuracy,
        "macro_f1": summary.macro_f1,
        "runs": [{field: getattr(run, field) for field in RUN_FIELDS} for run in runs],
    }


def _configuration_problem(name: str) -> str | None:
    try:
        load_corpus(name)
    except InputError as error:
        return str(error)
    return None


def _described(state: dict[str, Any]) -> Iterator[str]:
    arrival = state.get("last_arrival")
    yield "{name}: {records:,} records".format(**state) + (
        f", last arrival {arrival.astimezone():%Y-%m-%d %H:%M %Z}" if arrival else ""
    )
    if state["problem"]:
        yield f"  Not scheduled: {state['problem']}"
    if state["champion"]:
        yield (
            "  Champion: version {champion} of {day}, accuracy {accuracy:.2%}, "
            "macro-F1 {macro_f1:.2%}".format(**state)
        )
    else:
        yield "  No champion yet"
    if state.get("held"):
        yield "  Held after a rollback, until `textknn rollback --resume`"
    for run in state["runs"]:
        accuracy = f"{run['accuracy']:.2%}" if run["accuracy"] is not None else ""
        outcome, reason = run["outcome"] or run["status"], run["reason"] or ""
        yield f"  run {run['id']:<5} {run['day']}  {outcome:<9} {accuracy:>7}  {reason}"
