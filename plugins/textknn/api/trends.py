"""Finding the words that are rising in a source."""

import logging
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from textknn.api.sources import read
from textknn.engine import open_engine
from textknn.errors import InputError
from textknn.pipeline.trends import Trends, find_trends
from textknn.readers.reading import Reading
from textknn.readers.versions import latest_versions
from textknn.rising.periods import NothingToCompare
from textknn.rising.sample import DATED
from textknn.settings.reading import ReadSettings
from textknn.settings.trends import TrendSettings

log = logging.getLogger(__name__)


def trends(
    source: Any, *, engine: str = "local", partitions: int | None = None, **settings: Any
) -> Trends:
    """The words and names of `source` that rose most in a period, against the time before it.

    `source` is anything that `train` reads, with dates, and with or without labels. `settings`
    are the flags of `textknn trends`, such as `until` and `days`.
    """
    reading, wanted = ReadSettings.take(settings), TrendSettings.parse(settings)
    with open_engine(engine, partitions) as running:
        records = running.load(_dated(read(source, reading)), DATED)
        try:
            return find_trends(records, wanted)
        except NothingToCompare as error:
            advice = "Choose the period with --until, --days and --baseline-days."
            raise InputError(f"{error} {advice}") from None


def _dated(reading: Reading) -> Iterator[pa.Table]:
    """The records that have a date. Raises InputError at the end if none has."""
    undated = rows = 0
    for records in latest_versions(reading, DATED):
        undated, rows = undated + records["date"].null_count, rows + records.num_rows
        yield records.filter(records["date"].is_valid())
    if undated == rows:
        raise InputError(
            "No text has a date, and rising words need them. Name the column of dates with "
            "--date-column, or put each file's date in its name, as in 2026-03-02.csv."
        )
    if undated:
        log.warning("Left out, as they have no date: %s of %s texts", f"{undated:,}", f"{rows:,}")
