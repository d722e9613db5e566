"""The texts as discovery reads them: without personal numbers or email addresses."""

import numpy as np
import pyarrow as pa

from textknn.text.codes import codes_of, decode
from textknn.text.personal import PLACEHOLDERS, mask_codes

# Unicode's object replacement character. It cannot be in a word.
BLANKED = 0xFFFC


def codes_to_show(batch: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The decoded texts, with a placeholder such as [PHONE] for each personal number."""
    return mask_codes(*decode(batch["text"]))


def codes_to_count(batch: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Like `codes_to_show`, but each character of a placeholder is BLANKED, and so is not counted.

    That goes for a text which was stored with its placeholders too.
    """
    codes, offsets = codes_to_show(batch)
    brackets = np.flatnonzero(codes == ord("["))
    for placeholder in map(codes_of, PLACEHOLDERS):
        starts = brackets[brackets + len(placeholder) <= len(codes)]
        spans = starts[:, None] + np.arange(len(placeholder))
        codes[spans[(codes[spans] == placeholder).all(axis=1)]] = BLANKED
    return codes, offsets
