"""A bounded sample of a corpus's distinct sentences, the same in any order and in any batches."""

import numpy as np
import pyarrow as pa

from textknn.compiled import int64, kernel
from textknn.text.codes import decode, encode
from textknn.text.hash_table import MIXER

SENTENCES = pa.schema([("hash", pa.int64()), ("text_hash", pa.int64()), ("sentence", pa.string())])
LONGEST_SENTENCE = 1000


def sample_sentences(batch: pa.Table, share: float) -> pa.Table:
    """The sentences whose hash falls in the lowest `share` of all hashes."""
    codes, offsets, hashes, texts = _sentences(*decode(batch["text"]), share)
    sources = batch["text_hash"].to_numpy()[texts]
    return without_repeats(pa.table([hashes, sources, encode(codes, offsets)], schema=SENTENCES))


def without_repeats(sentences: pa.Table) -> pa.Table:
    """Each sentence once, so that boilerplate weighs no more than any other sentence."""
    hashes = sentences["hash"].to_numpy()
    order = np.lexsort((sentences["text_hash"].to_numpy(), hashes))
    first = np.zeros(len(order), bool)
    first[order[np.unique(hashes[order], return_index=True)[1]]] = True
    return sentences.filter(first)


@kernel
def _sentences(
    codes: np.ndarray, offsets: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    kept = np.empty(len(codes), np.uint32)
    bounds, hashes, texts = [int64(0)], [int64(0)], [int64(0)]
    size = 0
    for text in range(len(offsets) - 1):
        digest = 0
        for at in range(offsets[text], offsets[text + 1]):
            code = codes[at]
            kept[size] = code
            size += 1
            digest = int64(np.uint64(digest ^ digest >> 29 ^ code + 1) * MIXER)
            ended = code == 10 or code == 0x3002 or code == 0xFF01 or code == 0xFF1F
            if ended or at + 1 == offsets[text + 1] or size - bounds[-1] == LONGEST_SENTENCE:
                if (digest >> 32 & 0xFFFFFFFF) < share * 2**32:
                    bounds.append(size)
                    hashes.append(digest)
                    texts.append(text)
                size, digest = bounds[-1], 0
    return kept[:size], np.array(bounds), np.array(hashes)[1:], np.array(texts)[1:]
