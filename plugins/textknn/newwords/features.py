"""What the ranking knows about a candidate, and the part of it that compares counts in the sample.

Known words are the network's positive examples, so every feature of a known word is what it would
be if the dictionary lacked that one word. A candidate's head and tail are the first and last of the
pieces into which the dictionary would then cut it.
"""

import numpy as np

from textknn.newwords import dictionary_features, word_classes
from textknn.newwords.characters import BOUNDARY, MAX_LENGTH
from textknn.newwords.grams import are_candidates
from textknn.newwords.marking import Sample
from textknn.newwords.splits import Splits, pieces_of
from textknn.newwords.usage import Features, Floors, find_usage, in_parts
from textknn.text import lexicon
from textknn.text.folding import fold
from textknn.text.segmenter import Segmenter
from textknn.threads import CORES, in_threads

# A sibling weighs as much as its freedom, up to this, and nothing unless its log lift exceeds this.
MOST_SIBLING_WEIGHT, LEAST_SIBLING_LOG_LIFT = 2, 1
# The share of known words that is assumed among the siblings of a candidate that has none.
PRIOR_SIBLING_SHARE = 0.2


def describe(sample: Sample, segmenter: Segmenter, floors: Floors) -> tuple[np.ndarray, Features]:
    """The sample's candidates and their features. `frequency` is above 0 for known words."""
    spans, usage = find_usage(sample, floors)
    chosen = are_candidates(spans)
    grams = spans[chosen]
    if not len(grams):
        return grams, {}
    pieces, span_splits = pieces_of(spans)
    uses_by_node = np.zeros(pieces.size)
    uses_by_node[span_splits.whole] = usage["uses"]
    splits = Splits(span_splits.nodes[chosen])
    folded = fold(grams.ravel()).reshape(grams.shape)
    entries = segmenter.base_entries()

    features = {name: column[chosen] for name, column in usage.items()}
    features |= dictionary_features.likeliest_cut(folded, segmenter)
    features |= _against_pieces(sample, pieces, splits, uses_by_node, features)
    features |= _both_sides(features)
    features |= dictionary_features.containing_words(folded, entries)
    features |= _siblings(splits, features, floors.uses)
    features |= dictionary_features.edge_characters(folded, entries, features["frequency"] > 0)
    features |= word_classes.of_pieces(folded, features)
    features |= word_classes.in_names(folded, entries, features["frequency"] > 0)
    return grams, features


def _against_pieces(
    sample: Sample,
    pieces: lexicon.Lexicon,
    splits: Splits,
    uses_by_node: np.ndarray,
    features: Features,
) -> Features:
    """How often a candidate is found, against its pieces. A count includes what is not a use.

    texts                   about how many texts use it
    cohesion, scp           as in `Splits.cohesion_and_scp`
    log_lift                log(its uses / the uses that its pieces' dictionary frequencies predict)
    whole_share             its uses / its count
    head_share, tail_share  its uses / that piece's uses
    most_share, least_share the higher and the lower of those two
    head_count_share, tail_count_share  its count / that piece's count
    prefix_share, suffix_share          its count / the count without its last or first character
    headless_share, tailless_share      its count / the count without its head or its tail

    Unlike cohesion, lift does not grow with the size of the corpus.
    """
    counts = _count_nodes(sample, pieces)
    characters = int(np.count_nonzero(sample.codes != BOUNDARY))
    cohesion, scp = splits.cohesion_and_scp(counts, characters)
    count, uses = counts[splits.whole], features["uses"]
    head, tail = _heads_and_tails(splits, features)
    # A known word's uses would be uses of its pieces too, if it were unknown.
    freed = np.where(features["frequency"] > 0, uses, 0)
    head_share = uses / np.maximum(uses_by_node[head] + freed, uses)
    tail_share = uses / np.maximum(uses_by_node[tail] + freed, uses)
    return {
        "texts": uses * features["spread"],
        "cohesion": cohesion,
        "scp": scp,
        "log_lift": np.log(uses / characters) - features["log_probability"],
        "whole_share": uses / count,
        "head_share": head_share,
        "tail_share": tail_share,
        "most_share": np.maximum(head_share, tail_share),
        "least_share": np.minimum(head_share, tail_share),
        "head_count_share": count / counts[head],
        "tail_count_share": count / counts[tail],
        "prefix_share": count / counts[splits.heads(features["length"] - 1)],
        "suffix_share": count / counts[splits.tails(1)],
        "headless_share": count / counts[splits.tails(features["head_length"])],
        "tailless_share": count
        / counts[splits.heads(features["length"] - features["tail_length"])],
    }


def _count_nodes(sample: Sample, pieces: lexicon.Lexicon) -> np.ndarray:
    """How often each string of a lexicon occurs in the sample."""
    boundaries = np.flatnonzero(sample.codes == BOUNDARY)

    def count(part: np.ndarray) -> np.ndarray:
        return lexicon.count(pieces, sample.codes[part[0] : part[-1]])

    parts = in_parts(boundaries, len(sample.codes) // CORES + 1)
    return np.sum(list(in_threads(count, parts)), axis=0)


def _both_sides(features: Features) -> Features:
    """The entropy, variety and commonest neighbour on the side where each is less like a word's."""
    return {
        "freedom": np.minimum(features["left_entropy"], features["right_entropy"]),
        "variety": np.minimum(features["left_variety"], features["right_variety"]),
        "commonest": np.maximum(features["left_commonest"], features["right_commonest"]),
    }


def _heads_and_tails(splits: Splits, features: Features) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of each candidate's head and tail."""
    before_tail = features["length"] - features["tail_length"]
    return splits.heads(features["head_length"]), splits.tails(before_tail)


def _siblings(splits: Splits, features: Features, min_uses: int) -> Features:
    """Whether a candidate's head or tail tends to form words: 很 starts phrases, and 菜 ends words.

    Its siblings are the other frequent candidates of its length with the same head, or tail.

    head_siblings, tail_siblings            their total weight, plus 1
    head_sibling_share, tail_sibling_share  the share of that weight that known words have
    """
    weight = np.clip(features["freedom"], 0, MOST_SIBLING_WEIGHT).astype(float)
    weight *= (features["log_lift"] > LEAST_SIBLING_LOG_LIFT) & (features["uses"] >= min_uses)
    known_weight = weight * (features["frequency"] > 0)
    siblings = {}
    for end, piece in zip(("head", "tail"), _heads_and_tails(splits, features), strict=True):
        # One number for each pair of a piece and a length.
        family = piece * (MAX_LENGTH + 1) + features["length"]
        total = np.bincount(family, weight)[family] - weight + 1
        known = np.bincount(family, known_weight)[family] - known_weight + PRIOR_SIBLING_SHARE
        siblings[f"{end}_siblings"] = total
        siblings[f"{end}_sibling_share"] = known / total
    return siblings
