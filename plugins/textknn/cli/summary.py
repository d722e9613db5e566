"""How a run ended, in words."""

from collections.abc import Iterator
from typing import Any

from textknn.cli.files import CHANGES_IN_WORDS
from textknn.health.held_files import accept_command
from textknn.knn.target_precision import Threshold
from textknn.store.runs import describe_applied

LISTED_CLASSES = 30

Summary = dict[str, Any]


def describe(summary: Summary) -> str:
    """The text that `textknn run` prints for what `store.summary.of` gave."""
    heading = "Corpus {corpus}, run {run_id} for {day}: {status}".format(**summary)
    if summary["status"] == "finished":
        lines = [heading, *_ingest(summary), *_model(summary), *_look_alikes(summary)]
        return "\n".join([*lines, "", *_classes(summary)])
    lines = [f"{heading}, {summary['reason']}" if summary["reason"] else heading, *_ingest(summary)]
    if summary["status"] == "skipped" and summary["champion"]:
        lines.append(
            "The champion is still version {champion}: accuracy {accuracy:.2%}, "
            "macro-F1 {macro_f1:.2%}".format(**summary)
        )
        lines += _threshold(summary)
    if summary["labels_needed"]:
        lines += how_to_label(summary["corpus"])
    return "\n".join([*lines, *_look_alikes(summary)])


def how_to_label(corpus: str) -> Iterator[str]:
    """The two ways to give a corpus its first labels."""
    yield "  To label     use Review on the pages, or fill in a sheet:"
    yield f"               textknn review export --corpus {corpus} --out queue.xlsx"


def held_file_lines(corpus: str, file: str, reason: str) -> Iterator[str]:
    """A held file with its reason, and the command that accepts it."""
    yield f"  Held file    {file}: {reason}"
    yield f"               To accept it as it is: {accept_command(corpus, file)}"


def _ingest(summary: Summary) -> Iterator[str]:
    """What the last ingest read and did to the records, and the files that are held."""
    if account := summary["ingest"]:
        label_rows = f"{account['label_rows']:,} only a label, " if account["label_rows"] else ""
        yield (
            "  Last ingest  {read:,} read: {kept:,} kept, {duplicate:,} duplicate, "
            "{conflicting:,} conflicting, {unlabelled:,} unlabelled, "
            "{}{set_aside:,} set aside".format(label_rows, **account)
        )
        changes = [
            f"{account[name]:,} {words}"
            for name, words in CHANGES_IN_WORDS.items()
            if account.get(name)
        ]
        yield f"  Records      {', '.join(changes) or 'none changed'}"
        if waiting := account["waiting_labels"]:
            yield f"  Labels       {waiting:,} waiting for a record with the same id"
    for held in summary["held"]:
        yield from held_file_lines(summary["corpus"], held["file"], held["reason"])


def _model(summary: Summary) -> Iterator[str]:
    """What applied to the run, what it built, and what the gate made of that."""
    applied = describe_applied(not summary["promote"], summary["force"], summary["overrides"])
    yield f"  Applied      {applied}"
    for line in (
        "  Documents    {documents:,} labelled: {training:,} to train, {held_out:,} held out",
        "  Dictionary   {dictionary_words:,} words: {words_added:,} came, {words_removed:,} went",
        "               {removals:,} removals: {removals_came:,} came, {removals_went:,} went",
        "               {changed_share:.2%} of tokens affected",
        "  Model        {method}, {features:,} features",
        "  Held out     accuracy {accuracy:.2%}, macro precision {macro_precision:.2%}, "
        "recall {macro_recall:.2%}, F1 {macro_f1:.2%}",
    ):
        yield line.format(**summary)
    if summary["micro_f1"] is not None:
        yield "               micro-F1 {micro_f1:.2%}. Accuracy is of whole sets".format(**summary)
    for level in summary["levels"]:
        yield "  Level {level:<6} accuracy {accuracy:.2%}, macro-F1 {macro_f1:.2%}".format(**level)
    yield from _threshold(summary)
    decision = "promoted" if summary["promoted"] else "not promoted"
    yield f"  Gate         {decision}: {summary['reason']}"
    if not summary["champion"]:
        yield "               There is no champion, so nothing is classified. To use this model:"
        yield "               textknn rollback --corpus {corpus} --to {run_id} --resume".format(
            **summary
        )


def _threshold(summary: Summary) -> Iterator[str]:
    if threshold := summary["threshold"]:
        yield f"  Precision    {Threshold(**threshold)}"


def _look_alikes(summary: Summary) -> Iterator[str]:
    """Each class that seems to have been renamed, with the command that says so."""
    for pair in summary["look_alikes"]:
        yield (
            "  Classes      {stopped} stopped arriving around {since}, as {started} started, and "
            "their texts are alike".format(**pair)
        )
        yield f"               If they are one class: {pair['command']}"


def _classes(summary: Summary) -> Iterator[str]:
    """A table of the largest classes' scores."""
    # The label comes last, because Chinese characters are two columns wide.
    yield "  held out  precision   recall       F1  class"
    for scores in summary["classes"][:LISTED_CLASSES]:
        yield "  {support:8,}  {precision:9.2%}  {recall:7.2%}  {f1:7.2%}  {label}".format(**scores)
    if (more := len(summary["classes"]) - LISTED_CLASSES) > 0:
        yield f"  and {more:,} smaller classes"
