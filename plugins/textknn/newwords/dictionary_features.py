"""What the dictionary and jieba's HMM say about a candidate, whatever the corpus.

Candidates and entries are folded. A known word is described as if the dictionary lacked it.
"""

import numpy as np

from textknn.newwords.characters import LATIN, MAX_LENGTH, has_flag
from textknn.newwords.grams import last_characters, lengths_of, whole_spans
from textknn.newwords.usage import Features
from textknn.text import hmm, lexicon
from textknn.text.chinese import JIEBA_CHINESE
from textknn.text.codes import BASIC_PLANE
from textknn.text.dictionary import Entries
from textknn.text.jieba_data import jieba_hmm
from textknn.text.segmenter import Segmenter

# The least sum of frequencies. A short word list would make each character that it lacks common.
LEAST_TOTAL = 10**7
# The HMM's log probability of a character that it never saw in a state is raised to this.
LEAST_LOG_EMISSION = -20


def likeliest_cut(grams: np.ndarray, segmenter: Segmenter) -> Features:
    """How the dictionary would cut each candidate into two or more pieces.

    A piece is a word, a lone character, or a run of letters and digits.

    frequency                       the candidate's own, 0 if it is unknown
    length                          its characters
    pieces                          how many pieces the cut has
    head_length, tail_length        the characters of the first piece and of the last
    log_probability                 the sum over pieces of log(frequency / total frequency)
    head_frequency, tail_frequency  the frequencies of the first piece and of the last
    """
    codes, firsts, lasts = whole_spans(grams)
    lengths = lengths_of(grams)
    latin = has_flag(grams, LATIN)
    total = max(segmenter.total, LEAST_TOTAL)
    # Dynamic programming: element [n, row] describes the best cut of that row's first n characters.
    best = np.full((MAX_LENGTH + 1, len(grams)), -np.inf)
    best[0] = 0
    pieces, head_length, tail_length = np.zeros((3, *best.shape), np.int8)
    for stop in range(1, MAX_LENGTH + 1):
        rows = np.flatnonzero(lengths >= stop)
        for start in range(stop):
            frequency = segmenter.frequencies(codes, firsts[rows] + start, firsts[rows] + stop)
            is_piece = (frequency > 0) | (stop - start == 1) | latin[rows, start:stop].all(axis=1)
            is_piece &= stop - start < lengths[rows]
            score = best[start, rows] + np.log(np.maximum(frequency, 1) / total)
            is_better = is_piece & (score > best[stop, rows])
            better = rows[is_better]
            best[stop, better] = score[is_better]
            pieces[stop, better] = pieces[start, better] + 1
            head_length[stop, better] = head_length[start, better] if start else stop
            tail_length[stop, better] = stop - start
    whole = lengths, np.arange(len(grams))
    return {
        "frequency": segmenter.frequencies(codes, firsts, lasts),
        "length": lengths,
        "pieces": pieces[whole],
        "head_length": head_length[whole],
        "tail_length": tail_length[whole],
        "log_probability": best[whole],
        "head_frequency": segmenter.frequencies(codes, firsts, firsts + head_length[whole]),
        "tail_frequency": segmenter.frequencies(codes, lasts - tail_length[whole], lasts),
    }


def containing_words(grams: np.ndarray, entries: Entries) -> Features:
    """How many longer dictionary words start with a candidate, and how many end with it."""
    matcher = lexicon.Matcher.of(*whole_spans(grams))
    node, entry, start, stop = matcher.find(entries.codes, entries.offsets).T
    opens, closes = start == entries.offsets[entry], stop == entries.offsets[entry + 1]
    size = matcher.lexicon.size
    return {
        "opens_words": np.bincount(node[opens & ~closes], minlength=size)[matcher.nodes],
        "closes_words": np.bincount(node[closes & ~opens], minlength=size)[matcher.nodes],
    }


def edge_characters(grams: np.ndarray, entries: Entries, known: np.ndarray) -> Features:
    """How readily a candidate's first character starts words, and its last character ends them.

    first_words           the dictionary's other words of its length that start with that character
    first_words_share     those, over all the character's occurrences in the dictionary's words
    first_words_to_alone  those, over the character's frequency as a word of its own
    first_hmm             the HMM's log P(character | it starts a word) / P(character | it is alone)

    The features named last_ say the same of the last character and the ends of words.
    """
    lengths = lengths_of(grams)
    sizes = np.diff(entries.offsets)
    filled = sizes > 0
    in_any_word = np.bincount(entries.codes, minlength=BASIC_PLANE)
    features = {}
    for edge, state, characters, positions in (
        ("first", hmm.BEGIN, grams[:, 0], entries.offsets[:-1]),
        ("last", hmm.END, last_characters(grams), entries.offsets[1:] - 1),
    ):
        entry_edges = entries.codes[positions[filled]]
        numbers = _by_character_and_length(entry_edges, sizes[filled])
        totals = _by_character_and_length(entry_edges, sizes[filled], entries.frequencies[filled])
        words = numbers[characters, lengths] - known
        rows = np.clip(characters, *JIEBA_CHINESE) - JIEBA_CHINESE.first
        emission = np.maximum(jieba_hmm().emission[rows], LEAST_LOG_EMISSION)
        features[f"{edge}_words"] = words
        features[f"{edge}_words_share"] = words / (in_any_word[characters] - known + 1)
        features[f"{edge}_words_to_alone"] = (words + 1) / (totals[characters, 1] + 1)
        features[f"{edge}_hmm"] = emission[:, state] - emission[:, hmm.SINGLE]
    return features


def _by_character_and_length(
    characters: np.ndarray, lengths: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """A table of counts, or of summed weights. Its last row and column take all that is beyond."""
    shape = BASIC_PLANE, MAX_LENGTH + 2
    cells = np.ravel_multi_index((characters, lengths), shape, mode="clip")
    return np.bincount(cells, weights, minlength=shape[0] * shape[1]).reshape(shape)
