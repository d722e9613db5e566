"""`textknn check`: comparing the lake with Postgres."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from textknn.cli.corpora import user
from textknn.errors import InputError
from textknn.settings.corpus import corpus_names

if TYPE_CHECKING:
    from textknn.checking.damage import Findings
    from textknn.checking.repair import Repairs

# The JSON has them all.
RECORDS_NAMED = 20


@click.command()
@click.option("--corpus", "name", metavar="NAME", help="Only this corpus.")
@click.option("--repair", is_flag=True, help="Restore lost texts, and retire damaged versions.")
@click.option(
    "--take-over",
    is_flag=True,
    help="With --repair, make this database the lake's owner, as after restoring a backup.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def check(name: str | None, repair: bool, take_over: bool, as_json: bool) -> None:
    """Compare the lake with Postgres, and name what is missing or damaged."""
    from textknn.checking import damage

    if take_over and not repair:
        raise InputError("--take-over goes with --repair.")
    names = _names(name)
    results = []
    for corpus in names:
        findings, repairs = damage.check(corpus), None
        if not as_json:
            _show_findings(findings)
        if repair and _is_repairable(findings, take_over):
            from textknn.checking.repair import repair as repair_corpus

            repairs = repair_corpus(corpus, user(), take_over)
        if not as_json:
            _show_outcome(findings, repairs)
        sound = not (damage.check(corpus) if repairs else findings).problems
        results.append({**asdict(findings), "repairs": repairs and asdict(repairs), "ok": sound})
    if as_json:
        click.echo(json.dumps(results, ensure_ascii=False, indent=2))
    elif not names:
        click.echo("This database has nothing stored to check.")
    if not all(result["ok"] for result in results):
        sys.exit(1)


def _names(name: str | None) -> list[str]:
    """The stored corpora to check. One that is only configured has nothing in the lake."""
    from textknn.store import corpora
    from textknn.store.database import connect

    with connect() as db:
        stored = [corpus.name for corpus in corpora.stored(db)]
    if name and name not in stored and name not in corpus_names():
        raise InputError(f"There is no corpus {name!r}.")
    return [each for each in stored if name in (None, each)]


def _is_disputed(findings: "Findings") -> bool:
    """Whether another database has a better claim to the corpus's folder."""
    return any(problem.kind == "owner" for problem in findings.problems)


def _is_repairable(findings: "Findings", take_over: bool) -> bool:
    if _is_disputed(findings):
        return take_over
    return bool(findings.problems or findings.lost_texts)


def _show_findings(findings: "Findings") -> None:
    state = f"problems: {len(findings.problems):,}" if findings.problems else "all sound"
    click.echo(
        f"{findings.corpus}: texts: {findings.texts:,}, versions: {findings.versions:,}, {state}"
    )
    for problem in findings.problems:
        subject = f"version {problem.version}" if problem.version else problem.kind
        click.echo(f"  {subject}: {problem.location} {problem.problem}")


def _show_outcome(findings: "Findings", repairs: "Repairs | None") -> None:
    """What the repair did, or else what to do next."""
    from textknn.store.ownership import REMEDY

    if repairs:
        lines = _repair_lines(repairs)
    elif _is_disputed(findings):
        lines = [REMEDY]
    elif findings.problems:
        lines = ["Restore these from a backup, or run `textknn check --repair`."]
    elif findings.lost_texts:
        lines = [f"Texts that an earlier repair could not restore: {findings.lost_texts:,}."]
    else:
        lines = []
    for line in lines:
        click.echo(f"  {line}")


def _repair_lines(repairs: "Repairs") -> list[str]:
    lines = [f"Repaired. Texts restored: {repairs.restored_texts:,}."]
    if repairs.adopted_texts:
        lines.append(f"Texts kept that only the lake knew: {repairs.adopted_texts:,}.")
    if repairs.lost_texts:
        lines.append(
            f"Texts that could not be restored: {repairs.lost_texts:,}. "
            "The corpus works without them."
        )
    if records := repairs.lost_records:
        more = len(records) - RECORDS_NAMED
        rest = f" and {more:,} more, which the view `lost_texts` has" if more > 0 else ""
        lines.append(f"Their records: {', '.join(records[:RECORDS_NAMED])}{rest}.")
    if repairs.retired_versions:
        lines.append(f"Versions retired: {', '.join(map(str, repairs.retired_versions))}.")
    if repairs.deleted_vector_files:
        lines.append(
            f"Files of vectors deleted: {repairs.deleted_vector_files:,}. "
            "Their texts will be encoded again."
        )
    if repairs.champion != repairs.champion_before:
        lines.append(
            f"The champion is now version {repairs.champion}."
            if repairs.champion
            else "There is no champion until the next retraining."
        )
    return lines
