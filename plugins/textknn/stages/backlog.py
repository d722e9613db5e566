"""How many of a corpus's unlabelled texts a run reads.

Discovery and self-training each learn from a bounded sample. So of a backlog that is far larger, a
run takes only the texts with the least hashes, and no stage's work grows with the rest.
"""

from datetime import date
from statistics import fmean

from textknn.settings.corpus import CorpusSettings
from textknn.store import opening, texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.text.hashing import last_hash

# Self-training takes its pool from the least hashes too. These leave it the pool that it would have
# had, even if most of the texts are near-duplicates of held-out ones.
TEXTS_WANTED, TEXTS_WANTED_PER_LABEL = 100_000, 2
# Of discovery's sample. The rest is room for the labelled texts, which are all read.
SAMPLE_FILLED = 0.7
# A corpus is read whole up to this many times what is wanted. So one that fits discovery's sample
# always is, though its length is only estimated.
MARGIN = 2
TEXTS_MEASURED = 1000


def last_hash_read(
    db: Database, corpus: Corpus, day: date, census: opening.Census, settings: CorpusSettings
) -> int:
    """The hash up to which a run for the day reads the texts that nobody has labelled."""
    wanted = max(TEXTS_WANTED, TEXTS_WANTED_PER_LABEL * census.labels)
    if settings.discover and census.texts > MARGIN * wanted:
        wanted = max(wanted, _wanted_by_discovery(db, corpus, day, census, settings))
    is_whole = census.texts <= MARGIN * wanted
    return last_hash(1 if is_whole else wanted / census.texts)


def _wanted_by_discovery(
    db: Database, corpus: Corpus, day: date, census: opening.Census, settings: CorpusSettings
) -> int:
    """How many texts fill discovery's sample. All, if the user's thresholds are counts in all."""
    if settings.ranking == "thresholds" or settings.min_word_count:
        return census.texts
    # An excerpt is no longer than its text, so any error is towards reading more.
    excerpts = texts.excerpts(db, corpus, opening.first_hashes(db, corpus, day, TEXTS_MEASURED))
    return int(SAMPLE_FILLED * settings.sample_characters / fmean(map(len, excerpts.values())))
