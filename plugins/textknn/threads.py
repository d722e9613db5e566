"""Parallel work inside one process. Kernels release the GIL, so threads use every core."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
# The files that hold a quota and its period, in version 2 of cgroups and in version 1.
QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
NO_QUOTA = ("max", "-1")


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if a container's CPU quota allows fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = (quota for folder in _cgroup_folders() for quota in _quotas(folder))
    return min([cores or 1, *map(math.ceil, quotas)])


def _cgroup_folders() -> Iterator[Path]:
    """This process's CPU cgroup and those above it, any of which can set a quota."""
    try:
        lines = OWN_CGROUPS.read_text().splitlines()
    except OSError:
        # This is not Linux, or /proc is hidden. More threads than cores only cost some speed.
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        # Version 2 names no controllers. Version 1 mounts each list of them under its name.
        if not controllers or "cpu" in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (CGROUPS / controllers / folder for folder in [group, *group.parents])


def _quotas(folder: Path) -> Iterator[float]:
    """A cgroup's quota in cores, if it has one."""
    for names in QUOTA_FILES:
        try:
            quota, period = " ".join((folder / name).read_text() for name in names).split()
        except OSError:
            continue
        if quota not in NO_QUOTA:
            yield int(quota) / int(period)


CORES = usable_cores()


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in order, reading only a few items ahead so that memory stays bounded."""
    pool, may_wait = ThreadPoolExecutor(CORES), True
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > CORES + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except GeneratorExit:
        # The garbage collector may be closing this in a thread that the pool's threads wait for.
        may_wait = False
        raise
    finally:
        pool.shutdown(wait=may_wait, cancel_futures=True)


def in_background(function: Callable[[], Result]) -> Future[Result]:
    """Start a function in a thread of its own."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(function)
    pool.shutdown(wait=False)
    return future
