"""Where each row of a source went."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError

MOST_EXAMPLES = 1000


class SetAside(NamedTuple):
    file: str
    row: int
    reason: str

    def __str__(self) -> str:
        # A list in Python is no file.
        place = f"{self.file}, row {self.row}" if self.file else f"row {self.row}"
        return f"{place}: {self.reason}"


class Conflict(NamedTuple):
    """One text under several labels, with the id of a row that has each."""

    ids_by_label: dict[str, str]

    def __str__(self) -> str:
        return " but ".join(f"{id} is {label}" for label, id in sorted(self.ids_by_label.items()))


@dataclass
class Account:
    """Reading counts the first three. Once `distinct` has counted the others,
    read = kept + duplicate + conflicting + unlabelled + set_aside.
    """

    read: int = 0
    set_aside: int = 0
    damaged: int = 0
    kept: int = 0
    duplicate: int = 0
    conflicting: int = 0
    unlabelled: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    items: list[SetAside] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)

    def add(self, records: pa.Table) -> None:
        self.read += records.num_rows
        if records["problem"].null_count < records.num_rows:
            self.add_set_aside(records)

    def add_set_aside(self, records: pa.Table) -> None:
        aside = records.select(["file", "row", "problem"]).filter(pc.is_valid(records["problem"]))
        self.set_aside += aside.num_rows
        self.reasons.update(aside["problem"].to_pylist())
        examples = aside.slice(0, MOST_EXAMPLES - len(self.items)).to_pylist()
        self.items += [SetAside(*example.values()) for example in examples]

    def check_usable(self, source: object, excused: str | None) -> None:
        """Refuse a source with over half set aside, not counting one `excused` reason."""
        if not self.read:
            raise InputError(f"{source} has no documents")
        if 2 * (self.set_aside - self.reasons[excused or ""]) > self.read:
            reasons = "; ".join(f"{why} ({count:,})" for why, count in self.reasons.most_common(3))
            raise InputError(
                f"{source} is mostly unusable: {self.set_aside:,} of {self.read:,} were set "
                f"aside, for: {reasons}. The first is {self.items[0]}"
            )

    def counts(self) -> dict[str, int]:
        names = ("read", "kept", "duplicate", "conflicting", "unlabelled", "set_aside", "damaged")
        return {name: getattr(self, name) for name in names}

    def summary(self) -> str:
        line = (
            f"Read {self.read:,}: {self.kept:,} kept, {self.duplicate:,} duplicate, "
            f"{self.conflicting:,} conflicting, {self.unlabelled:,} unlabelled, "
            f"{self.set_aside:,} set aside."
        )
        if self.damaged:
            line += f" Texts with damaged characters: {self.damaged:,}."
        return line
