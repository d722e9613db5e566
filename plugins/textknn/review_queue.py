"""Keeping a corpus's review queue: a bounded sample of its unlabelled texts, in a useful order.

The sample is *drawn* from the whole corpus, which reads the lake. It is *ordered* from copies
in Postgres, so that the order can follow the labels as they are given. Neither takes an engine.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.features.rows import chunks
from textknn.pipeline import ordering
from textknn.store import picking, queues, texts
from textknn.store.corpora import Corpus, exists, try_to_lock
from textknn.store.database import Database, connect
from textknn.store.waiting import first_labels_score
from textknn.text.near_duplicates import in_fifth, signatures

# After so many saves, the pages have the sample ordered again, and drawn again.
SAVES_TO_REORDER, SAVES_TO_REDRAW = 20, 500
# Where most texts are near-duplicates, this many times as many are looked at, until half of a
# sample is found.
WIDENING = 8
# So many whole texts are in memory at a time.
TEXTS_AT_ONCE = 500
# The queue provides for a held-out fifth so many labels before one is taken from its texts.
LABELS_FORESEEN = 50


def fill(corpus: Corpus) -> None:
    """Make the queue if it has never been made. Otherwise this costs one query."""
    with connect() as db:
        if queues.state(db, corpus).drawn_from is None:
            update(db, corpus, SAVES_TO_REORDER)


def refresh(corpus: Corpus) -> None:
    """Bring the queue up to date, unless other work is in the way. Pages call it afterwards."""
    with connect() as db:
        is_free = try_to_lock(db, corpus, "answers") and queues.try_to_lock(db, corpus)
        if is_free and exists(db, corpus):
            update(db, corpus, SAVES_TO_REORDER)


def update(db: Database, corpus: Corpus, patience: int) -> None:
    """Make the queue anew if records or answers have changed, or after `patience` saves."""
    queues.lock(db, corpus)
    state = queues.state(db, corpus)
    must_draw = state.is_stale or state.saves_since_drawn >= SAVES_TO_REDRAW
    if not must_draw and state.saves_since_ordered < patience:
        return
    labelled = queues.labelled(db, corpus)
    sample = _drawn(db, corpus, labelled) if must_draw else queues.queued(db, corpus)
    is_done = np.isin(sample, labelled["text_hash"].to_numpy())
    order = _ordered(db, corpus, sample[~is_done], labelled, done=sample[is_done])
    # Labelled texts are not listed. They stay at the head, where an undo brings them back.
    queues.store(db, corpus, [*sample[is_done].tolist(), *order], state, drawn=must_draw)


def _drawn(db: Database, corpus: Corpus, labelled: pa.Table) -> np.ndarray:
    """A new sample, in which no text is a near-duplicate of another or of a labelled one."""
    known = labelled["text_hash"].to_numpy()
    size = ordering.CANDIDATES
    while True:
        candidates = _candidates(db, corpus, size, labelled.num_rows)
        is_all = len(candidates) < size
        candidates = candidates[~np.isin(candidates, known)]
        if not len(candidates):
            return candidates
        # Most of them will be candidates next time too, and the lake need not be read again.
        texts.keep_excerpts(db, corpus, candidates[: ordering.CANDIDATES].tolist())
        keys = _signatures(db, corpus, np.concatenate([known, candidates]))
        sample = candidates[ordering.sampled(keys, len(known))]
        if is_all or 2 * len(sample) >= ordering.SAMPLE_TEXTS:
            return sample
        size *= WIDENING


def _candidates(db: Database, corpus: Corpus, size: int, labels: int) -> np.ndarray:
    """Unlabelled texts, by hash. Once labels are many, the least confident come before those."""
    if labels <= ordering.MOST_LABELLED:
        return queues.unlabelled_sample(db, corpus, size)
    unsure = queues.least_confident(db, corpus, size)
    if len(unsure) == size:
        return unsure
    by_hash = queues.unlabelled_sample(db, corpus, size)
    return np.concatenate([unsure, by_hash[~np.isin(by_hash, unsure)]])[:size]


def _signatures(db: Database, corpus: Corpus, hashes: np.ndarray) -> pa.ChunkedArray:
    """The near-duplicate keys of some texts, in their order.

    Those of short texts are made anew, which is quicker than finding them all over a large lake.
    """
    short = queues.short_texts(db, corpus, hashes)
    others = np.setdiff1d(hashes, short["text_hash"].to_numpy())
    keys = pa.chunked_array([signatures(short["text"]), picking.signatures(db, corpus, others)])
    found = pa.array(np.concatenate([short["text_hash"].to_numpy(), others]))
    return keys.take(pc.index_in(hashes, found))


def _ordered(
    db: Database, corpus: Corpus, sample: np.ndarray, labelled: pa.Table, done: np.ndarray
) -> list[int]:
    """The sample's hashes in order. `done` has those of the texts that have left it."""
    if not len(sample):
        return []
    hashes = labelled["text_hash"].to_numpy()
    are_many = len(hashes) > ordering.MOST_LABELLED
    known = np.union1d(hashes[: ordering.MOST_LABELLED], done)
    texts.keep_excerpts(db, corpus, np.union1d(sample, known).tolist())
    # The quick SVM must see what the model will. Excerpts are enough to keep a queue varied.
    _store_readings(db, corpus, sample[:0] if are_many else np.union1d(sample, known))
    examples = queues.excerpts(db, corpus, known)
    labels = labelled["label"].take(texts.positions(examples["text_hash"].to_numpy(), hashes))
    waiting = queues.excerpts(db, corpus, sample)
    # With many labels the champion knows more than a quick SVM would.
    has_answers = are_many and pc.count(waiting["confidence"]).as_py()
    confidence = waiting["confidence"].fill_null(0).to_numpy() if has_answers else None
    held_out = in_fifth(waiting["text_hash"].to_numpy()) & _will_score(labelled)
    order = ordering.teaching_order(
        waiting["text"], examples["text"], labels.to_pylist(), held_out, confidence
    )
    return waiting["text_hash"].to_numpy()[list(order)].tolist()


def _store_readings(db: Database, corpus: Corpus, hashes: np.ndarray) -> None:
    """Have in Postgres what a model reads of these texts, and of no others."""
    unread = queues.unread(db, corpus, hashes)
    for span in chunks(len(unread), TEXTS_AT_ONCE):
        bodies = texts.fetch(db, corpus, unread[span])
        readings = ordering.as_read(bodies["text"]).to_pylist()
        queues.add_readings(db, corpus, bodies["text_hash"].to_pylist(), readings)
    queues.keep_readings(db, corpus, hashes)


def _will_score(labelled: pa.Table) -> bool:
    """Whether the queue's texts will be among the held-out ones, now or soon."""
    corrected = pc.sum(labelled["corrected"], min_count=0).as_py()
    return first_labels_score(corrected + LABELS_FORESEEN, labelled.num_rows + LABELS_FORESEEN)
