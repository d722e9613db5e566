"""The pieces from which candidates are joined, and where a candidate must stop.

A token is a word of jieba's dictionary, a run of Latin letters and digits, or any other character
alone. The HMM's guesses are not used, since it cuts an unknown name differently in each sentence.
"""

import functools
import re
from typing import NamedTuple, Self

import numpy as np

from textknn.newwords.characters import LATIN, can_be_in_word, has_flag
from textknn.text.codes import codes_of, decode_strings, text_of
from textknn.text.lexicon import START, STOP, Matcher
from textknn.text.segmenter import Segmenter
from textknn.text.stopwords import stop_words

# Standing alone, these are in no name. Other function characters are, as in 和园 and 锦都.
PARTICLES = "的了是在我你您他她它们这也很就把被与及又而吗呢吧啊"
# A longer stop word ends a candidate if the dictionary has it this often. 人家 is in names.
COMMON_STOP_WORD = 20_000
# These may stand inside a name, as in 万科·金域 and COVID-19. So may a space between Latin words.
JOINERS = "·•・-."

_NUMBER = "[0-9〇零一二三四五六七八九十]"
DATE = re.compile(
    r"\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[:：]\d\d"
    rf"|({_NUMBER}{{4}}|\d\d)年[度初底末]?"
    rf"|({_NUMBER}{{1,2}}|[元正腊本上下])月(份|初|底|末|[上中下]旬|{_NUMBER}{{1,3}}[日号]?)?"
    rf"|{_NUMBER}{{1,3}}日|(星期|周|礼拜)[一二三四五六日天]"
    r"|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?"
)


class Tokens(NamedTuple):
    """Every character of some texts is in one token."""

    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, offsets: np.ndarray) -> Self:
        """The tokens of folded texts."""
        ends, guessed = Segmenter(folded=True).ends_and_guesses(codes, offsets)
        is_latin = has_flag(codes, LATIN)
        ends |= guessed | ~can_be_in_word(codes)
        ends[:-1] |= ~can_be_in_word(codes[1:])
        ends[:-1] &= ~(is_latin[:-1] & is_latin[1:])
        ends[offsets[offsets > 0] - 1] = True
        stops = np.flatnonzero(ends) + 1
        return cls(stops - np.diff(stops, prepend=0), stops)

    def edges(self) -> np.ndarray:
        """For each position up to the end of the codes, whether a token starts or stops there."""
        return np.bincount(np.append(self.stops, 0)) > 0


def can_be_edge(codes: np.ndarray, tokens: Tokens) -> np.ndarray:
    """Whether each token may start or end a candidate: not punctuation, a particle or a date."""
    is_edge, is_free = tokens.edges(), can_be_in_word(codes)
    for date in DATE.finditer(text_of(codes)):
        # Within a longer word, as in 五月花, it is no date.
        if is_edge[date.start()] and (is_edge[date.end()] or date[0][0].isdigit()):
            is_free[date.start() : date.end()] = False

    found = _function_words().find(codes, np.array([0, len(codes)]))
    stop_of = np.zeros(len(codes), np.int64)
    stop_of[tokens.starts] = tokens.stops
    is_free[found[stop_of[found[:, START]] == found[:, STOP], START]] = False
    return is_free[tokens.starts]


def are_joiners(codes: np.ndarray, tokens: Tokens) -> np.ndarray:
    """Whether each token may stand inside a candidate, though not at its edge."""
    firsts = codes[tokens.starts]
    is_latin = has_flag(firsts, LATIN)
    is_latin_gap = (firsts == ord(" ")) & np.roll(is_latin, 1) & np.roll(is_latin, -1)
    return np.isin(firsts, codes_of(JOINERS)) | is_latin_gap


@functools.cache
def _function_words() -> Matcher:
    """A matcher of the particles and the commonest stop words."""
    longer = sorted(word for word in stop_words() if len(word) > 1)
    codes, offsets = decode_strings(longer)
    frequencies = Segmenter(folded=True).frequencies(codes, offsets[:-1], offsets[1:])
    common = [word for word, n in zip(longer, frequencies, strict=True) if n >= COMMON_STOP_WORD]
    codes, offsets = decode_strings([*PARTICLES, *common])
    return Matcher.of(codes, offsets[:-1], offsets[1:])
