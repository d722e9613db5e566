"""Answers for texts that are in memory already, as `classify` would give them for a file."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from textknn.knn.model import Model
from textknn.readers.records import read_texts
from textknn.settings.training import AnswerSettings

Columns = Sequence[pa.Array | pa.ChunkedArray]


class Cleaned(NamedTuple):
    texts: pa.Array
    """A text that is set aside is empty here, so it gets no label."""
    problems: dict[int, str]
    """Why, by row."""


def cleaned_texts(columns: Columns, drop_lines: Sequence[str]) -> Cleaned:
    """A text for each row of the columns, which are joined as paragraphs."""
    texts, _, _, problems = read_texts(list(map(pa.chunked_array, columns)), drop_lines)
    if problems:
        texts = pc.if_else([row in problems for row in range(len(texts))], "", texts)
    return Cleaned(texts, problems)


def answer_texts(
    columns: Columns, model: Model, drop_lines: Sequence[str], settings: AnswerSettings
) -> pa.Table:
    """An answer for each row. A text that is set aside has its problem as the reason."""
    texts, problems = cleaned_texts(columns, drop_lines)
    answers = model.answer(texts, settings)
    if not problems:
        return answers
    reasons = [problems.get(row, own) for row, own in enumerate(answers["reason"].to_pylist())]
    place = answers.column_names.index("reason")
    return answers.set_column(place, "reason", pa.array(reasons, pa.string()))
