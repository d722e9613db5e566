"""Running the model for many requests at once, away from the event loop.

A call to the model costs about as much for one short text as for twenty. So small requests that
arrive while the model is busy are answered together, by its next call. A large request is cut into
parts for other threads, so that it uses every core and no small request waits behind it.
"""

import asyncio
import math
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import orjson
import pyarrow as pa

from textknn.api.classifier import Prediction
from textknn.api.texts import answer_texts
from textknn.serving.sources import Served
from textknn.settings.training import AnswerSettings
from textknn.threads import CORES

# A request is small if it is within both of these.
SMALL_TEXTS, SMALL_CHARACTERS = 16, 10_000
# A part of a large request is about this size at most.
PART_TEXTS, PART_CHARACTERS = 1000, 500_000
# A part with fewer texts is not worth a core of its own.
LEAST_PART_TEXTS = 100

Texts = Sequence[str | None]


class Waiting(NamedTuple):
    """A small request, and where its answers go."""

    texts: Texts
    answers: asyncio.Future[list[bytes]]


class Answerer:
    """Its methods are called on the event loop."""

    def __init__(self) -> None:
        self._small_thread = ThreadPoolExecutor(1, "small requests")
        self._large_threads = ThreadPoolExecutor(CORES, "large requests")
        self._waiting: dict[tuple[Served, AnswerSettings], list[Waiting]] = defaultdict(list)
        self._task: asyncio.Task[None] | None = None

    async def answer(self, texts: Texts, served: Served, settings: AnswerSettings) -> list[bytes]:
        """Each text's Prediction, as JSON."""
        characters = sum(len(text) for text in texts if text)
        if len(texts) <= SMALL_TEXTS and characters <= SMALL_CHARACTERS:
            return await self._answer_small(texts, served, settings)
        loop = asyncio.get_running_loop()
        running = [
            loop.run_in_executor(self._large_threads, _predictions, part, served, settings)
            for part in _parts(texts, characters)
        ]
        return [answer for part in await asyncio.gather(*running) for answer in part]

    def _answer_small(
        self, texts: Texts, served: Served, settings: AnswerSettings
    ) -> asyncio.Future[list[bytes]]:
        """Join the requests that wait for the same model and settings."""
        answers = asyncio.get_running_loop().create_future()
        self._waiting[served, settings].append(Waiting(texts, answers))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._answer_all_waiting())
        return answers

    async def _answer_all_waiting(self) -> None:
        """Answer group after group, the one that has waited longest first, until none is left."""
        loop = asyncio.get_running_loop()
        while self._waiting:
            served, settings = next(iter(self._waiting))
            requests = self._waiting.pop((served, settings))
            outcomes = await loop.run_in_executor(
                self._small_thread, _together, [r.texts for r in requests], served, settings
            )
            for request, outcome in zip(requests, outcomes, strict=True):
                if request.answers.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    request.answers.set_exception(outcome)
                else:
                    request.answers.set_result(outcome)


def _together(
    requests: list[Texts], served: Served, settings: AnswerSettings
) -> list[list[bytes] | Exception]:
    """Each request's answers, or its failure. One request's failure is never another's."""
    texts = [text for request in requests for text in request]
    try:
        answers = iter(_predictions(texts, served, settings))
    except Exception as error:
        if len(requests) == 1:
            return [error]
        return [_together([request], served, settings)[0] for request in requests]
    return [[next(answers) for _ in request] for request in requests]


def _parts(texts: Texts, characters: int) -> list[Texts]:
    """The texts in order, cut into parts with equally many."""
    count = max(
        math.ceil(len(texts) / PART_TEXTS),
        math.ceil(characters / PART_CHARACTERS),
        min(CORES, len(texts) // LEAST_PART_TEXTS),
    )
    size = math.ceil(len(texts) / count)
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def _predictions(texts: Texts, served: Served, settings: AnswerSettings) -> list[bytes]:
    """One call to the model."""
    model = served.model
    answers = answer_texts([pa.array(texts, pa.string())], model, model.drop_lines, settings)
    return [orjson.dumps(Prediction.of(row)) for row in answers.to_pylist()]
