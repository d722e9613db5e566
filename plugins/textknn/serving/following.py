"""Keeping the served model up to date, in a thread of its own so that no request waits for it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from textknn.api.texts import warm_up
from textknn.errors import InputError
from textknn.serving.failures import without_message
from textknn.serving.sources import Served, Source

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
# With no successful look at the source for this long, the model may be out of date.
STALE_SECONDS = 10.0
UNKNOWN = object()


class Follower:
    """`current` is the model to answer with, or None. A failure leaves it as it was."""

    def __init__(self, source: Source) -> None:
        self.current: Served | None = None
        self._source = source
        self._stamp = UNKNOWN
        self._checked_at = time.monotonic()
        self._last_problem: str | None = None

    @property
    def seconds_unchecked(self) -> float:
        """How long ago `current` was last known to be up to date."""
        return time.monotonic() - self._checked_at

    @property
    def is_stale(self) -> bool:
        return self.seconds_unchecked > STALE_SECONDS

    def refresh(self) -> None:
        """Load the source's model if it has changed, and switch to it once it is ready."""
        stamp = self._source.stamp()
        if stamp != self._stamp:
            served = self._source.load()
            if served:
                warm_up(served.model)
                log.info("Answering with version %s", served.version)
            else:
                log.warning("There is no champion. Requests get status 503 until there is one.")
            self.current, self._stamp = served, UNKNOWN
            # A correction made during the load may be in the model, and undoing it would bring the
            # same stamp back. So a stamp is trusted only if it held throughout.
            if self._source.stamp() == stamp:
                self._stamp = stamp
        self._checked_at = time.monotonic()

    @contextmanager
    def following(self) -> Iterator[None]:
        """Refresh again and again for the length of the block."""
        stopped = threading.Event()

        def follow() -> None:
            while not stopped.is_set():
                self._try_to_refresh()
                stopped.wait(POLL_SECONDS)

        # Nothing waits for this thread, which may be stuck in a call to a Postgres that hangs.
        threading.Thread(target=follow, name="follower", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def _try_to_refresh(self) -> None:
        """Refresh, and log a failure once however long it lasts."""
        problem = None
        try:
            self.refresh()
        except (InputError, OSError) as error:
            problem = str(error)
        except Exception as error:
            problem = without_message(error)
        if problem != self._last_problem:
            if problem:
                log.warning("The model cannot be kept up to date, and stays as it is. %s", problem)
            else:
                log.info("The model is up to date again.")
        self._last_problem = problem
