"""What the ranking knows about a candidate.

Known words are the ranking's positive examples, so every feature of a known word is what it would
be if the dictionary lacked that one word.
"""

import numpy as np

from textknn.newwords.characters import HAN, LATIN, MAX_LENGTH, classes
from textknn.newwords.grams import cohesion, lengths_of, split_spans, whole_spans
from textknn.newwords.usage import Sample, find_usage
from textknn.text import lexicon
from textknn.text.chinese import JIEBA_CHINESE
from textknn.text.dictionary import Entries
from textknn.text.folding import fold
from textknn.text.hmm import STATES
from textknn.text.jieba_data import jieba_hmm
from textknn.text.segmenter import Segmenter
from textknn.threads import CORES, in_threads

Features = dict[str, np.ndarray]

# A short word list would make every character that it lacks look common.
LEAST_TOTAL = 10**7


def describe(sample: Sample, segmenter: Segmenter, min_count: int) -> tuple[np.ndarray, Features]:
    """The sample's candidates and their features. `frequency` is above 0 for known words."""
    spans, usage = find_usage(sample, min_count)
    starts, stops = split_spans(spans)
    pieces, nodes = lexicon.build(spans.ravel(), starts, stops)
    uses = np.zeros(pieces.size)
    uses[nodes[:, 0, -1]] = usage["uses"]

    rows = (spans[:, 1] != 0) & (classes()[spans] & HAN).any(axis=1)
    grams, nodes = spans[rows], nodes[rows]
    if not len(grams):
        return grams, {}
    folded = fold(grams.ravel()).reshape(grams.shape)
    features = {name: column[rows] for name, column in usage.items()}
    features |= _best_path(folded, segmenter)
    features |= _counts(sample, pieces, nodes, uses, features)
    entries = segmenter.base_entries()
    features |= _containing_words(folded, entries)
    features |= _siblings(nodes, features)
    features |= _edge_characters(folded, entries, features["frequency"])
    return grams, features


def _best_path(grams: np.ndarray, segmenter: Segmenter) -> Features:
    """How the dictionary would cut each candidate into at least two pieces. A Latin run is one."""
    lengths = lengths_of(grams)
    first = np.arange(len(grams)) * MAX_LENGTH
    best = np.full((MAX_LENGTH + 1, len(grams)), -np.inf)
    best[0] = 0
    pieces, head, tail = np.zeros((3, *best.shape), np.int8)
    frequency = np.zeros(len(grams), np.int64)
    latin = classes()[grams] & LATIN > 0
    total = max(segmenter.total, LEAST_TOTAL)
    for stop in range(1, MAX_LENGTH + 1):
        rows = np.flatnonzero(lengths >= stop)
        for start in range(stop):
            found = segmenter.frequencies(grams.ravel(), first[rows] + start, first[rows] + stop)
            usable = (found > 0) | (stop - start == 1) | latin[rows, start:stop].all(axis=1)
            if start == 0:
                frequency[rows] = found
                usable &= lengths[rows] > stop
            score = best[start, rows] + np.log(np.maximum(found, 1) / total)
            usable &= score > best[stop, rows]
            better = rows[usable]
            best[stop, better] = score[usable]
            pieces[stop, better] = pieces[start, better] + 1
            head[stop, better] = head[start, better] if start else stop
            tail[stop, better] = stop - start
    end = lengths, np.arange(len(grams))
    return {
        "frequency": frequency,
        "length": lengths,
        "pieces": pieces[end],
        "head_length": head[end],
        "tail_length": tail[end],
        "path": best[end],
        "head_frequency": segmenter.frequencies(grams.ravel(), first, first + head[end]),
        "tail_frequency": segmenter.frequencies(
            grams.ravel(), first + lengths - tail[end], first + lengths
        ),
    }


