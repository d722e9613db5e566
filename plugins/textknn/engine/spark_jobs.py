"""Running a Spark job, and taking its results in order while it goes on."""

import functools
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import wait
from typing import Any, Self

from pyspark import RDD, SparkContext

from textknn import filesystem
from textknn.engine.exchange import Exchange
from textknn.engine.spark_tasks import post_partition, raising_errors
from textknn.threads import in_background

POLL_SECONDS = 0.01
# Each look at HDFS is a request to its one NameNode.
REMOTE_POLL_SECONDS = 0.05
CANCEL_SECONDS = 0.2


def as_tasks(
    context: SparkContext, function: Callable[[Any], Iterable[Any]], tasks: Sequence[Any]
) -> RDD:
    """All that the function gives for each task, which has a partition to itself."""
    return context.parallelize(tasks, max(1, len(tasks))).flatMap(function)


class Job:
    """Starts to compute an RDD at once, and gives its values in order. Every job is one of these.

    The values wait in `folder`, which the job makes. The end of its `with` block stops the job,
    and deletes the folder.
    """

    def __init__(self, values: RDD, folder: str) -> None:
        self._values, self._results = values, Exchange(folder)
        self._partitions = values.getNumPartitions()
        self._tag = f"textknn-{uuid.uuid4().hex}"
        self._posted: set[str] = set()
        self._pause = REMOTE_POLL_SECONDS if filesystem.is_remote(folder) else POLL_SECONDS
        filesystem.make_folder(folder, private=True)
        self._running = in_background(self._run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # A job that is not yet submitted would miss a single request.
        while not wait([self._running], CANCEL_SECONDS).done:
            self._values.context.cancelJobsWithTag(self._tag)
        filesystem.delete(self._results.folder)

    def __iter__(self) -> Iterator[Any]:
        for name in map(str, range(self._partitions)):
            self._wait_for(name)
            yield from raising_errors(self._results.take(name))
        # Until Spark has heard that a task is over, it may run it again.
        self._running.result()

    def _run(self) -> None:
        self._values.context.addJobTag(self._tag)
        post = functools.partial(post_partition, self._results)
        self._values.mapPartitionsWithIndex(post).collect()

    def _wait_for(self, name: str) -> None:
        while name not in self._posted:
            was_over = self._running.done()
            # A network mount may remember for a while that a name was missing. A listing is fresh.
            self._posted = set(filesystem.list_folder(self._results.folder))
            if name in self._posted:
                return
            if was_over:
                self._running.result()
                raise OSError(f"An executor's results are missing from {self._results.folder}")
            wait([self._running], self._pause)
