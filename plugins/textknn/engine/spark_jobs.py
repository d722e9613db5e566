"""Running a function on Spark's executors, with its results in order while the job goes on."""

import functools
import itertools
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, Any, Self

from textknn import filesystem
from textknn.engine.exchange import Exchange
from textknn.engine.spark_internals import spark_schema
from textknn.engine.spark_tasks import TASK_NUMBERS, Ended, run_tasks
from textknn.threads import in_background

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

POLL_SECONDS = 0.02
CANCEL_SECONDS = 0.5


class Job:
    """Starts at once. It gives all that `function` yields for each task, in order.

    The results wait in `folder`, which the job makes. The end of its `with` block stops the job,
    and deletes the folder. A task may run twice, and must then yield the like.
    """

    def __init__(
        self,
        spark: "SparkSession",
        folder: str,
        function: Callable[[Any], Iterator[Any]],
        tasks: Sequence[Any],
    ) -> None:
        self._spark, self._results, self._count = spark, Exchange(folder), len(tasks)
        self._tag = f"textknn-{uuid.uuid4().hex}"
        self._posted: set[str] = set()
        filesystem.make_folder(folder, private=True)
        self._running: Future[None] = in_background(lambda: self._run(function, tasks))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # A job that is still being planned would miss a single request.
        while not wait([self._running], CANCEL_SECONDS).done:
            self._spark.sparkContext.cancelJobsWithTag(self._tag)
        filesystem.delete(self._results.folder)

    def __iter__(self) -> Iterator[Any]:
        for task in range(self._count):
            for number in itertools.count():
                result = self._awaited(f"{task}-{number}")
                if isinstance(result, Ended):
                    break
                yield result
            if result.error:
                raise result.error

    def _run(self, function: Callable[[Any], Iterator[Any]], tasks: Sequence[Any]) -> None:
        if not tasks:
            return
        context = self._spark.sparkContext
        context.addJobTag(self._tag)
        work = context.broadcast((function, tasks))
        try:
            numbers = self._spark.range(len(tasks), numPartitions=len(tasks))
            run = functools.partial(run_tasks, work, self._results)
            frame = numbers.mapInArrow(run, spark_schema(TASK_NUMBERS))
            frame.write.format("noop").mode("append").save()
        finally:
            work.destroy()

    def _awaited(self, name: str) -> Any:
        while name not in self._posted:
            was_over = self._running.done()
            # A network mount may remember for a while that a name was missing. A listing is fresh.
            self._posted = set(filesystem.list_folder(self._results.folder))
            if name in self._posted:
                break
            if was_over:
                self._running.result()
                raise OSError(f"An executor's results are missing from {self._results.folder}")
            wait([self._running], POLL_SECONDS)
        return self._results.take(name)
