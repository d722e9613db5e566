"""How a run ended, in words."""

from typing import Any

LISTED_CLASSES = 30


def describe(summary: dict[str, Any]) -> str:
    lines = ["Corpus {corpus}, run {run_id} for {day}: {status}".format(**summary)]
    if summary["status"] != "finished":
        lines[0] += f", {summary['reason']}" if summary["reason"] else ""
        if summary["status"] == "skipped" and summary["champion"]:
            lines.append(
                "The champion is still version {champion}: accuracy {accuracy:.2%}, "
                "macro-F1 {macro_f1:.2%}".format(**summary)
            )
        return "\n".join(lines)
    if summary["ingest"]:
        lines.append(
            "  Last ingest  {read:,} read: {kept:,} kept, {duplicate:,} duplicate, "
            "{conflicting:,} conflicting, {unlabelled:,} unlabelled, "
            "{set_aside:,} set aside".format(**summary["ingest"])
        )
        if replaced := summary["ingest"]["replaced"]:
            lines[-1] += f"; {replaced:,} replaced an older record with the same id"
    lines += [
        line.format(**summary)
        for line in (
            "  Documents    {documents:,} labelled: {training:,} to train, {held_out:,} held out",
            "  Dictionary   {dictionary_words:,} words: {words_added:,} added, "
            "{words_removed:,} removed, {changed_share:.2%} of tokens affected",
            "  Model        {method}, {features:,} features",
            "  Held out     accuracy {accuracy:.2%}, macro precision {macro_precision:.2%}, "
            "recall {macro_recall:.2%}, F1 {macro_f1:.2%}",
            "  Gate         "
            + ("promoted" if summary["promoted"] else "not promoted")
            + ": {reason}",
        )
    ]
    # The label comes last, because Chinese characters are two columns wide.
    lines += ["", "  held out  precision   recall       F1  class"]
    lines += [
        "  {support:8,}  {precision:9.2%}  {recall:7.2%}  {f1:7.2%}  {label}".format(**scores)
        for scores in summary["classes"][:LISTED_CLASSES]
    ]
    if (more := len(summary["classes"]) - LISTED_CLASSES) > 0:
        lines.append(f"  and {more:,} smaller classes")
    return "\n".join(lines)
