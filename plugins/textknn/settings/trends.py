"""Which period's rising words are looked for."""

import re
from datetime import date, datetime
from typing import Any

from pydantic import Field, field_validator

from textknn.settings.base import Settings

MOST_DAYS = 3660
WRITTEN_DAY = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?|(\d{4})(\d\d)(\d\d)")


class BaselineSettings(Settings):
    """What a corpus shares with the command."""

    baseline_days: int = Field(
        365,
        ge=1,
        le=MOST_DAYS,
        title="Time before",
        description="Words rise against up to this many days before their period.",
    )


class TrendSettings(BaselineSettings):
    until: date | None = Field(
        None,
        title="Last day",
        description="The period's last day, such as 2026-03-31. Unset, that of the latest text.",
    )
    days: int | None = Field(
        None,
        ge=1,
        le=MOST_DAYS,
        title="Days",
        description="The period's length. Unset, 7 days, or 30 if the last week has few texts.",
    )
    stories: int = Field(20, ge=1, le=200, title="Stories", description="The most stories to give.")

    @field_validator("until", mode="before")
    @classmethod
    def _day(cls, value: Any) -> date | None:
        """Pydantic would take 20260331 for a number of seconds, and refuse 2026/3/31."""
        if value is None or isinstance(value, date):
            return value.date() if isinstance(value, datetime) else value
        if written := WRITTEN_DAY.fullmatch(str(value).strip()):
            return date(*map(int, filter(None, written.groups())))
        raise ValueError(f"{value!r} is not a day such as 2026-03-31")
