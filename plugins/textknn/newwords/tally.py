"""Counts by integer key, which an engine can sum over the batches of a corpus."""

import numpy as np
import pyarrow as pa

COUNTS = pa.schema([("key", pa.int64()), ("count", pa.int64())])


def tallied(keys: np.ndarray) -> pa.Table:
    """How often each key occurs. Unlike `np.unique`, this saves memory by sorting in place."""
    keys.sort()
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    firsts = np.flatnonzero(is_first)
    return pa.table([keys[firsts], np.diff(firsts, append=len(keys))], schema=COUNTS)
