"""Answers for texts that are in memory already, as `classify` would give them for a file."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from textknn.knn.model import Model
from textknn.readers.records import read_texts
from textknn.settings.training import AnswerSettings
from textknn.threads import CORES, in_threads

# A part of a list of texts is about this size at most.
PART_TEXTS, PART_BYTES = 2000, 1_500_000
# A part with fewer texts is not worth a core of its own.
LEAST_PART_TEXTS = 100
WARM_UP_TERMS = 20

Columns = Sequence[pa.Array | pa.ChunkedArray]
Result = TypeVar("Result")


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


def warm_up(model: Model) -> None:
    """A first answer loads the kernels and builds the tries. Known terms take it all the way."""
    if model.encoder:
        model.encoder.load()
    count = min(WARM_UP_TERMS, model.vocabulary.size)
    text = "，".join(model.vocabulary.terms.text(term) for term in range(count))
    answer_texts([pa.array([text])], model, model.drop_lines, AnswerSettings(explain=True))


def parts_of(texts: pa.Array) -> list[pa.Array]:
    """The texts in order, cut into parts with equally many, so that every core can have some."""
    count = max(
        math.ceil(len(texts) / PART_TEXTS),
        math.ceil(texts.nbytes / PART_BYTES),
        min(CORES, len(texts) // LEAST_PART_TEXTS),
    )
    size = math.ceil(len(texts) / count) if len(texts) else 1
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def in_cleaned_parts(
    function: Callable[[pa.Array], Result], texts: pa.Array, drop_lines: Sequence[str]
) -> Iterator[Result]:
    """The function's result for each part of the cleaned texts, in order, on all cores."""
    parts = parts_of(texts)
    run = in_threads if len(parts) > 1 else map
    return run(lambda part: function(cleaned_texts([part], drop_lines).texts), parts)
