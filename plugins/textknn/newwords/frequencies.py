"""The frequency that a new word gets in a dictionary."""

from collections.abc import Sequence

import numpy as np

from textknn.text.codes import decode_strings
from textknn.text.dictionary import Words
from textknn.text.folding import fold
from textknn.text.segmenter import Segmenter

# With this much to spare, a word wins wherever the dictionary already cuts at its two ends. Much
# more, such as its rate in the corpus would give, starts to take characters from its neighbours.
SAFETY_FACTOR = 2


def frequencies_for(words: Sequence[str], base: Words | None) -> np.ndarray:
    """SAFETY_FACTOR times the frequency at which each word just beats its pieces, folded or not."""
    codes, offsets = decode_strings(words)
    starts, stops = offsets[:-1], offsets[1:]
    # Shortest first, because a longer word has to beat the new words inside it too.
    automatic = dict.fromkeys(sorted(words, key=lambda word: (len(word), word)))
    as_written = Segmenter(automatic, base=base).frequencies(codes, starts, stops)
    folded = Segmenter(automatic, base=base, folded=True).frequencies(fold(codes), starts, stops)
    return SAFETY_FACTOR * np.maximum(as_written, folded)
