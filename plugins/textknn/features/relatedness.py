"""How strongly two words are related, by how often they share a paragraph."""

import numpy as np

from textknn.compiled import inner, kernel
from textknn.features.rows import Rows, chunks
from textknn.threads import in_threads

# These two bounds keep the work linear in the corpus and the result linear in the vocabulary.
RELATED_WORDS = 64
PARAGRAPH_WORDS = 256
WORDS_PER_TASK = 4096


def related_words(paragraphs: Rows, width: int, least: int) -> Rows:
    """Row i holds RP(i, j) for the words j that are most related to word i.

    RP(i, j) = PF(i and j) / (PF(i) + PF(j) - PF(i and j)), where PF counts paragraphs. It is 0 if
    PF(i and j) < least.
    """
    starts, stops = paragraphs.offsets[:-1], paragraphs.offsets[1:]
    # A paragraph of more than PARAGRAPH_WORDS words counts as several.
    long = np.flatnonzero(stops - starts > PARAGRAPH_WORDS)
    cuts = [np.arange(starts[row], stops[row], PARAGRAPH_WORDS) for row in long]
    pieces = paragraphs._replace(offsets=np.unique(np.concatenate([paragraphs.offsets, *cuts])))
    postings = pieces.transposed(width)

    def relate(words: slice) -> Rows:
        return _related(pieces, postings, words.start, words.stop, least)

    return Rows.stacked(list(in_threads(relate, chunks(width, WORDS_PER_TASK))))


@kernel
def _related(paragraphs: Rows, postings: Rows, first: int, last: int, least: int) -> Rows:
    """Rows `first` to `last` of `related_words`. `postings` lists the paragraphs of each word."""
    offsets, words, _ = paragraphs
    posting_offsets, posted_paragraphs, _ = postings
    # For the word in hand: the paragraphs that it shares with each other word, and those words.
    shared = np.zeros(len(posting_offsets) - 1, np.int32)
    partners = np.empty(len(shared) + 1, np.int32)
    best_offsets = np.zeros(last - first + 1, np.int64)
    best_words = np.empty((last - first) * RELATED_WORDS + 1, np.int32)
    strengths = np.empty(len(best_words), np.float32)
    size = 0
    for word in range(first, last):
        own = posted_paragraphs[posting_offsets[word] : posting_offsets[word + 1]]
        partner_count, start = 0, size
        for paragraph in own:
            for other in words[offsets[paragraph] : offsets[paragraph + 1]]:
                # Written each time, but kept only when first met. That spares a branch.
                partners[partner_count] = other
                partner_count += shared[other] == 0
                shared[other] += 1
        for other in partners[:partner_count]:
            both, shared[other] = shared[other], 0
            if both < least or other == word:
                continue
            either = len(own) + posting_offsets[other + 1] - posting_offsets[other] - both
            _insert(best_words, strengths, start, size, other, np.float32(both / either))
            size = min(size + 1, start + RELATED_WORDS)
        best_offsets[word - first + 1] = size
    return Rows(best_offsets, best_words[:size].copy(), strengths[:size].copy())


@inner
def _insert(
    words: np.ndarray, strengths: np.ndarray, start: int, stop: int, word: int, strength: np.float32
) -> None:
    """Add to the list from `start` to `stop`, strongest first. A tie goes to the lower word.

    It writes at `stop` too, so the arrays need one spare place.
    """
    at = stop
    while at > start and (strength, -word) > (strengths[at - 1], -words[at - 1]):
        strengths[at], words[at] = strengths[at - 1], words[at - 1]
        at -= 1
    strengths[at], words[at] = strength, word


@kernel
def affinity(texts: Rows, related: Rows) -> np.ndarray:
    """For each word i of each text d: a(i, d), the mean of RP(i, j) over d's other words j."""
    offsets, words, _ = texts
    related_offsets, partners, strengths = related
    present = np.zeros(len(related_offsets) - 1, np.float32)
    means = np.zeros(len(words), np.float32)
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        for word in words[start:stop]:
            present[word] = 1
        for at in range(start, stop):
            total = np.float32(0)
            for pair in range(related_offsets[words[at]], related_offsets[words[at] + 1]):
                total += strengths[pair] * present[partners[pair]]
            means[at] = total / max(stop - start - 1, 1)
        for word in words[start:stop]:
            present[word] = 0
    return means
