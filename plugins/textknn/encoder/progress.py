"""Telling how far a long encoding has come, in the log.

Commands print the log, tasks keep it, and `textknn run` shows that of its tasks.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

REPORT_SECONDS = 15
# Up to this many of a unit, a duration is not told in the next larger one.
MOST_OF_A_UNIT = 90


class Progress:
    """Counts the texts of all jobs that overlap in time, in any threads, as one piece of work."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._jobs = self._done = self._total = 0
        self._started = self._reported = 0.0

    @contextmanager
    def job(self, texts: int) -> Iterator[Callable[[int], None]]:
        """Add so many texts to the work. Gives the function to call with each number done."""
        with self._lock:
            if not self._jobs:
                self._done = self._total = 0
                self._started = self._reported = self._clock()
            self._jobs += 1
            self._total += texts
        try:
            yield self._advance
        finally:
            with self._lock:
                self._jobs -= 1

    def _advance(self, texts: int) -> None:
        with self._lock:
            self._done += texts
            now = self._clock()
            if now - self._reported < REPORT_SECONDS or not 0 < self._done < self._total:
                return
            self._reported = now
            seconds_left = (now - self._started) / self._done * (self._total - self._done)
            counts = f"{self._done:,} of {self._total:,}"
            log.info("Encoded %s texts, about %s left", counts, _duration(seconds_left))


def _duration(seconds: float) -> str:
    if seconds <= MOST_OF_A_UNIT:
        return f"{max(1, seconds):.0f} s"
    minutes = seconds / 60
    return f"{minutes:.0f} min" if minutes <= MOST_OF_A_UNIT else f"{minutes / 60:.1f} h"


SHARED_PROGRESS = Progress()
