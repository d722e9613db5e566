"""Reading an ingest's files into a place where they can be checked, and change nothing yet."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textknn.ingestion import recipes, sources
from textknn.ingestion.staged_texts import StagedTexts
from textknn.ingestion.workers import Crew, Executors
from textknn.labels import classes_of
from textknn.readers.pieces import Workers
from textknn.readers.reading import Reading
from textknn.readers.recipe import Recipe
from textknn.settings.corpus import CorpusSettings
from textknn.settings.reading import ReadSettings
from textknn.store import erasures, files, review
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.incoming import ERASED, Incoming

# Postgres cannot index much more.
MAX_NAME_BYTES = 1000

# The reading settings that were given for each accepted file, by name.
Accepted = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Delivery:
    """The files of one ingest."""

    source: sources.Source
    stamps: Mapping[str, str]
    # The version of each file that went in as it is now, and is read again under new settings.
    reread: Mapping[str, int] = field(default_factory=dict)
    accepted: Accepted = field(default_factory=dict)


@dataclass(frozen=True)
class Staged:
    rows: Incoming
    texts: StagedTexts
    # Why the readers refused each of some files. Their rows may be among the others.
    refused: dict[str, str]
    recipe: Recipe
    # The classes that the corpus had before.
    classes: list[str]


def stage(
    db: Database, corpus: Corpus, settings: CorpusSettings, delivery: Delivery, crew: Crew
) -> Staged:
    """Read the files' rows into Postgres's temporary table, and leave their texts with `crew`."""
    rows, texts = Incoming(db, corpus), StagedTexts(crew)
    # Without workers, a Reading uses this process's threads.
    workers = crew if isinstance(crew, Executors) else None
    refused: dict[str, str] = {}
    erased = pa.array(erasures.erased_hashes(db, corpus), pa.int64())
    blocked = pa.array(rows.blocked_ids(delivery.reread.values()), pa.string())
    recipe = recipes.current(db, corpus, settings)
    labels = review.known_labels(db, corpus)
    classes = sorted({name for label in labels for name in classes_of(label)})
    # If the recipe is to be settled again, the files that are in already settle it.
    new = [name for name in delivery.stamps if name not in delivery.reread]
    for names in filter(None, (list(delivery.reread), new)):
        reading = _reading(
            delivery.source, settings, recipe, names, delivery.accepted, classes, workers
        )
        for records in reading:
            problems = _problems(records, erased, blocked)
            added = rows.add(records.drop_columns("problem").append_column("problem", problems))
            usable = pc.and_(pc.is_null(problems), pc.is_valid(records["text_hash"]))
            texts.add(records, added, usable.to_numpy())
        recipe = reading.recipe
        refused |= reading.refused
    now = delivery.source.stamps(delivery.stamps)
    if moving := [name for name, stamp in delivery.stamps.items() if now.get(name) != stamp]:
        raise OSError(f"{min(moving)} changed while it was read. Nothing was stored.")
    rows.finish(recipe.labels)
    return Staged(rows, texts, refused, recipe, classes)


def read_again(db: Database, corpus: Corpus, settings: CorpusSettings) -> Iterator[pa.Table]:
    """The rows with a text, of each file that has gone in and that the source still has."""
    recipes.adopt(db, corpus, settings)
    known = files.versions(db, corpus, "published", "withdrawn", source=settings.source, last=True)
    if not known:
        return
    accepted = {each.name: each.accepted_with for each in known if each.accepted_with is not None}
    recipe = recipes.current(db, corpus, settings)
    with sources.opened(db, corpus, settings) as source:
        names = [each.name for each in known]
        for records in _reading(source, settings, recipe, names, accepted, ()):
            yield records.filter(pc.is_valid(records["text_hash"]))


def _reading(
    source: sources.Source,
    settings: CorpusSettings,
    recipe: Recipe,
    names: Collection[str],
    accepted: Accepted,
    classes: Collection[str],
    workers: Workers | None = None,
) -> Reading:
    """A reading of the named files, in which an accepted one has the flags given for it."""
    common = settings.part(ReadSettings)
    own_settings = {
        name: ReadSettings.parse({**common.model_dump(exclude_unset=True), **given})
        for name, given in accepted.items()
    }
    return Reading(
        source.contents(),
        common,
        zone=settings.time_zone,
        only=names,
        recipe=recipe,
        by_file=True,
        accepted=own_settings,
        classes=classes,
        workers=workers,
    )


def _problems(records: pa.Table, erased: pa.Array, blocked: pa.Array) -> pa.ChunkedArray:
    """The readers' problem of each row, unless it is erased or too long to store."""
    barred = pc.or_(pc.is_in(records["text_hash"], erased), pc.is_in(records["id"], blocked))
    lengths = (pc.binary_length(records[column]) for column in ("id", "label"))
    too_long = pc.greater(pc.max_element_wise(*lengths), MAX_NAME_BYTES)
    reason = f"its id or label is longer than {MAX_NAME_BYTES:,} bytes"
    return pc.if_else(barred, ERASED, pc.if_else(too_long, reason, records["problem"]))
