"""The terms of the cut-off's model: a candidate's features, on scales where they add up.

The features are defined where they are computed: in `usage`, `neighbours`, `word_classes` and the
two modules of features. None comes from the network, whose scores move from one fit to the next.
"""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from textknn.newwords.characters import FUNCTION, HAN, LATIN, NUMERAL, SHORT_LENGTH, has_flag
from textknn.newwords.grams import last_characters
from textknn.newwords.neighbours import BOUNDNESS_SCALE
from textknn.newwords.usage import Features
from textknn.newwords.word_classes import WordClass

# Each piece past the second adds about this much log lift to any stretch of text that is repeated.
LIFT_PER_PIECE = 4
# Beyond these, more uses, lift or freedom are no more evidence.
MOST_USES, MOST_LOG_LIFT, MOST_FREEDOM = 100, 14, 3
HALF_TRUST_USES = 3  # A share of 1 says little of a candidate that is used twice.
SHARE_FLOOR = 0.01  # Keeps the log of a small share from outweighing all else.

NO_TERM_STARTS = (WordClass.ADVERB, WordClass.PARTICLE, WordClass.NUMBER, WordClass.POSITION)
NO_TERM_ENDS = (*NO_TERM_STARTS, WordClass.VERB, WordClass.ADJECTIVE)


class Shape(IntEnum):
    """How the dictionary cuts a candidate. Each shape has weights of its own."""

    PAIR = 0  # Into two characters: 碧/瑶.
    CHARACTERS = 1  # Into three or more: 常/峙/节.
    SUFFIXED = 2  # It holds a word, and ends with a character: 预制/菜.
    PREFIXED = 3  # It starts with a character, and ends with a word: 乔/大户.
    WORDS = 4  # It starts and ends with a word: 共享/单车.


def shapes_of(features: Features) -> np.ndarray:
    """Each candidate's Shape."""
    tests = {
        Shape.PAIR: features["length"] == 2,
        Shape.CHARACTERS: features["pieces"] == features["length"],
        Shape.SUFFIXED: features["tail_length"] == 1,
        Shape.PREFIXED: features["head_length"] == 1,
    }
    return np.select(list(tests.values()), list(tests), Shape.WORDS)


def are_clauses(features: Features) -> np.ndarray:
    """Whether each candidate is made of words that cannot form a name or a term: 非常/生气."""
    opens_badly = np.isin(features["head_class"], NO_TERM_STARTS)
    closes_badly = np.isin(features["tail_class"], NO_TERM_ENDS)
    return (shapes_of(features) == Shape.WORDS) & (opens_badly | closes_badly)


def terms_of(grams: np.ndarray, features: Features) -> Iterator[tuple[str, np.ndarray]]:
    """Each term's name, and its value for each candidate."""
    yield "constant", np.ones(len(grams))
    yield from _counts(features)
    yield from _neighbours(features)
    yield from _spelling(grams, features)
    for end in ("head", "tail"):
        for kind in WordClass:
            yield f"{end} is {kind.name.lower()}", features[f"{end}_class"] == kind


def _counts(features: Features) -> Iterator[tuple[str, np.ndarray]]:
    """How often it is used, and how that compares with its pieces."""
    log_lift = features["log_lift"] - LIFT_PER_PIECE * (features["pieces"] - 2)
    yield "log uses", np.log(np.minimum(features["uses"], MOST_USES))
    yield "1 / uses", 1 / features["uses"]
    yield "log lift", np.clip(log_lift, 0, MOST_LOG_LIFT)
    yield "log cohesion", np.clip(np.log(features["cohesion"]), 0, MOST_LOG_LIFT)
    yield "spread", features["spread"]
    yield "share joined", features["joins"] / features["uses"]
    yield "whole share", features["whole_share"]
    for name in ("head", "tail", "headless", "tailless", "head_sibling", "tail_sibling"):
        yield f"log {name.replace('_', ' ')} share", np.log(features[f"{name}_share"] + SHARE_FLOOR)
    trust = features["uses"] / (features["uses"] + HALF_TRUST_USES)
    shares = {
        "most share": features["most_share"],
        "least share": features["least_share"],
        "least inner share": np.minimum(features["headless_share"], features["tailless_share"]),
    }
    # Pieces that are used for little else make a word, but not in a stock phrase.
    could_be_term = ~are_clauses(features)
    freedom = np.minimum(features["freedom"], MOST_FREEDOM)
    for name, share in shares.items():
        yield name, share * could_be_term * trust
        yield f"{name} * freedom", share * could_be_term * freedom
    for end in ("head", "tail"):
        yield f"log {end} siblings", np.log(features[f"{end}_siblings"])


def _neighbours(features: Features) -> Iterator[tuple[str, np.ndarray]]:
    """What stands on each side of it."""
    yield "freedom", np.minimum(features["freedom"], MOST_FREEDOM)
    yield "commonest neighbour", features["commonest"]
    for side in ("left", "right"):
        yield f"{side} entropy", np.minimum(features[f"{side}_entropy"], MOST_FREEDOM)
        for name in ("boundary", "function", "numeral", "alone"):
            yield f"{side} {name}", features[f"{side}_{name}"]
        yield f"log {side} stranded", np.log1p(features[f"{side}_stranded"] / BOUNDNESS_SCALE)


def _spelling(grams: np.ndarray, features: Features) -> Iterator[tuple[str, np.ndarray]]:
    """What the dictionary says of its pieces and its characters."""
    numerals = has_flag(grams, NUMERAL) & has_flag(grams, HAN)
    yield "extra pieces", np.minimum(features["pieces"] - 2, 3)
    yield "clause", are_clauses(features)
    yield "long term", features["length"] > SHORT_LENGTH
    yield "has Latin", has_flag(grams, LATIN).max(axis=1)
    yield "has a function character", has_flag(grams, FUNCTION).max(axis=1)
    yield "has a numeral", numerals.max(axis=1)
    yield "doubled", grams[:, 0] == grams[:, 1]
    yield "spelled as a name", features["spelled_as_name"]
    yield "surname", np.sqrt(features["surname_share"])
    yield "given name", np.sqrt(features["given_name_share"])
    yield (
        "surname and given name",
        np.sqrt(features["surname_share"] * features["given_name_share"]),
    )
    yield "log piece probability", features["log_probability"] / features["pieces"]
    for end, edge, characters in (
        ("head", "first", grams[:, 0]),
        ("tail", "last", last_characters(grams)),
    ):
        is_lone = features[f"{end}_length"] == 1
        yield f"log {end} frequency", np.log1p(features[f"{end}_frequency"])
        yield f"{end} is a function character", is_lone & has_flag(characters, FUNCTION)
        yield f"log {edge} words", np.log1p(features[f"{edge}_words"])
        yield f"{edge} words share", np.sqrt(features[f"{edge}_words_share"])
        yield f"log {edge} words to alone", np.log(features[f"{edge}_words_to_alone"]).clip(max=0)
        yield f"{edge} HMM", features[f"{edge}_hmm"].clip(-5, 5)
