"""Dividing stored tables evenly among tasks, by their sizes alone."""

import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

# In stored bytes. A smaller task is not worth starting, and a larger one keeps the others waiting.
LEAST_TASK_BYTES = 256 << 10
MOST_TASK_BYTES = 16 << 20


class Share(NamedTuple):
    """The part of a stored table that the bytes from `start` to `stop` are of its `size`."""

    name: str
    start: int
    stop: int
    size: int

    def rows(self, count: int) -> range:
        """Its part of `count` rows."""
        return range(count * self.start // self.size, count * self.stop // self.size)


def task_count(size: int, workers: int) -> int:
    """So many that every worker has as many as the others, unless there is little to do."""
    rounds = math.ceil(size / (workers * MOST_TASK_BYTES))
    return max(1, min(rounds * workers, size // LEAST_TASK_BYTES))


def shared_out(sizes: Mapping[str, int], tasks: int) -> list[list[Share]]:
    """The shares of each task. Together they are all of each table, in order."""
    task_bytes = math.ceil(sum(sizes.values()) / tasks)
    shares: list[list[Share]] = [[] for _ in range(tasks)]
    before = 0
    for name, size in sizes.items():
        cuts = range(task_bytes - before % task_bytes, size, task_bytes)
        for start, stop in itertools.pairwise([0, *cuts, size]):
            shares[(before + start) // task_bytes].append(Share(name, start, stop, size))
        before += size
    return shares
