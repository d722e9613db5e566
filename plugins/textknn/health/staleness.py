"""When a champion is stale: new labels have waited too long for a model that has learnt them."""

from datetime import datetime, timedelta

from croniter import CroniterBadDateError, croniter

from textknn.languages import _
from textknn.settings.corpus import CorpusSettings

MISSED_RETRAININGS = 3
# For a corpus that is retrained only on request.
DAYS_WITHOUT_SCHEDULE = 7


def staleness(waiting_since: datetime, settings: CorpusSettings, now: datetime) -> str | None:
    """In words, how long labels have waited, if that makes the champion stale."""
    since = settings.moment(waiting_since.isoformat())
    time = f"{since:%Y-%m-%d %H:%M %Z}"
    if settings.schedule is None:
        if now - since < timedelta(days=DAYS_WITHOUT_SCHEDULE):
            return None
        return _("new labels have waited since %(time)s, and the corpus has no schedule", time=time)
    if not _were_missed(settings.schedule, since, now):
        return None
    return _(
        "new labels have waited since %(time)s, through %(count)s or more scheduled retrainings",
        time=time,
        count=MISSED_RETRAININGS,
    )


def _were_missed(schedule: str, since: datetime, now: datetime) -> bool:
    """Whether MISSED_RETRAININGS have fallen due between two times."""
    times = croniter(schedule, since)
    try:
        return all(times.get_next(datetime) <= now for _missed in range(MISSED_RETRAININGS))
    except CroniterBadDateError:
        # A valid line can name a day that never comes, such as 30 February.
        return False
