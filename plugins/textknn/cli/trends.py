"""`trends`, which needs no server."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textknn.cli.options import engine_option, settings_options
from textknn.cli.text import check_distinct
from textknn.settings.reading import ReadSettings
from textknn.settings.trends import TrendSettings

if TYPE_CHECKING:
    import pyarrow as pa

    from textknn.pipeline.trends import Trends

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
# How one item of each column of lists is written in a sheet's cell.
CELL_ITEMS = {
    "related": "{0}",
    "by_day": "{0[date]}: {0[texts]}",
    "classes": "{0[label]}: {0[texts]}",
    "examples": "{0[id]}: {0[text]}",
}


@click.command()
@click.argument("source")
@click.option(
    "--out",
    metavar="FILE",
    help="Also write each word's counts, classes and examples, as .csv, .xlsx, .jsonl or .parquet.",
)
@engine_option
@settings_options(TrendSettings, ReadSettings)
def trends(source: str, out: str | None, **settings: Any) -> None:
    """List the words and names of SOURCE that rose most in a period, against the time before."""
    from textknn.api import trends as api
    from textknn.writers import check_output, write_table

    check_distinct([source], [out])
    if out:
        check_output(out)
    found = api.trends(source, **settings)
    click.echo("\n".join(_lines(found)))
    if out:
        is_sheet = Path(out).suffix.lower() in SHEET_SUFFIXES
        rows = write_table(out, [_for_a_sheet(found.words) if is_sheet else found.words])
        click.echo(f"Wrote {rows:,} {'word' if rows == 1 else 'words'} to {out}")


def _lines(found: "Trends") -> Iterator[str]:
    """What was compared, and a line for each story."""
    period = found.period
    yield (
        f"{found.texts:,} texts from {period.since} to {period.until}, "
        f"against {found.texts_before:,} since {period.baseline}"
    )
    words = found.words.to_pylist()
    if not words:
        yield "No word rose by more than chance explains."
        return
    # The words come last, because Chinese characters are two columns wide.
    yield "    texts  expected  word"
    for row in words[: max(row["story"] for row in words)]:
        related = f"  (with {', '.join(row['related'])})" if row["related"] else ""
        yield f"  {row['texts']:7,}  {row['expected']:8,.1f}  {row['word']}{related}"


def _for_a_sheet(words: "pa.Table") -> "pa.Table":
    """With each list joined into one cell."""
    import pyarrow as pa

    for name, item in CELL_ITEMS.items():
        cells = [" | ".join(map(item.format, items)) for items in words[name].to_pylist()]
        words = words.set_column(words.column_names.index(name), name, pa.array(cells, pa.string()))
    return words