def _counts(
    sample: Sample, pieces: lexicon.Lexicon, nodes: np.ndarray, uses: np.ndarray, known: Features
) -> Features:
    """A candidate's count against those of its pieces, in the sample."""
    breaks = np.flatnonzero(sample.codes == 0)
    bounds = breaks[np.linspace(0, len(breaks) - 1, CORES + 1).astype(int)]
    nothing = np.zeros(pieces.size, bool)

    def count(part: int) -> np.ndarray:
        return lexicon.scan(pieces, sample.codes, bounds[part : part + 2], nothing)[0]

    counts = np.sum(list(in_threads(count, range(CORES))), axis=0)[nodes]
    characters = len(sample.codes) - len(breaks)
    ratio, scp = cohesion(counts, nodes[:, 1] != 0, characters)
    rows, whole, own = np.arange(len(nodes)), counts[:, 0, -1], known["uses"]
    head, tail = _end_pieces(known)
    # A known word's uses would be uses of its pieces too, if it were unknown.
    freed = np.where(known["frequency"] > 0, own, 0)
    head_share, tail_share = (
        own / np.maximum(uses[nodes[end]] + freed, own) for end in (head, tail)
    )
    return {
        "texts": own * known["spread"],
        "cohesion": ratio,
        "scp": scp,
        "surprise": np.log(own / characters) - known["path"],
        "whole_share": own / whole,
        "head_share": head_share,
        "tail_share": tail_share,
        "most_share": np.maximum(head_share, tail_share),
        "least_share": np.minimum(head_share, tail_share),
        "head_count_share": whole / counts[head],
        "tail_count_share": whole / counts[tail],
        "prefix_share": whole / counts[rows, 0, known["length"] - 2],
        "suffix_share": whole / counts[:, 1, 0],
        "freedom": np.minimum(known["left_entropy"], known["right_entropy"]),
        "variety": np.minimum(known["left_variety"], known["right_variety"]),
        "commonest": np.maximum(known["left_commonest"], known["right_commonest"]),
    }


def _end_pieces(known: Features) -> tuple[tuple, tuple]:
    """Where the first and last piece of each best path are, in the layout of `split_spans`."""
    rows = np.arange(len(known["length"]))
    return (rows, 0, known["head_length"] - 1), (
        rows,
        1,
        known["length"] - known["tail_length"] - 1,
    )


def _siblings(nodes: np.ndarray, known: Features) -> Features:
    """Whether other candidates with the same first or last piece are words: 很 starts phrases."""
    weight = np.clip(known["freedom"], 0, 2).astype(float) * (known["surprise"] > 1)
    words = weight * (known["frequency"] > 0)
    features = {}
    for name, end in zip(("head", "tail"), _end_pieces(known), strict=True):
        family = nodes[end] * (MAX_LENGTH + 1) + known["length"]
        others = np.bincount(family, weight)[family] - weight + 1
        features[f"{name}_siblings"] = others
        features[f"{name}_sibling_share"] = (
            np.bincount(family, words)[family] - words + 0.2
        ) / others
    return features


def _containing_words(grams: np.ndarray, entries: Entries) -> Features:
    """How many longer dictionary words start with a candidate, and how many end with it."""
    words, nodes = matcher = lexicon.Matcher.of(*whole_spans(grams))
    node, entry, start, stop = matcher.find(entries.codes, entries.offsets).T
    opens, closes = start == entries.offsets[entry], stop == entries.offsets[entry + 1]
    return {
        "opens_words": np.bincount(node[opens & ~closes], minlength=words.size)[nodes],
        "closes_words": np.bincount(node[closes & ~opens], minlength=words.size)[nodes],
    }


def _edge_characters(grams: np.ndarray, entries: Entries, frequency: np.ndarray) -> Features:
    """How readily a candidate's first and last characters start and end words, or stand alone."""
    lengths = lengths_of(grams)
    sizes = np.diff(entries.offsets)
    emission = jieba_hmm().emission
    features = {}
    for name, state, own, others in (
        ("first", "B", grams[:, 0], entries.offsets[:-1]),
        ("last", "E", grams[np.arange(len(grams)), lengths - 1], entries.offsets[1:] - 1),
    ):
        edge = np.minimum(entries.codes[others[sizes > 0]], 0xFFFF) * (MAX_LENGTH + 2)
        cells = edge + np.minimum(sizes[sizes > 0], MAX_LENGTH + 1)
        shape = 0x10000, MAX_LENGTH + 2
        kinds = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
        mass = np.bincount(cells, entries.frequencies[sizes > 0], np.prod(shape)).reshape(shape)
        alike = kinds[own, lengths] - (frequency > 0)
        features[f"{name}_alike"] = alike
        features[f"{name}_alike_share"] = alike / (
            np.bincount(entries.codes, minlength=0x10000)[own] - (frequency > 0) + 1
        )
        features[f"{name}_alike_to_alone"] = (alike + 1) / (mass[own, 1] + 1)
        emitted = np.maximum(emission[np.clip(own, *JIEBA_CHINESE) - JIEBA_CHINESE.first], -20)
        features[f"{name}_hmm"] = emitted[:, STATES.index(state)] - emitted[:, STATES.index("S")]
    return features
