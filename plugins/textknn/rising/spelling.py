"""What a word's spelling says of it: whether it can be a topic, and how much like a name it is."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from textknn.newwords.characters import can_be_in_word
from textknn.rising.tokens import Tokens
from textknn.text.codes import decode_strings, encode
from textknn.text.jieba_data import jieba_entries, jieba_tags
from textknn.text.personal import is_personal
from textknn.text.segmenter import Segmenter
from textknn.text.stopwords import stop_words

# A number, with any unit of time, money or count. 901路 and 7号线 are names.
_AMOUNT = re.compile(
    r"第?[-.0-9〇零一二两三四五六七八九十百千万亿多余几]+"
    r"(个?(月|小时|星期)|分钟?|季度|[年周天日号点时秒元块岁个次人名位%])?"
)
# A bus or metro line, or a place or a firm by its ending, such as 南湖花园.
_NAMED = re.compile(
    r"[a-z]*\d+(路|号线)"
    r"|.{2,}([苑园城湾村镇乡庭府邸郡巷街路桥岭塘]|公司|大厦|广场|中心|学[校院]|[大中小]学)"
)
# What often follows a name in a complaint, and is no part of it.
_AFTER_A_NAME = re.compile("小区|业主|居民|住户|村民|物业|开发商|附近|周边|门口")
# jieba's tags for verbs, adverbs, prepositions, conjunctions, pronouns and set phrases.
TAGS_OUTSIDE_NAMES = (b"v", b"d", b"p", b"c", b"r", b"l")
# What a token costs is -ln of its share of the dictionary's uses. A number costs this.
NUMBER_COST = 9.0
# The mean cost of a word's characters, at which it is not at all like a name, and wholly.
PLAIN_COST, NAME_COST = 4.5, 6.5
# The same for the cost of the whole word, which no word of the dictionary takes above 17.
PLAIN_TOTAL, NAME_TOTAL = 17.0, 25.0
# A word that is this much like a name is taken for one.
NAME_LIKENESS = 0.5


def can_be_topic(word: str) -> bool:
    """Not a number or an amount, a stop word, or what may be a personal number."""
    return not (_AMOUNT.fullmatch(word) or word in stop_words() or is_personal(word))


def is_phrase_round(name: str, longer: str) -> bool:
    """Whether a string only adds words to a name, as 锦澜雅苑业主 and 要求锦澜雅苑整改 do."""
    before, _, after = longer.partition(name)
    if after and _NAMED.fullmatch(longer):
        return False
    outside = _words_outside_names()
    is_closed_before = not before or any(before[at:] in outside for at in range(len(before)))
    is_closed_after = not after or any(after[: at + 1] in outside for at in range(len(after)))
    return is_closed_before and (is_closed_after or bool(_AFTER_A_NAME.match(after)))


@functools.cache
def _words_outside_names() -> frozenset[str]:
    """The dictionary's words of two characters or more that have one of TAGS_OUTSIDE_NAMES."""
    entries = jieba_entries()
    chosen = np.isin(jieba_tags(), TAGS_OUTSIDE_NAMES) & (np.diff(entries.offsets) > 1)
    return frozenset(encode(entries.codes, entries.offsets).filter(chosen).to_pylist())


class Spellings(NamedTuple):
    """The two signs of a name, for each of some words."""

    rarity: np.ndarray
    """From 0 for a known word or a phrase of common ones, to 1 for a string of rare pieces."""
    has_name_ending: np.ndarray
    """Whether it is unknown, and ends as a place, a firm or a line does."""

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        codes, offsets = decode_strings(words)
        tokens, dictionary = Tokens.of(codes, offsets), Segmenter(folded=True)
        frequencies = dictionary.frequencies(codes, tokens.starts, tokens.stops)
        costs = np.log(dictionary.total / np.maximum(frequencies, 1))
        firsts = codes[tokens.starts]
        costs[(firsts >= ord("0")) & (firsts <= ord("9"))] = NUMBER_COST
        costs[~can_be_in_word(firsts)] = 0
        word_of_token = np.searchsorted(offsets, tokens.starts, "right") - 1
        totals = np.bincount(word_of_token, costs, len(words))
        rarity = np.minimum(
            np.interp(totals / np.diff(offsets), [PLAIN_COST, NAME_COST], [0, 1]),
            np.interp(totals, [PLAIN_TOTAL, NAME_TOTAL], [0, 1]),
        )
        is_unknown = np.bincount(word_of_token, minlength=len(words)) > 1
        has_ending = np.array([bool(_NAMED.fullmatch(word)) for word in words], bool)
        return cls(rarity, is_unknown & has_ending)

    @property
    def likeness(self) -> np.ndarray:
        """How much like a name each is, from 0 to 1."""
        return np.where(self.has_name_ending, 1.0, self.rarity)

    @property
    def is_name(self) -> np.ndarray:
        return self.likeness >= NAME_LIKENESS

    @property
    def is_sure_name(self) -> np.ndarray:
        """Whether each has both signs, as 锦澜雅苑 has. 科技有限公司 and 雅苑小区 have one."""
        return self.has_name_ending & (self.rarity >= NAME_LIKENESS)
