"""`discover` and `segment`, neither of which needs a server."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from textknn.cli.options import engine_option, settings_options
from textknn.errors import InputError
from textknn.settings.discovery import DiscoverySettings
from textknn.settings.reading import ReadSettings

if TYPE_CHECKING:
    from textknn.pipeline.discovery import Discovery


@click.command()
@click.argument("source")
@click.option(
    "--out",
    type=click.Path(dir_okay=False),
    help="The dictionary to write. Unset, it is printed.",
)
@click.option(
    "--details",
    metavar="FILE",
    help="Also write each entry's statistics and contexts, as .csv, .xlsx, .jsonl or .parquet.",
)
@click.option("--why", multiple=True, metavar="WORD", help="Say what became of this word, and why.")
@click.option("--base-dictionary", metavar="FILE", help="The known words, in place of jieba's own.")
@engine_option
@settings_options(DiscoverySettings, ReadSettings)
def discover(source: str, out: str | None, details: str | None, **settings: Any) -> None:
    """Write the new words of SOURCE as a jieba user dictionary, best first.

    Removals follow with the frequency 0: strings that jieba would join, and should not.
    """
    from textknn.api import words
    from textknn.atomic import atomic_file
    from textknn.text.dictionary import format_dictionary

    check_distinct([source, settings["base_dictionary"]], [out, details])
    if details:
        from textknn.writers import check_output

        check_output(details)
    else:
        settings["word_contexts"] = 0
    found = words.discover(source, **settings)
    dictionary = format_dictionary(found.dictionary).encode()
    if details:
        _write_details(details, found)
    if out:
        with atomic_file(out) as file:
            file.write(dictionary)
        words_found, removals = found.words.num_rows, found.removals.num_rows
        click.echo(f"Wrote {words_found:,} words and {removals:,} removals to {out}")
    elif not settings["why"]:
        click.echo(dictionary, nl=False)
    for word in settings["why"]:
        click.echo(found.why(word))


def check_distinct(inputs: list[str | None], outputs: list[str | None]) -> None:
    """Refuse an output that is also an input, or another output."""
    taken = {Path(path).resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if Path(path).resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten.")
        taken.add(Path(path).resolve())


def _write_details(path: str, found: "Discovery") -> None:
    """Write the new words and then the removals, with each one's contexts joined into one cell."""
    import pyarrow as pa

    from textknn.writers import write_table

    # Only a removal has a rule, which becomes the last column.
    table = pa.concat_tables([found.words, found.removals], promote_options="default")
    examples = table["contexts"].to_pylist()
    joined = [" | ".join(context["text"] for context in contexts) for contexts in examples]
    place = table.column_names.index("contexts")
    write_table(path, [table.set_column(place, "contexts", pa.array(joined, pa.string()))])


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--dictionary", metavar="FILE", help="A user dictionary in jieba's format.")
@click.option("--encoding", help="FILE's encoding. Unset, it is detected.")
def segment(file: BinaryIO, dictionary: str | None, encoding: str | None) -> None:
    """Print each line of FILE with spaces between its words. Give - for standard input."""
    from textknn.text.dictionary import words_of
    from textknn.text.segmenter import Segmenter
    from textknn.text.spacing import spaced_lines

    for lines in spaced_lines(file, Segmenter(words_of(dictionary)), encoding):
        click.echo(lines.encode(), nl=False)
