"""When a corpus's DAGs run, and which days a backfill covers.

Airflow stores this class's import path with every DAG version, so the class cannot be moved.
"""

from datetime import UTC, datetime, time, timedelta
from typing import Any

import pendulum
from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction
from airflow.timetables.trigger import CronTriggerTimetable

# A corpus that has had no scheduled run makes up for one that was due at most this long ago.
FIRST_RUN_GRACE = timedelta(minutes=2)
LAST_MINUTE_OF_DAY = time(23, 59)


class CorpusTimetable(CronTriggerTimetable):
    """A cron line in the corpus's time zone. A run's logical date is the moment it is due."""

    def __init__(self, cron: str, zone: str) -> None:
        super().__init__(cron, timezone=zone, run_immediately=FIRST_RUN_GRACE)
        self.cron, self.zone = cron, zone

    def serialize(self) -> dict[str, Any]:
        return {"cron": self.cron, "zone": self.zone}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> "CorpusTimetable":
        return cls(data["cron"], data["zone"])

    def run_info_from_dag_run(self, *, dag_run: Any) -> Any:
        """The run that the schedule continues from, which is never a backfill's.

        Airflow would see the days since the backfill as missed, and at once start a run for today.
        That run would take the champion, and the backfill's later days would be too old to compete.
        """
        if dag_run.run_type == "backfill":
            return None
        return super().run_info_from_dag_run(dag_run=dag_run)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        """The next run. Airflow also lists a backfill's runs with this, restricted to its range."""
        return super().next_dagrun_info(
            last_automated_data_interval=last_automated_data_interval,
            restriction=self._in_local_days(restriction),
        )

    def _in_local_days(self, restriction: TimeRestriction) -> TimeRestriction:
        """A range of whole UTC days as the same dates in the corpus's zone, and any other as it is.

        Such a range comes from bare dates, or from a browser in UTC. Read as instants, it would
        shift by a day: 02:00 in Shanghai is still the day before in UTC.
        """
        first, last = restriction.earliest, restriction.latest
        if first is None or last is None or not _are_whole_utc_days(first, last):
            return restriction
        return TimeRestriction(
            earliest=self._same_date_here(first),
            latest=self._same_date_here(last).end_of("day"),
            catchup=restriction.catchup,
        )

    def _same_date_here(self, moment: datetime) -> pendulum.DateTime:
        """The midnight, in the corpus's zone, that begins the moment's UTC date."""
        day = moment.astimezone(UTC)
        return pendulum.datetime(day.year, day.month, day.day, tz=self.zone)


def _are_whole_utc_days(first: datetime, last: datetime) -> bool:
    """A last day is given by its midnight on the command line, and by its end in the UI."""
    begins, ends = first.astimezone(UTC).time(), last.astimezone(UTC).time()
    return begins == time.min and (ends == time.min or ends >= LAST_MINUTE_OF_DAY)
