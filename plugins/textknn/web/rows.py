"""The rows of any list in which labels can be given, each with the classes that it offers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query
from fastapi.responses import RedirectResponse

from textknn.labels import LabelKind, classes_of
from textknn.store import corrections, naming, review, shown_records
from textknn.store.advice import Advice, advice
from textknn.store.corrections import Standing
from textknn.store.database import Database, Window
from textknn.store.shown_records import Mention, ShownRecord
from textknn.store.texts import EXCERPT_CHARACTERS
from textknn.store.typed_labels import with_parents
from textknn.web.passages import spellings
from textknn.web.visit import Page, Visit

ROWS_TO_A_PAGE = 20
# One for each of the keys 1 to 9.
MOST_BUTTONS = 9
# What the macros that draw records need, beside a page's own values.
MACRO_VALUES = {
    "classes_of": classes_of,
    "spellings": spellings,
    "excerpt_characters": EXCERPT_CHARACTERS,
}
# Labelled rows may leave a list, so the next rows may start in the middle of a page.
Skipped = Annotated[int, Query(ge=0, lt=ROWS_TO_A_PAGE)]


@dataclass(frozen=True)
class Row:
    record: ShownRecord
    listed: Any
    """What its list gave for it, such as a `review.Doubt`."""
    standing: Standing
    advice: Advice | None
    proposed: list[str]
    """The classes that confirming it gives, while no correction stands."""
    buttons: list[str]

    @property
    def corrected(self) -> list[str]:
        """The classes of its correction, if one stands."""
        return _classes([self.standing.label])

    @property
    def classes(self) -> list[str]:
        return self.corrected or self.proposed

    @property
    def earlier(self) -> str | None:
        """In the list of corrections, the label that this one replaced."""
        return self.listed.earlier if isinstance(self.listed, review.Correction) else None

    @property
    def confirmation(self) -> dict[str, object]:
        """The edit that confirms it. The hash is a string, as a script's numbers are too short."""
        text_hash = str(self.record.text_hash)
        return {"text_hash": text_hash, "seen": self.standing.revision, "classes": self.classes}


@dataclass(frozen=True)
class Listing:
    rows: list[Row]
    kind: LabelKind
    classes: list[str]
    """All that can be found by typing. With levels, each path above a class is among them."""
    has_button_for_each: bool


def window_of(page: int, skip: int = 0) -> Window:
    """The rows to fetch for a page that starts `skip` rows late."""
    limit, offset = Page.window(page, ROWS_TO_A_PAGE)
    return Window(limit, offset + skip)


def first_page(visit: Visit) -> RedirectResponse:
    """In place of a page past a list's end, which would say that the list is empty."""
    return RedirectResponse(visit.here(page=None, skip=None), status_code=303)


def listing(
    db: Database, visit: Visit, listed: Sequence[Mention], neighbours: bool = False
) -> Listing:
    """A list's rows, ready to be labelled, and with `neighbours` the nearest other texts."""
    corpus, kind = visit.corpus, naming.label_kind(db, visit.corpus)
    offered = review.classes_on_offer(db, corpus, visit.champion)
    are_few = len(offered) <= MOST_BUTTONS
    records = shown_records.shown(db, corpus, listed)
    hashes = list({record.text_hash for record in records})
    standings = corrections.standing(db, corpus, hashes)
    needs_model = hashes and (neighbours or (visit.may_edit and not are_few))
    advised = advice(db, corpus, hashes, neighbours) if needs_model else {}
    commonest = [] if are_few else shown_records.most_given_classes(db, corpus, MOST_BUTTONS)
    by_mention = {(item.id, item.text_hash): item for item in listed}

    rows = []
    for record in records:
        item = by_mention[record.id, record.text_hash]
        standing, own_advice = standings[record.text_hash], advised.get(record.text_hash)
        proposed = _proposed(record, kind)
        named = [standing.label, *proposed, *record.source_labels, getattr(item, "suggested", None)]
        if are_few:
            # In one order for all rows, so that a key always means the same class.
            buttons = _classes([*offered, *named])
        else:
            likely = [each.label for each in own_advice.classes] if own_advice else []
            buttons = _classes([*named, *(likely or commonest)])
        rows.append(Row(record, item, standing, own_advice, proposed, buttons))
    return Listing(rows, kind, sorted(with_parents(offered, kind)), are_few)


def _proposed(record: ShownRecord, kind: LabelKind) -> list[str]:
    """The source's classes, or else the stored answer's. A conflict has none."""
    if not record.source_labels:
        return record.answer
    return _classes(record.source_labels) if kind.several or len(record.source_labels) == 1 else []


def _classes(labels: Iterable[str | None]) -> list[str]:
    """The distinct classes of some labels, in order."""
    return list(dict.fromkeys(name for label in labels if label for name in classes_of(label)))
