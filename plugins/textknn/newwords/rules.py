"""The rules that drop candidates. Each dropped candidate carries the name of the first that did."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textknn.languages import sentence
from textknn.newwords.observations import ENOUGH_PASSAGES
from textknn.newwords.statistics import Statistics
from textknn.text.folding import fold_text
from textknn.text.stopwords import stop_words

PASSES = ""  # In place of a rule's name, for a candidate that no rule drops.
REASONS = {
    "not a candidate": sentence(
        "a candidate has 2 to 10 letters, digits or characters, some Chinese"
    ),
    "known": sentence("the dictionary has it already"),
    "stop word": sentence("it is a stop word"),
    "rare": sentence("it occurs too seldom"),
    "junk": sentence("it occurs only in repeated text, such as an advert"),
    "quantity": sentence(
        "it is a number with its unit, or a measure word that mostly follows a number"
    ),
    "interjection": sentence("it is a repeated interjection"),
    "common characters": sentence("it has two or more very common characters"),
    "loose": sentence("it is frequent, has a very common character, and holds together weakly"),
    "fragment": sentence("it mostly occurs inside longer words"),
    "freedom": sentence("its neighbours on one side hardly vary"),
    "extension": sentence("it is a better candidate with something added"),
    "cohesion": sentence("its pieces occur together hardly more than by chance"),
    "cut-off": sentence("it is not sure enough to be a word, or it is a phrase of known words"),
    "top": sentence("better words filled the list"),
    # Why a join of the HMM's is removed.
    "function word": sentence(
        "it joins a particle, pronoun or other function word to its neighbour"
    ),
    "number": sentence("it joins a number to its neighbour"),
    "separate words": sentence(
        "its characters are usually words of their own, and it is unlike a name"
    ),
}

MEASURE_WORDS = (
    "个件次只条张位名本台辆架座家种类份项笔批套场届期年月日号天点分秒岁元块斤吨米页章层倍"
)
VERY_COMMON = "的了是不么吗呢吧"
# A digit before a unit, an ordinal, or a digit with no other letter or digit beside it.
QUANTITY = re.compile(rf"\d[{MEASURE_WORDS}万亿]|第\d|(?<![a-z\d])\d(?![a-z\d])")
# Nothing but interjections, or one character three times or more.
INTERJECTION = re.compile(r"[呵哈嘻嘿啊呀哦噢嗯哇啦哎唉呜哼喔嗷咦哟额呃嘎]+$|(.)\1\1+$")

# A candidate with a very common character is loose from this count up, if its SCP is below this.
LOOSE_COUNT, LOOSE_SCP = 10, 2e-4
# A candidate is a fragment if at least this share of its occurrences lie inside longer words.
FRAGMENT_SHARE = 0.9
# One that starts with a measure word is a quantity if more than this share follow a numeral.
QUANTITY_SHARE = 0.5


def explained(row: Mapping[str, Any], place: int) -> str:
    """A row of the new words or of the dropped candidates, in words."""
    rule = row.get("rule")
    verdict = (
        f"dropped by the rule '{rule}': {REASONS[rule]}" if rule else f"new word number {place}"
    )
    if row["count"] is None:
        return f"{row['word']}: {verdict}."
    return (
        f"{row['word']}: {verdict}. Count {row['count']:,}, cohesion {row['cohesion']:,.0f}, "
        f"left entropy {row['left_entropy']:.3f}, right entropy {row['right_entropy']:.3f}, "
        f"score {row['score']:.3f}."
    )


def explained_removal(row: Mapping[str, Any]) -> str:
    """A row of the removals, in words."""
    return (
        f"{row['word']}: removed by the rule '{row['rule']}': {REASONS[row['rule']]}. "
        f"Joined {row['count']:,} time{'s' * (row['count'] != 1)} by jieba's HMM, "
        f"wrongly with probability {row['score']:.3f}."
    )


def by_spelling(words: Sequence[str], known: np.ndarray) -> np.ndarray:
    """For each word, the first rule that drops it among those that need no counts."""
    verdicts = np.full(len(words), PASSES, object)
    for row, word in enumerate(fold_text("\n".join(words)).splitlines()):
        if known[row]:
            verdicts[row] = "known"
        elif QUANTITY.search(word):
            verdicts[row] = "quantity"
        elif INTERJECTION.match(word):
            verdicts[row] = "interjection"
        elif word in stop_words():
            verdicts[row] = "stop word"
        elif sum(map(word.count, VERY_COMMON)) > 1:
            verdicts[row] = "common characters"
    return verdicts


def by_counts(
    words: Sequence[str], statistics: Statistics, min_count: int, min_freedom: float
) -> np.ndarray:
    """For each word, the first rule that drops it among those that read its own statistics."""
    count = statistics.count
    folded = fold_text("\n".join(words)).splitlines()
    starts_with_measure = np.array([word[0] in MEASURE_WORDS for word in folded], bool)
    has_very_common = np.array([not set(word).isdisjoint(VERY_COMMON) for word in folded], bool)
    failures = {
        "rare": count < min_count,
        "junk": statistics.passages < np.minimum(count, ENOUGH_PASSAGES),
        "quantity": starts_with_measure & (statistics.after_number > QUANTITY_SHARE * count),
        "loose": has_very_common & (count >= LOOSE_COUNT) & (statistics.scp < LOOSE_SCP),
        "fragment": statistics.inside_known >= FRAGMENT_SHARE * count,
        "freedom": np.minimum(statistics.left_entropy, statistics.right_entropy) <= min_freedom,
    }
    return np.select(list(failures.values()), list(failures), PASSES).astype(object)


def by_nesting(
    words: Sequence[str], statistics: Statistics, rivals: np.ndarray, plausible: np.ndarray
) -> np.ndarray:
    """Of a word and its substring, keep the longer if their counts are close, else the shorter.

    Only a word that `rivals` marks can displace another. One that `plausible` marks stays beside
    its substring, as 经济学 does beside 经济.
    """
    is_fragment = _fragments(words, statistics, rivals)
    verdicts = np.where(is_fragment, "fragment", PASSES).astype(object)
    surviving_rivals = {words[row] for row in np.flatnonzero(rivals & ~is_fragment).tolist()}
    for row in np.flatnonzero(~plausible & ~is_fragment).tolist():
        if _substrings(words[row]) & surviving_rivals:
            verdicts[row] = "extension"
    return verdicts


def _fragments(words: Sequence[str], statistics: Statistics, rivals: np.ndarray) -> np.ndarray:
    """Whether each word is part of a rival, and lies mostly inside rivals and known words."""
    row_of = {word: row for row, word in enumerate(words)}
    holders_of = defaultdict(list)
    for row in np.flatnonzero(rivals).tolist():
        for part in _substrings(words[row]) & row_of.keys():
            holders_of[part].append(words[row])
    is_fragment = np.zeros(len(words), bool)
    for part, holders in holders_of.items():
        # Where one holder holds another, the shorter one's count includes the longer one's.
        shortest = [word for word in holders if _substrings(word).isdisjoint(holders)]
        row = row_of[part]
        inside = sum(statistics.count[row_of[word]] for word in shortest)
        inside += statistics.inside_known[row]
        is_fragment[row] = inside >= FRAGMENT_SHARE * statistics.count[row]
    return is_fragment


def _substrings(word: str) -> set[str]:
    """The proper substrings of two or more characters."""
    return {
        word[start : start + length]
        for length in range(2, len(word))
        for start in range(len(word) - length + 1)
    }
