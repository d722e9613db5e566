"""Why a stored version's dictionary lacks a word: the rule that `discover --why` would name.

A version stores the rule for its best candidates alone. Any other word is counted when asked about.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from textknn.engine.base import Dataset
from textknn.engine.local import LocalEngine
from textknn.pipeline.discovery import DROPPED, asked_about
from textknn.pipeline.spellings import as_written
from textknn.settings.discovery import DiscoverySettings
from textknn.store import lake, picking, word_lists
from textknn.store.database import Database
from textknn.store.runs import Role, Run
from textknn.store.text_folders import BODIES
from textknn.store.words import spelling
from textknn.text.folding import fold_strings

DISCOVERY_ROLES: tuple[Role, ...] = ("training", "unlabelled")
# A word's spelling alone decides these, so they are as true of a part of the texts as of all.
RULES_OF_SPELLING = ("not a candidate", "known", "stop word", "interjection", "common characters")
# The first release did not store a run's least count. These are the lowest that it used.
FIRST_RELEASE_MIN_COUNTS = {"learned": 3, "thresholds": 6}
# One occurrence is rare in however small a part.
FEWEST = 2


@dataclass(frozen=True)
class Part:
    """How many of a version's texts were counted, where that is not all of them."""

    counted: int
    texts: int


@dataclass(frozen=True)
class Dropped:
    """A word that discovery turned down. One of the wrong shape has no statistics."""

    word: str
    rule: str
    count: int | None
    cohesion: float | None
    left_entropy: float | None
    right_entropy: float | None
    score: float | None
    part: Part | None = None
    """If set, the statistics are those of the newest texts alone."""

    @property
    def is_certain(self) -> bool:
        """Whether counting all the texts would give the same rule."""
        return self.part is None or self.rule in RULES_OF_SPELLING


def why_missing(
    db: Database, run: Run, typed: str, most_bytes: int | None = None
) -> Dropped | None:
    """The rule that keeps a word out of a run's discovery, or None if the run had no discovery.

    With `most_bytes`, only the newest texts are counted, up to about that much.
    """
    if not run.paths.get("discover"):
        return None
    return _stored(run, typed) or _counted(db, run, typed.strip(), most_bytes)


@functools.cache
def warm_up() -> None:
    """Load the compiled code and jieba's dictionary, which would delay a process's first answer."""
    word = "预热"
    table = pa.table([[0], [word]], schema=BODIES)
    with LocalEngine() as engine:
        _verdict(engine.load([table], BODIES), DiscoverySettings(), [], word, FEWEST)


def _stored(run: Run, typed: str) -> Dropped | None:
    """What the run itself made of the word's commonest spelling, if that was shortlisted."""
    table = lake.read_table(run.location("discover"), DROPPED)
    spellings = pa.array(fold_strings(table["word"].to_pylist()), pa.string())
    rows = table.filter(pc.equal(spellings, spelling(typed))).sort_by([("count", "descending")])
    return Dropped(**rows.to_pylist()[0]) if rows.num_rows else None


def _counted(db: Database, run: Run, typed: str, most_bytes: int | None) -> Dropped:
    """Count the word in the run's texts, and apply the run's rules."""
    newest = _Newest(db, run, most_bytes)
    found = word_lists.discovered(db, run.id)
    settings = run.settings.part(DiscoverySettings)
    with LocalEngine() as engine:
        bodies = engine.load(newest, BODIES)
        verdict = _verdict(bodies, settings, found, typed, _min_count(run, newest.part))
    return replace(verdict, part=newest.part)


def _verdict(
    bodies: Dataset, settings: DiscoverySettings, found: list[str], typed: str, min_count: int
) -> Dropped:
    """What the rules make of a word's commonest spelling, beside the words that were found."""
    words = pa.table({"word": pa.array(found, pa.string())})
    verdicts = asked_about(bodies, settings, words, as_written(bodies, [typed]), min_count)
    return Dropped(**verdicts.to_pylist()[0])


def _min_count(run: Run, part: Part | None) -> int:
    """The count below which a word is rare: the run's own, in proportion to the texts counted."""
    usual = FIRST_RELEASE_MIN_COUNTS[run.settings.ranking]
    whole = run.results["discover"].get("min_count") or run.settings.min_word_count or usual
    return max(math.ceil(whole * part.counted / part.texts), FEWEST) if part else whole


class _Newest:
    """The texts that a run's discovery read, newest folder first, up to a number of bytes."""

    def __init__(self, db: Database, run: Run, most_bytes: int | None) -> None:
        self.hashes = run.members(*DISCOVERY_ROLES)["text_hash"].to_numpy()
        self.batches = picking.newest_first(db, run.corpus, self.hashes)
        self.most_bytes = most_bytes
        self.part: Part | None = None

    def __iter__(self) -> Iterator[pa.Table]:
        counted = size = 0
        for batch in self.batches:
            yield batch
            counted += batch.num_rows
            size += batch.nbytes
            if counted == len(self.hashes):
                return
            if self.most_bytes is not None and size >= self.most_bytes:
                self.part = Part(counted, len(self.hashes))
                return
