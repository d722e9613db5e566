"""`textknn inspect`: the dry run."""

import json
from collections import Counter
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from textknn.cli.options import settings_options
from textknn.labels import classes_of, shown
from textknn.settings.reading import ReadSettings

if TYPE_CHECKING:
    from textknn.readers.reading import Reading

# How many lines a section shows.
SHOWN = 20
EXAMPLES = 3
EXAMPLE_CHARACTERS = 60


@click.command()
@click.argument("source")
@click.option("--set-aside", metavar="FILE", help="Write every item set aside to this table.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@settings_options(ReadSettings)
def inspect(source: str, set_aside: str | None, as_json: bool, **given: Any) -> None:
    """Show how SOURCE would be read, and store nothing."""
    import logging

    from textknn.api.sources import read
    from textknn.readers.duplicates import distinct

    # What these would report as progress is this command's result.
    for module in ("mapping", "labelling", "duplicates"):
        log = logging.getLogger(f"textknn.readers.{module}")
        click.get_current_context().call_on_close(partial(log.setLevel, log.level))
        log.setLevel(logging.WARNING)
    settings = ReadSettings.parse(given)
    if set_aside:
        _write_set_aside(read(source, settings, strict=True), set_aside)
    reading = read(source, settings, strict=True)
    classes: Counter[str] = Counter()
    examples: list[dict[str, Any]] = []
    for texts in distinct(reading):
        for label, count in Counter(texts["label"].drop_null().to_pylist()).items():
            classes.update(dict.fromkeys(classes_of(label), count))
        examples = examples or texts.select(["id", "label", "text"]).slice(0, EXAMPLES).to_pylist()
    if as_json:
        result = {
            "mappings": [{"file": file, "read_as": how} for how, file in reading.mappings.items()],
            **reading.account.counts(),
            "labels": asdict(reading.recipe.labels),
            "classes": dict(classes.most_common()),
            "items_set_aside": [item._asdict() for item in reading.account.items],
            "conflicts": [conflict.ids_by_label for conflict in reading.account.conflicts],
        }
        click.echo(json.dumps(result, ensure_ascii=False))
    else:
        _show(reading, classes, examples)


def _write_set_aside(reading: "Reading", path: str) -> None:
    """In a pass of its own, so that the list is there even for a source that is refused."""
    import pyarrow.compute as pc

    from textknn.writers import write_table

    names = {"file": "file", "row": "row", "id": "id", "problem": "reason"}
    batches = (
        records.filter(pc.is_valid(records["problem"])).select(list(names)).rename_columns(names)
        for records in reading.unchecked()
    )
    write_table(path, batches)


def _show(reading: "Reading", classes: Counter[str], examples: list[dict[str, Any]]) -> None:
    account = reading.account
    for how, file in reading.mappings.items():
        click.echo(f"{file}: {how}")
    click.echo(account.summary())
    if classes:
        click.echo(f"Labels: {reading.recipe.labels_in_words()}")
    sizes = [f"{count:>7,}  {label}" for label, count in classes.most_common()]
    _section(f"Classes: {len(classes):,}", sizes, len(classes))
    _section("Set aside", account.items, account.set_aside)
    _section("One text under several labels", account.conflicts, len(account.conflicts))
    starts = [
        f"{row['id']}  [{shown(row['label'] or 'no label')}]  {row['text'][:EXAMPLE_CHARACTERS]!r}"
        for row in examples
    ]
    _section("First texts", starts, len(starts))


def _section(title: str, lines: list[Any], total: int) -> None:
    if lines:
        click.echo(f"\n{title}")
        for line in lines[:SHOWN]:
            click.echo(f"  {line}")
        if total > SHOWN:
            click.echo(f"  and {total - SHOWN:,} more")
