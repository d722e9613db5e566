"""A bounded sample of a period's texts and of those before it, drawn by each text's hash."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.newwords.masking import codes_to_count
from textknn.rising.periods import Period
from textknn.text.folding import fold

# One row for each record. Its date is never null.
DATED = pa.schema(
    [
        ("text_hash", pa.int64()),
        ("id", pa.string()),
        ("text", pa.string()),
        ("label", pa.string()),
        ("date", pa.date32()),
    ]
)
SIZES = pa.schema([("date", pa.date32()), ("texts", pa.int64()), ("characters", pa.int64())])
# The sample has about this many characters of the period at most, and this many in all.
PERIOD_CHARACTERS, SAMPLE_CHARACTERS = 3_000_000, 10_000_000
DRAW_BITS = 24


def sizes_by_day(batch: pa.Table) -> pa.Table:
    """A batch's rows in SIZES, to be summed by date."""
    characters = pc.utf8_length(batch["text"]).cast(pa.int64())
    return pa.table([batch["date"], np.ones(batch.num_rows, np.int64), characters], schema=SIZES)


class Shares(NamedTuple):
    """The share of the texts that is sampled, in the period and before it."""

    period: float
    before: float

    @classmethod
    def of(cls, characters_by_day: Mapping[date, int], period: Period) -> Self:
        days = characters_by_day.items()
        within = sum(size for day, size in days if period.since <= day <= period.until)
        before = sum(size for day, size in days if period.baseline <= day < period.since)
        room = SAMPLE_CHARACTERS - min(within, PERIOD_CHARACTERS)
        return cls(min(PERIOD_CHARACTERS / max(within, 1), 1), min(room / max(before, 1), 1))


def dated_from(rows: pa.Table, day: date) -> np.ndarray:
    """Whether each row is of that day or a later one."""
    return rows["date"].to_numpy() >= np.datetime64(day)


def compared(batch: pa.Table, period: Period) -> pa.Table:
    """The rows of the period and of the time before it."""
    return batch.filter(
        (batch["date"].to_numpy() <= np.datetime64(period.until))
        & dated_from(batch, period.baseline)
    )


def draws_of(rows: pa.Table) -> np.ndarray:
    """A number from 0 to 1 for each row, which depends only on its text."""
    return (rows["text_hash"].to_numpy() >> DRAW_BITS) % 2**DRAW_BITS / 2**DRAW_BITS


def drawn(batch: pa.Table, period: Period, shares: Shares) -> pa.Table:
    """The sampled ones of some compared rows."""
    share = np.where(dated_from(batch, period.since), shares.period, shares.before)
    return _first_of_each_text(batch.filter(draws_of(batch) < share))


def _first_of_each_text(rows: pa.Table) -> pa.Table:
    """The earliest row of each text, by date, whatever the order that the rows came in."""
    rows = rows.sort_by([(name, "ascending") for name in ("date", "text_hash", "id", "text")])
    _, firsts = np.unique(rows["text_hash"].to_numpy(), return_index=True)
    return rows.take(np.sort(firsts))


@dataclass(frozen=True)
class Sample:
    """Distinct texts by date. Those before `first_latest` are the oldest, and so on."""

    rows: pa.Table
    codes: np.ndarray
    """Folded, and with personal numbers blanked."""
    offsets: np.ndarray
    first_latest: int
    """The first text of the latest part of the time before."""
    first_in_period: int

    @classmethod
    def of(cls, drawn_rows: pa.Table, period: Period) -> Self:
        rows = _first_of_each_text(drawn_rows)
        codes, offsets = codes_to_count(rows)
        first_latest, first_in_period = (
            np.count_nonzero(~dated_from(rows, day)) for day in (period.latest, period.since)
        )
        return cls(rows, fold(codes), offsets, int(first_latest), int(first_in_period))

    def of_period(self) -> tuple[np.ndarray, np.ndarray]:
        """The codes and offsets of the period's texts alone."""
        offsets = self.offsets[self.first_in_period :]
        return self.codes[offsets[0] :], offsets - offsets[0]
