"""Which runs a schedule and a backfill give."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pendulum
import pytest

pytestmark = pytest.mark.airflow


def due(first, last, zone="Asia/Shanghai", cron="0 2 * * *"):
    """The logical dates of a backfill, from a timetable that has been stored and read again."""
    from airflow.timetables.base import TimeRestriction

    from textknn.timetable import CorpusTimetable

    timetable = CorpusTimetable.deserialize(CorpusTimetable(cron, zone).serialize())
    restriction = TimeRestriction(pendulum.parse(first), pendulum.parse(last), catchup=True)
    dates, interval = [], None
    while run := timetable.next_dagrun_info(
        last_automated_data_interval=interval, restriction=restriction
    ):
        dates.append(run.logical_date)
        interval = run.data_interval
    return dates


def test_two_at_night_in_shanghai_is_the_evening_before_in_utc():
    assert due("2026-03-01T12:00Z", "2026-03-02T12:00Z") == [datetime(2026, 3, 1, 18, tzinfo=UTC)]


@pytest.mark.parametrize(
    ("zone", "cron"),
    [("Asia/Shanghai", "0 2 * * *"), ("America/Los_Angeles", "0 22 * * *"), ("UTC", "0 2 * * *")],
)
@pytest.mark.parametrize("last", ["2026-03-03", "2026-03-03T23:59Z", "2026-03-03T23:59:59.999Z"])
def test_whole_utc_days_are_the_same_dates_in_the_corpus_zone(zone, cron, last):
    days = [date.astimezone(ZoneInfo(zone)).day for date in due("2026-03-01", last, zone, cron)]
    assert days == [1, 2, 3]


def test_other_times_are_taken_as_they_are():
    dates = due("2026-03-01T03:00+08:00", "2026-03-03T23:59+08:00")
    assert [date.astimezone(ZoneInfo("Asia/Shanghai")).day for date in dates] == [2, 3]
