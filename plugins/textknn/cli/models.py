"""`train`, `classify`, `evaluate` and `compare`, none of which needs a server."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from textknn.cli.options import engine_option, settings_options
from textknn.labels import SINGLE, classes_of
from textknn.languages import LANGUAGES
from textknn.settings.reading import ReadSettings
from textknn.settings.training import AnswerSettings, TrainSettings

if TYPE_CHECKING:
    from textknn.api.evaluation import Evaluation

source_argument = click.argument("source")
model_option = click.option("--model", required=True, metavar="DIR", help="The model's folder.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@source_argument
@model_option
@engine_option
@click.option("--dictionary", metavar="FILE", help="A user dictionary in jieba's format.")
@click.option("--discover", is_flag=True, help="Find new words first, and segment with them.")
@settings_options(TrainSettings, ReadSettings)
def train(source: str, model: str, **settings: Any) -> None:
    """Train a model on all of SOURCE."""
    from textknn.api import training

    trained = training.train(source, model=model, **settings).model
    click.echo(
        f"Trained {trained.method} on {len(trained.text_hashes):,} texts in "
        f"{len(trained.classes):,} classes, with {trained.vocabulary.size:,} features and "
        f"k = {trained.tuning.k}."
    )
    if trained.kind != SINGLE:
        click.echo(f"The corpus has {trained.kind}.")
    if (accuracy := trained.tuning.validation_accuracy) is not None:
        name = "exact-set accuracy" if trained.kind.several else "accuracy"
        click.echo(
            f"Validation {name} {accuracy:.1%} on {trained.tuning.validation_texts:,} texts."
        )
    click.echo(f"Saved to {model}")


@click.command()
@source_argument
@model_option
@click.option(
    "--out", required=True, metavar="FILE", help="A .jsonl, .csv, .xlsx or .parquet file."
)
@engine_option
@settings_options(AnswerSettings, ReadSettings)
def classify(source: str, model: str, out: str, **settings: Any) -> None:
    """Label each row of SOURCE, in order."""
    from textknn.api.classifier import load

    click.echo(f"Wrote {load(model).classify(source, out, **settings):,} rows to {out}")


@click.command()
@source_argument
@model_option
@click.option("--report", metavar="FILE.html", help="Also write a self-contained report.")
@click.option(
    "--report-language",
    type=click.Choice(list(LANGUAGES)),
    help="The report's language. Unset, the site setting of that name.",
)
@click.option(
    "--examples",
    type=click.IntRange(0),
    default=0,
    help="Show the text of this many wrong answers in the report.",
)
@click.option(
    "--target-precision",
    type=float,
    help="Find the least confidence at which this share of answers is right, such as 0.95.",
)
@json_option
@engine_option
@settings_options(AnswerSettings, ReadSettings, without=["explain"])
def evaluate(source: str, model: str, as_json: bool, **settings: Any) -> None:
    """Score a model on the labelled rows of SOURCE."""
    from textknn.api.classifier import load

    metrics = load(model).evaluate(source, **settings)
    if as_json:
        _print_json(_json_of(metrics))
        return
    _print_metrics(metrics)
    if settings["report"]:
        click.echo(f"Report: {settings['report']}")


def _json_of(metrics: "Evaluation") -> dict[str, Any]:
    """Without the fields that do not apply. A set in the confusion matrix is a list."""

    def spelled(label: str | None) -> list[str] | str | None:
        if metrics.micro_f1 is None:
            return label
        return classes_of(label) if label else []

    fields = dataclasses.asdict(metrics)
    fields["confusion"] = [[*map(spelled, pair), n] for pair, n in metrics.confusion.items()]
    for name in ("micro_f1", "levels", "threshold"):
        if fields[name] in (None, []):
            del fields[name]
    return fields


def _print_metrics(metrics: "Evaluation") -> None:
    _print_table(
        ["Class", "Texts", "Precision", "Recall", "F1"],
        (
            [row.label, f"{row.support:,}", *_percent(row.precision, row.recall, row.f1)]
            for row in metrics.classes
        ),
    )
    if metrics.levels:
        _print_table(
            ["Level", "Texts", "Answered", "Accuracy", "Micro-F1", "Macro-F1"],
            (
                [
                    str(row.level),
                    f"{row.documents:,}",
                    *_percent(row.answered, row.accuracy, row.micro_f1, row.macro_f1),
                ]
                for row in metrics.levels
            ),
        )
    overall = f"accuracy {metrics.accuracy:.2%}"
    if metrics.micro_f1 is not None:
        overall = f"exact-set {overall}, micro-F1 {metrics.micro_f1:.2%}"
    click.echo(
        f"{metrics.documents:,} texts: {overall}, "
        f"macro-F1 {metrics.macro_f1:.2%}, calibration error {metrics.calibration_error:.3f}"
    )
    if metrics.threshold:
        click.echo(f"Target precision: {metrics.threshold}.")


@click.command()
@source_argument
@json_option
@engine_option
@settings_options(TrainSettings, ReadSettings, without=["method"])
def compare(source: str, as_json: bool, **settings: Any) -> None:
    """Score every method, naive Bayes and a linear SVM on one split of SOURCE."""
    from textknn.api import comparison

    results = comparison.compare(source, **settings)
    names = {
        "accuracy": "Accuracy",
        "macro_precision": "Macro precision",
        "macro_recall": "Macro recall",
        "macro_f1": "Macro-F1",
    }
    if results[0].metrics.micro_f1 is not None:
        names |= {"accuracy": "Exact sets", "micro_f1": "Micro-F1"}
    scores = [{name: getattr(result.metrics, name) for name in names} for result in results]
    pairs = list(zip(results, scores, strict=True))
    if as_json:
        _print_json([{"method": r.method, **s, "seconds": r.seconds} for r, s in pairs])
        return
    _print_table(
        ["Method", *names.values(), "Seconds"],
        ([r.method, *_percent(*s.values()), f"{r.seconds:.1f}"] for r, s in pairs),
    )
    click.echo(f"Scored on {results[0].metrics.documents:,} held-out texts.")


def _percent(*shares: float) -> list[str]:
    return [f"{100 * share:.2f}" for share in shares]


def _print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def _print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(
        headers[0], *(Column(name, justify="right") for name in headers[1:]), box=box.SIMPLE
    )
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)
