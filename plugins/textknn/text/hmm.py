"""jieba's hidden Markov model, which joins into words the characters that the dictionary left over.

A character's state says whether it begins a word, is in its middle, ends it, or is a word alone.
"""

from typing import NamedTuple

import numpy as np

from textknn.compiled import inner
from textknn.text.chinese import JIEBA_CHINESE

STATES = "BMES"
BEGIN, MIDDLE, END, SINGLE = range(4)


class Hmm(NamedTuple):
    """Log probabilities, with the states in the order of STATES."""

    start: np.ndarray
    transition: np.ndarray
    """By the state before, then the state after."""
    emission: np.ndarray
    """By the character's place in JIEBA_CHINESE, then the state."""


@inner
def viterbi(
    hmm: Hmm, codes: np.ndarray, start: int, stop: int, previous: np.ndarray, ends: np.ndarray
) -> None:
    """Set `ends` where the likeliest states of `codes[start:stop]` end a word.

        score(at, state) = max over earlier states e of
                           score(at - 1, e) + transition(e, state) + emission(character, state)

    `previous` is scratch space for the best e of each position and state. A state can follow only
    two others, and ties fall as they do in jieba.
    """
    initial, transition, emission = hmm
    row = codes[start] - JIEBA_CHINESE.first
    begin = initial[BEGIN] + emission[row, BEGIN]
    middle = initial[MIDDLE] + emission[row, MIDDLE]
    end = initial[END] + emission[row, END]
    single = initial[SINGLE] + emission[row, SINGLE]
    for at in range(start + 1, stop):
        row = codes[at] - JIEBA_CHINESE.first
        end_begin = end + transition[END, BEGIN] + emission[row, BEGIN]
        single_begin = single + transition[SINGLE, BEGIN] + emission[row, BEGIN]
        begin_middle = begin + transition[BEGIN, MIDDLE] + emission[row, MIDDLE]
        middle_middle = middle + transition[MIDDLE, MIDDLE] + emission[row, MIDDLE]
        begin_end = begin + transition[BEGIN, END] + emission[row, END]
        middle_end = middle + transition[MIDDLE, END] + emission[row, END]
        end_single = end + transition[END, SINGLE] + emission[row, SINGLE]
        single_single = single + transition[SINGLE, SINGLE] + emission[row, SINGLE]

        previous[at - start, BEGIN] = SINGLE if single_begin >= end_begin else END
        previous[at - start, MIDDLE] = MIDDLE if middle_middle >= begin_middle else BEGIN
        previous[at - start, END] = MIDDLE if middle_end >= begin_end else BEGIN
        previous[at - start, SINGLE] = SINGLE if single_single >= end_single else END
        begin, middle = max(end_begin, single_begin), max(begin_middle, middle_middle)
        end, single = max(begin_end, middle_end), max(end_single, single_single)

    state = SINGLE if single >= end else END
    for at in range(stop - 1, start - 1, -1):
        ends[at] = state in (END, SINGLE)
        state = previous[at - start, state]
