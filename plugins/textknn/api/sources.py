"""Reading any source. One in Postgres is opened here, as the readers know nothing of databases."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from textknn.readers.formats.frames import NamedTables
from textknn.readers.reading import Reading
from textknn.settings.databases import is_database, without_password
from textknn.settings.reading import ReadSettings


def read(source: Any, settings: ReadSettings, **purpose: Any) -> Reading:
    """A Reading, which `purpose` is passed on to."""
    if not is_database(source):
        return Reading(source, settings, **purpose)
    from textknn.store import source_tables

    def batches() -> Iterator[pa.Table]:
        with source_tables.opened(source, settings) as table:
            yield from table.batches()

    return Reading(NamedTables({source_tables.name_of(settings): batches}), settings, **purpose)


def name_of(source: Any) -> str | None:
    """What a report may call a source: the last part of its path or URL, if it has one."""
    if is_database(source):
        return without_password(source).partition("?")[0].rpartition("/")[2]
    if not isinstance(source, str | Path):
        return None
    # A file's name need not be UTF-8.
    return os.fsencode(Path(source).name).decode(errors="replace")
