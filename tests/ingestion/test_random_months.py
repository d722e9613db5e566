"""Seeded random months of a hotline's exports, played against the plain rules."""

import csv
import itertools
import os
import random
from dataclasses import replace
from datetime import date

import pytest
from tests.ingestion import rules
from tests.ingestion.rules import EDIT, Row

from textknn.ingestion import decisions
from textknn.labels import classes_of, label_of
from textknn.settings.corpus import CorpusSettings, load_corpus

pytestmark = pytest.mark.postgres

LABELS = ("供水", "交通", "噪音")
SETS = tuple(label_of(classes) for classes in [LABELS, *itertools.combinations(LABELS, 2)])
CHARACTERS = "小区门口路灯坏了三天公交车晚点半夜施工吵闹水压太低停电垃圾无人清理电梯故障物业不管"
ROWS_PER_EXPORT = 6


class Month:
    """Does each random step to both the real corpus and the model of it."""

    def __init__(self, corpus, seed, several):
        self.labels = (*LABELS, *SETS) if several else LABELS
        self.corpus, self.model = corpus, rules.Corpus()
        self.chance = random.Random(seed)
        self.undated = self.chance.choice([0, 0.3, 1])
        self.day, self.last_id, self.files = 1, 0, 0

    def text(self):
        return "".join(self.chance.choices(CHARACTERS, k=24))

    def label(self):
        return self.chance.choice([*self.labels, None, None])

    def date(self):
        if self.chance.random() < self.undated:
            return None
        return max(1, self.day - self.chance.choice([0, 0, 0, 2, 9]))

    def new_rows(self, count=ROWS_PER_EXPORT):
        ids = range(self.last_id + 1, self.last_id + count + 1)
        self.last_id += count
        return [Row(str(number), self.text(), self.label(), self.date()) for number in ids]

    def amended(self, row):
        if row.text is None:
            return replace(row, label=self.chance.choice(self.labels))
        change = self.chance.choice(
            [{"label": self.label()}, {"text": row.text + EDIT}, {"date": self.date()}, {}]
        )
        return replace(row, **change)

    def new_name(self):
        # Files do not always sort in the order in which they come.
        self.files += 1
        return f"{self.chance.choice('abc')}{self.files}.csv"

    def any_file(self):
        name = self.chance.choice(sorted(self.model.source))
        return name, self.model.source[name][0]

    def as_written(self, row):
        """The rules know a set as one label. A file has it in one cell, or a row for each class."""
        classes = classes_of(row.label or "")
        if len(classes) == 1:
            return [row]
        self.chance.shuffle(classes)
        cells = self.chance.choice([classes, ["|".join(classes)]])
        return [replace(row, label=cell) for cell in cells]

    def write(self, name, rows):
        self.model.write(name, rows)
        rows = [written for row in rows for written in self.as_written(row)]
        path = self.corpus.source / name
        with path.open("w", newline="", encoding="utf-8") as file:
            if rows[0].text is None:
                lines = [("id", "label"), *((row.id, row.label) for row in rows)]
            else:
                lines = [("id", "text", "label", "date")]
                lines += [(r.id, r.text, r.label, r.date and f"2026-03-{r.date:02}") for r in rows]
            csv.writer(file).writerows(lines)
        os.utime(path, (self.model.clock, self.model.clock))

    def arrive(self):
        self.write(self.new_name(), self.new_rows())

    def arrive_with_updates(self):
        live = sorted(self.model.records().items())
        chosen = self.chance.sample(live, min(3, len(live)))
        updates = [
            self.amended(Row(key, text, label, self.date())) for key, (text, label) in chosen
        ]
        self.write(self.new_name(), updates + self.new_rows(3))

    def restart_ids(self):
        rows = [replace(row, id=str(number)) for number, row in enumerate(self.new_rows(), 1)]
        self.write(self.new_name(), rows)

    def send_again(self):
        name, rows = self.any_file()
        self.write(self.chance.choice([name, self.new_name()]), rows)

    def mend(self):
        name, rows = self.any_file()
        if name in self.model.held:
            self.write(name, self.new_rows())
        else:
            more = self.new_rows(2) if rows[0].text else []
            self.write(name, [*map(self.amended, rows), *more])

    def label_late(self):
        # Some of the ids have not come yet.
        ids = self.chance.sample(range(1, self.last_id + 4), 5)
        rows = [Row(str(number), None, self.chance.choice(self.labels)) for number in ids]
        self.write(self.new_name(), rows)

    def decide(self, decision, name=None, version=None):
        def act(db, stored):
            found = decisions.find_versions(db, stored, None, [name] if name else [], version)
            if decision == "accept":
                decisions.accept(db, stored, load_corpus(stored.name), found, {}, "ann")
            else:
                decisions.withdraw(db, stored, found, "ann")

        self.corpus.call(act)

    def accept(self):
        withdrawn = {each.name for each in self.model.versions if each.withdrawal}
        if names := sorted(self.model.held | withdrawn):
            name = self.chance.choice(names)
            self.model.accept(name, self.day)
            self.decide("accept", name)

    def withdraw(self):
        published = [each for each in self.model.versions if not each.withdrawal]
        name = self.chance.choice(published).name
        if name in self.model.held or self.chance.random() < 0.5:
            chosen = self.chance.choice([each for each in published if each.name == name])
            versions = [chosen]
            numbers = self.corpus.sql(
                "SELECT id FROM file_versions WHERE state <> 'held' ORDER BY id"
            )
            place = next(n for n, each in enumerate(self.model.versions) if each is chosen)
            which = {"version": numbers[place][0]}
        else:
            versions, which = [each for each in published if each.name == name], {"name": name}
        # With no text left at all, a held file fails the ingest.
        if any(each.rows[0].text for each in published if each not in versions):
            self.model.withdraw(versions)
            self.decide("withdraw", **which)

    def ingest(self):
        self.model.ingest(self.day)
        self.corpus.ingest(self.day)

    def check(self):
        for day in (self.chance.randint(1, self.day), 31):
            rows = self.corpus.sql(
                "SELECT id, excerpt, label FROM records JOIN texts USING (corpus_id, text_hash) "
                f"WHERE day <= '2026-03-{day}' AND '2026-03-{day}' < until"
            )
            assert len(rows) == len(self.model.records(day))
            assert {key: (text, label) for key, text, label in rows} == self.model.records(day)
        held = self.corpus.sql("SELECT name FROM file_versions WHERE state = 'held'")
        assert {name for (name,) in held} == self.model.held


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_MONTHS", 4))))
def test_the_records_follow_the_rules_after_every_step(tickets, seed, monkeypatch):
    several = seed % 3 == 1
    tickets.configure(label_separator="|" if several else None)
    month = Month(tickets, seed, several)
    # An acceptance happens today.
    monkeypatch.setattr(CorpusSettings, "day", lambda *_: date(2026, 3, month.day))
    month.arrive()
    month.ingest()
    writes = [month.arrive, month.arrive_with_updates, month.restart_ids, month.send_again]
    writes += [month.mend, month.label_late]
    for month.day in range(2, 31):
        for write in month.chance.choices(writes, k=month.chance.choice([1, 1, 2])):
            write()
        month.ingest()
        month.check()
        if decision := month.chance.choice([month.accept, month.withdraw, None]):
            decision()
            month.check()
