"""Work that the server does once a page is sent."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Annotated, ParamSpec

from fastapi import BackgroundTasks, Depends

log = logging.getLogger(__name__)

P = ParamSpec("P")


class Jobs:
    """They run in turn. One that fails is logged, and the rest still run."""

    def __init__(self, tasks: BackgroundTasks) -> None:
        self._tasks = tasks

    def add(self, function: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        self._tasks.add_task(_run, partial(function, *args, **kwargs))


def _run(job: Callable[[], object]) -> None:
    try:
        job()
    except Exception:
        # If it reached uvicorn, the connection would close under the browser's next request.
        log.exception("The work that follows a page failed")


Afterwards = Annotated[Jobs, Depends(Jobs)]
