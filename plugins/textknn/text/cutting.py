"""jieba's accurate mode: the likeliest path through the dictionary, then an HMM for the rest."""

import math

import numpy as np

from textknn.compiled import inner, kernel
from textknn.text.alphabet import DIGIT, HAN, OTHER, SYMBOL, is_alphanumeric, kind_of, parts_letters
from textknn.text.hmm import STATES, Hmm, viterbi
from textknn.text.trie import Trie, fetch_pair, frequency_of, likeliest_path

RETURN, NEWLINE, POINT, PERCENT = map(ord, "\r\n.%")
CHARACTERS_AHEAD = 16  # How many are cut while a prefetch arrives.


@kernel
def cut(
    trie: Trie,
    total: int,
    latin: np.ndarray,
    hmm: Hmm,
    codes: np.ndarray,
    offsets: np.ndarray,
    guessed: np.ndarray,
) -> np.ndarray:
    """True at each token's last character. A non-empty `guessed` is set where the HMM decided.

    `total` is the sum of the dictionary's frequencies. `latin` is as in `likeliest_path`.
    """
    longest = 0
    for text in range(len(offsets) - 1):
        longest = max(longest, offsets[text + 1] - offsets[text])
    scores, steps = np.empty(longest + 1), np.empty(longest + 1, np.int32)
    previous = np.empty((longest, len(STATES)), np.uint8)
    ends = np.zeros(len(codes), np.bool_)
    log_total = math.log(total)
    for text in range(len(offsets) - 1):
        at, limit = offsets[text], offsets[text + 1]
        while at < limit:
            start = stop = at
            while stop < limit and kind_of(codes[stop]) != OTHER:
                coming = min(stop + CHARACTERS_AHEAD, len(codes) - 1)
                fetch_pair(trie, codes[coming - 1], codes[coming])
                stop += 1
            if start == stop:
                # Outside the blocks each character is a token, and so is "\r\n".
                ends[at] = not (codes[at] == RETURN and at + 1 < limit and codes[at + 1] == NEWLINE)
                at += 1
                continue
            likeliest_path(trie, latin, log_total, codes, start, stop, scores, steps)
            steps[stop - start] = 0  # Ends a run of lone characters at the block's end.
            while at < stop:
                first, at = at, at + steps[at - start]
                if at - first == 1 and steps[at - start] == 1:
                    while steps[at - start] == 1:
                        at += 1
                    # jieba joins lone characters, unless they spell a word that it passed over.
                    if frequency_of(trie, codes, first, at):
                        _leave_lone_characters(codes, first, at, len(latin) > 0, ends)
                    else:
                        _join_lone_characters(hmm, codes, first, at, previous, ends, guessed)
                ends[at - 1] = True
    return ends


@inner
def _leave_lone_characters(
    codes: np.ndarray, start: int, stop: int, whole_letters: bool, ends: np.ndarray
) -> None:
    """Make each character a token, or with `whole_letters` each run of letters."""
    for at in range(start, stop):
        ends[at] = not (whole_letters and parts_letters(codes, at + 1, start, stop))


@inner
def _join_lone_characters(
    hmm: Hmm,
    codes: np.ndarray,
    start: int,
    stop: int,
    previous: np.ndarray,
    ends: np.ndarray,
    guessed: np.ndarray,
) -> None:
    """Set `ends` in a run that the dictionary left over: Chinese by the HMM, the rest by rule."""
    while start < stop:
        if kind_of(codes[start]) == HAN:
            end = start + 1
            while end < stop and kind_of(codes[end]) == HAN:
                end += 1
            viterbi(hmm, codes, start, end, previous, ends)
            guessed[start:end] = True
        else:
            end = _ascii_token_end(codes, start, stop)
        ends[end - 1] = True
        start = end


@inner
def _ascii_token_end(codes: np.ndarray, at: int, stop: int) -> int:
    """The end of a run of symbols, or of letters and digits with any decimals and percent sign."""
    if kind_of(codes[at]) == SYMBOL:
        while at < stop and kind_of(codes[at]) == SYMBOL:
            at += 1
        return at
    while at < stop and is_alphanumeric(codes[at]):
        at += 1
    if at + 1 < stop and codes[at] == POINT and kind_of(codes[at + 1]) == DIGIT:
        at += 1
        while at < stop and kind_of(codes[at]) == DIGIT:
            at += 1
    return at + 1 if at < stop and codes[at] == PERCENT else at
