"""Running the model for many requests at once, without holding up the event loop.

A call to the model costs about as much for one short text as for twenty. So small requests that
arrive while the model is busy are answered together, by its next call. A large request is cut into
parts for other threads, so that it uses every core and no small request waits behind it.

A small request that is alone is answered on the loop itself. That takes about a millisecond, to
which two changes of thread would add a good part. An encoder takes too long for that.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import orjson
import pyarrow as pa

from textknn.api.classifier import Prediction
from textknn.api.texts import answer_texts, parts_of
from textknn.serving.sources import Served
from textknn.settings.training import AnswerSettings
from textknn.threads import CORES

# A request is small if it is within both of these.
SMALL_TEXTS, SMALL_CHARACTERS = 16, 10_000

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
            for part in parts_of(pa.array(texts, pa.string()))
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
            work = partial(_together, [request.texts for request in requests], served, settings)
            if len(requests) == 1 and not served.model.encoder:
                outcomes = work()
            else:
                outcomes = await loop.run_in_executor(self._small_thread, work)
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
        answers = iter(_predictions(pa.array(texts, pa.string()), served, settings))
    except Exception as error:
        if len(requests) == 1:
            return [error]
        return [_together([request], served, settings)[0] for request in requests]
    return [[next(answers) for _ in request] for request in requests]


def _predictions(texts: pa.Array, served: Served, settings: AnswerSettings) -> list[bytes]:
    """One call to the model."""
    model = served.model
    answers = answer_texts([texts], model, model.drop_lines, settings)
    return list(map(orjson.dumps, Prediction.each_of(answers)))
