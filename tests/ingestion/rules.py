"""The rules of docs/ingest.md in plain Python, with no database: the oracle of the random months.

It keeps nothing but the list of file versions, and derives the records from it afresh each time.
"""

from dataclasses import dataclass, replace
from itertools import groupby

EVERY_DAY = 0
EDIT = "，补充"


@dataclass(frozen=True)
class Row:
    id: str
    # None in a file of late labels.
    text: str | None
    label: str | None
    date: int | None = None


@dataclass(eq=False)
class Version:
    name: str
    rows: tuple[Row, ...]
    # Counts the writes to the source, as a file's modification time would.
    stamp: int
    ingest: int
    day: int
    # Under a new name: the versions that it continues, the newest first.
    continues: tuple = ()
    withdrawal: int | None = None


@dataclass(frozen=True)
class Record:
    text: str
    label: str | None
    date: int | None
    day: int
    file: str


def as_of(history, day=99):
    """A record's text and label on a day. The later day wins, and a blank keeps the label."""
    visible = sorted((each for each in history if each.day <= day), key=lambda each: each.day)
    labels = [each.label for each in visible if each.label]
    return replace(visible[-1], label=labels[-1] if labels else None) if visible else None


def derive(versions):
    """Each id's history, from the published versions."""
    histories, waiting, said = {}, {}, {}
    published = [version for version in versions if version.withdrawal is None]
    for _, together in groupby(published, key=lambda version: version.ingest):
        is_first = not histories
        full, late = {}, {}
        for version in together:
            continued = next((each.rows for each in version.continues if not each.withdrawal), ())
            for row in changed_rows(version.rows, said.get(version.name, continued), histories):
                if row.text is None:
                    late[row.id] = row.label
                    continue
                day = row.date or (EVERY_DAY if is_first else version.day)
                record = Record(row.text, row.label, row.date, day, version.name)
                full.setdefault(row.id, []).append(record)
            said[version.name] = version.rows
        for key, news in full.items():
            add(histories.setdefault(key, []), news)
        for key in waiting.keys() & histories.keys():
            label = waiting.pop(key)
            if as_of(histories[key]).label is None:
                late.setdefault(key, label)
        for key, label in late.items():
            if key in histories:
                add(histories[key], [replace(as_of(histories[key]), label=label)])
            else:
                waiting[key] = label
    return histories


def changed_rows(rows, before, histories):
    """Only what has changed in a file counts."""
    earlier = {row.id: row for row in before}
    for row in rows:
        live, was = as_of(histories.get(row.id, [])), earlier.get(row.id)
        if live is None or was is None:
            yield row
        elif row != was:
            is_old_label = row.text and live.label and row.label == was.label
            yield replace(row, label=None) if is_old_label else row


def add(history, news):
    live = as_of(history)
    if live and all(
        new.text == live.text and new.label in (None, live.label) and new.day >= live.day
        for new in news
    ):
        return
    misdated = [
        old
        for old in history
        for new in news
        if old.day > new.day and (old.file == new.file or old.date is new.date is None)
    ]
    if misdated and not any(new.label for new in news):
        news = sorted(news, key=lambda new: new.day)
        last_day = max(old.day for old in misdated)
        news[-1] = replace(news[-1], label=as_of(history, last_day).label)
    history[:] = [old for old in history if not any(old is gone for gone in misdated)] + news


class Corpus:
    def __init__(self):
        self.source, self.seen, self.held, self.versions = {}, {}, set(), []
        self.clock = 0
        # The ids that were in use when the current ingest began.
        self.known = set()

    def tick(self):
        self.clock += 1
        return self.clock

    def records(self, day=99):
        found = {key: as_of(history, day) for key, history in derive(self.versions).items()}
        return {key: (each.text, each.label) for key, each in found.items() if each}

    def write(self, name, rows):
        self.source[name] = (tuple(rows), self.tick())

    def last(self, name):
        return next((each for each in reversed(self.versions) if each.name == name), None)

    def ingest(self, day):
        ingest, texts = self.tick(), {key: text for key, (text, _) in self.records().items()}
        self.known = set(texts)
        for name, (rows, stamp) in sorted(self.source.items()):
            if self.seen.get(name) == stamp:
                continue
            self.seen[name] = stamp
            if self.is_harmful(name, rows, texts):
                self.held.add(name)
            else:
                texts |= {row.id: row.text for row in self.new_texts(name, rows)}
                self.publish(name, ingest, day)

    def new_texts(self, name, rows):
        published = [each for each in self.versions if each.name == name and not each.withdrawal]
        before = {(row.id, row.text) for row in published[-1].rows} if published else set()
        return [row for row in rows if row.text and (row.id, row.text) not in before]

    def is_harmful(self, name, rows, texts):
        last = self.last(name)
        if last and last.withdrawal:
            now = {(row.id, row.text, row.label) for row in rows}
            if all((row.id, row.text, row.label) in now for row in last.rows):
                return True
        others = sum(
            texts.get(row.id, row.text).replace(EDIT, "") != row.text.replace(EDIT, "")
            for row in self.new_texts(name, rows)
        )
        return others >= 20 or (others >= 5 and others >= min(len(rows), len(self.known)) / 10)

    def publish(self, name, ingest, day):
        self.held.discard(name)
        rows, stamp = self.source[name]
        self.versions.append(Version(name, rows, stamp, ingest, day, self.continued(name, ingest)))

    def continued(self, name, ingest):
        """A file under a new name continues the last one with which it shares most ids."""
        published = [each for each in self.versions if not each.withdrawal]
        if any(each.name == name for each in published):
            return ()
        ids = {row.id for row in self.source[name][0] if row.text}
        for earlier in reversed(published):
            theirs = {row.id for row in earlier.rows if row.text}
            is_most = 2 * len(ids & theirs) > max(len(ids & self.known), len(theirs))
            if earlier.ingest < ingest and is_most:
                return (earlier, *earlier.continues)
        return ()

    def accept(self, name, day):
        if name in self.held:
            self.known = set(self.records())
            self.publish(name, self.tick(), day)
            return
        withdrawn = [each for each in self.versions if each.name == name and each.withdrawal]
        latest = max(each.withdrawal for each in withdrawn)
        for each in withdrawn:
            if each.withdrawal == latest:
                each.withdrawal = None

    def withdraw(self, versions):
        withdrawal = self.tick()
        for version in versions:
            version.withdrawal = withdrawal
        # Each held file is looked at again.
        for name in self.held:
            del self.seen[name]
