"""A bounded sample of a corpus's distinct sentences, the same in any order and in any batches."""

import math

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, int64, kernel
from textknn.newwords.masking import codes_to_count
from textknn.text.codes import encode
from textknn.text.hash_table import MIXER

SENTENCES = pa.schema([("hash", pa.int64()), ("text_hash", pa.int64()), ("sentence", pa.string())])
SENTENCE_ENDS = tuple(map(ord, "\n。！？"))
LONGEST_SENTENCE = 1000  # Text without punctuation is cut after this many characters.
SHARE_STEP = math.sqrt(2)


def sampled_share(characters: int, most: int) -> float:
    """The share of a corpus that has at most `most` characters. It falls by SHARE_STEP at a time.

    Between two steps, new sentences push no old ones out of the sample.
    """
    if characters <= most:
        return 1.0
    return float(SHARE_STEP ** -math.ceil(math.log(characters / most, SHARE_STEP)))


def sample_sentences(batch: pa.Table, share: float) -> pa.Table:
    """The sentences whose hash falls in the lowest `share` of all hashes."""
    codes, offsets, hashes, texts = _sentences(*codes_to_count(batch), share)
    text_hashes = batch["text_hash"].to_numpy()[texts]
    sentences = pa.table([hashes, text_hashes, encode(codes, offsets)], schema=SENTENCES)
    return without_repeats(sentences)


def without_repeats(sentences: pa.Table) -> pa.Table:
    """Each sentence once, so that boilerplate weighs no more than any other sentence.

    The copy that stays is the one from the text with the least hash.
    """
    hashes = sentences["hash"].to_numpy()
    order = np.lexsort((sentences["text_hash"].to_numpy(), hashes))
    _, firsts = np.unique(hashes[order], return_index=True)
    kept = np.zeros(len(order), bool)
    kept[order[firsts]] = True
    return sentences.filter(kept)


@inner
def extended_hash(digest: int, value: int) -> int:
    """The hash of a sequence with one more value: (digest xor digest >> 29 xor value) * MIXER."""
    return int64(np.uint64(digest ^ digest >> 29 ^ value) * MIXER)


@inner
def _as_fraction(digest: int) -> float:
    """A hash's top 32 bits, as a number from 0 to 1."""
    return (digest >> 32 & 0xFFFFFFFF) / 2**32


@kernel
def _sentences(
    codes: np.ndarray, offsets: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The sampled sentences: their codes, their offsets, their hashes and the text of each."""
    kept = np.empty(len(codes), np.uint32)
    kept_offsets = [int64(0)]
    hashes, texts = [int64(0)][:0], [int64(0)][:0]  # Empty lists of a type that Numba can tell.
    size = 0
    for text in range(len(offsets) - 1):
        digest = int64(0)
        for at in range(offsets[text], offsets[text + 1]):
            kept[size] = codes[at]
            size += 1
            digest = extended_hash(digest, codes[at] + 1)
            is_last = codes[at] in SENTENCE_ENDS or at + 1 == offsets[text + 1]
            if is_last or size - kept_offsets[-1] == LONGEST_SENTENCE:
                if _as_fraction(digest) < share:
                    kept_offsets.append(size)
                    hashes.append(digest)
                    texts.append(text)
                # The next sentence overwrites one that was not kept.
                size, digest = kept_offsets[-1], 0
    return kept[:size], np.array(kept_offsets), np.array(hashes), np.array(texts)
