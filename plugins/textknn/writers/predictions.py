"""The columns of a file of predictions."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.schemas import OWN_COLUMN


def output_rows(records: pa.Table, answers: pa.Table) -> pa.Table:
    """id, label, confidence, the other answers, then the input's own columns in their order."""
    problems = records["problem"]
    if problems.null_count < records.num_rows:
        aside = pc.is_valid(problems).to_numpy()
        answers = answers.take(pa.array(np.arange(records.num_rows), mask=aside))
    columns = {"id": records["id"], "label": answers["label"], "confidence": answers["confidence"]}
    has_reason = "reason" in answers.column_names
    columns["reason"] = pc.coalesce(problems, answers["reason"]) if has_reason else problems
    for name in answers.column_names:
        if name != "text_hash":
            columns.setdefault(name, answers[name])
    own = [
        name.removeprefix(OWN_COLUMN)
        for name in records.column_names
        if name.startswith(OWN_COLUMN)
    ]
    for name, shown in zip(own, own_column_names(own, columns), strict=True):
        columns[shown] = records[OWN_COLUMN + name]
    return pa.table(columns)


def own_column_names(own: Sequence[str], answer_columns: Collection[str]) -> list[str]:
    """What the input's own columns are called beside the answers: `input_` marks a clash."""
    # Spreadsheets and SQL take Label and label for one name.
    taken = {name.lower() for name in answer_columns}
    names: list[str] = []
    for name in own:
        shown = name
        while shown.lower() in taken or (shown != name and (shown in own or shown in names)):
            shown = f"input_{shown}"
        names.append(shown)
    return names
