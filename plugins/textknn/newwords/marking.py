"""The sampled sentences in one array, marked with where the segmenter cuts them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.compiled import kernel
from textknn.newwords.characters import BOUNDARY, HAN, flag_table
from textknn.text.codes import decode
from textknn.text.folding import fold
from textknn.text.segmenter import Segmenter
from textknn.threads import in_threads

# Flags of a character in a sentence, beside those of `characters`.
CUT = 16  # The dictionary cuts after it. The HMM may still join it to the next.
TOKEN_END = 32  # It ends a token, once the HMM has had its turn.
ALONE = 64  # It is Chinese, and the dictionary cuts both before and after it.
BOUNDARY_FLAGS = CUT | TOKEN_END


class Sample(NamedTuple):
    """Three arrays, each with an element for every character of the sample."""

    codes: np.ndarray
    """BOUNDARY replaces punctuation, and stands before and after each sentence."""
    flags: np.ndarray
    sources: np.ndarray
    """16 bits of the text's hash: enough to tell a word of a few texts from a word of many."""


def marked(sentences: Iterable[pa.Table], segmenter: Segmenter) -> Sample:
    """Segment batches of sentences, and join them into a sample."""

    def mark(batch: pa.Table) -> Sample:
        codes, offsets = decode(batch["sentence"])
        ends, guessed = segmenter.ends_and_guesses(fold(codes), offsets)
        sources = np.repeat(batch["text_hash"].to_numpy().astype(np.uint16), np.diff(offsets) + 1)
        return Sample(*_mark(codes, offsets, ends, guessed, flag_table()), sources)

    opening = Sample(
        np.array([BOUNDARY], np.uint32),
        np.array([BOUNDARY_FLAGS], np.uint8),
        np.zeros(1, np.uint16),
    )
    parts = [opening, *in_threads(mark, sentences)]
    return Sample(*map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _mark(
    codes: np.ndarray,
    offsets: np.ndarray,
    ends: np.ndarray,
    guessed: np.ndarray,
    flag_table: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A sample's codes and flags, with a BOUNDARY added after each sentence."""
    marked_codes = np.full(len(codes) + len(offsets) - 1, BOUNDARY, np.uint32)
    marked_flags = np.full(len(marked_codes), BOUNDARY_FLAGS, np.uint8)
    for sentence in range(len(offsets) - 1):
        for at in range(offsets[sentence], offsets[sentence + 1]):
            flags = flag_table[codes[at]] if codes[at] < len(flag_table) else 0
            if not flags:
                continue
            target = at + sentence  # Each earlier sentence has added a boundary.
            if ends[at] or guessed[at]:
                flags |= CUT | ends[at] * TOKEN_END
                if flags & HAN and (at == offsets[sentence] or marked_flags[target - 1] & CUT):
                    flags |= ALONE
            marked_codes[target], marked_flags[target] = codes[at], flags
    return marked_codes, marked_flags
