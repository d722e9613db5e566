"""Who does an ingest's heavy work, and where its texts wait: this process, or Spark's executors."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Self

import pyarrow as pa

from textknn import filesystem
from textknn.engine.exchange import Exchange
from textknn.ingestion.sources import Source
from textknn.settings.site import SiteSettings
from textknn.spool import Spool
from textknn.store import lake
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.sweeping import staging_folder
from textknn.threads import in_background, in_threads

log = logging.getLogger(__name__)


class _Crew:
    """The end of its `with` block stops the work, and deletes the texts."""

    def __init__(self) -> None:
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()


class Threads(_Crew):
    """This process's threads, with the texts in a spool."""

    def __init__(self) -> None:
        super().__init__()
        self._texts = self._cleanup.enter_context(Spool())
        self._is_over = threading.Event()

    def keep(self, texts: pa.Table) -> str:
        self._texts.append(texts)
        return str(len(self._texts) - 1)

    def load(self, name: str) -> pa.Table:
        return self._texts[int(name)]

    def map(
        self, function: Callable[[Any], Iterator[pa.Table]], tasks: Sequence[Any]
    ) -> Iterator[pa.Table]:
        """Starts at once. It gives all that the function yields for each task, in order."""
        results = self._cleanup.enter_context(Spool())

        def run() -> None:
            for tables in in_threads(lambda task: list(function(task)), tasks):
                if self._is_over.is_set():
                    return
                for table in tables:
                    results.append(table)

        def awaited() -> Iterator[pa.Table]:
            running.result()
            yield from results.drain()

        running = in_background(run)
        self._cleanup.callback(running.exception)
        self._cleanup.callback(self._is_over.set)
        return awaited()


class Executors(_Crew):
    """Spark's executors, with the texts in the corpus's own folder, where a sweep finds them."""

    def __init__(self, db: Database, corpus: Corpus) -> None:
        from textknn.engine.spark_session import session

        super().__init__()
        self._session = session()
        self._folder = self._cleanup.enter_context(staging_folder(db, corpus))
        texts = Exchange(lake.new_name(f"{self._folder}/texts"))
        filesystem.make_folder(texts.folder, private=True)
        self.keep: Callable[[pa.Table], str] = texts.keep
        self.load: Callable[[str], pa.Table] = texts.load

    def map(self, function: Callable[[Any], Iterator[Any]], tasks: Sequence[Any]) -> Iterator[Any]:
        """As `Threads.map`."""
        from textknn.engine.spark_jobs import Job, as_tasks

        if not tasks:
            return iter(())
        values = as_tasks(self._session.result().sparkContext, function, tasks)
        job = Job(values, lake.new_name(f"{self._folder}/job"))
        return iter(self._cleanup.enter_context(job))


Crew = Threads | Executors


def is_for_spark(engine: str, source: Source, stamps: Mapping[str, str]) -> bool:
    """Whether the executors should read some of a source's files."""
    if engine != "spark":
        return False
    size = source.bytes_to_read(stamps)
    if size is None:
        log.info("The driver reads the source, because it is in a database")
        return False
    return size >= SiteSettings.load().spark_ingest_megabytes << 20
