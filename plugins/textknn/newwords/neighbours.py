"""How one span is used in the sample: its spread over texts, and the characters beside it.

The functions take `uses`, the positions at which the span's uses start, and `tally`, scratch space
with a zero for every 16-bit value, which they leave as they found it.
"""

import numpy as np

from textknn.compiled import inner, int64, kernel
from textknn.newwords.characters import BOUNDARY, FUNCTION, NUMERAL
from textknn.newwords.marking import ALONE, TOKEN_END, Sample
from textknn.text.codes import BASIC_PLANE

# The neighbours on one side of a span. All but the entropy are divided by the number of uses.
NEIGHBOURS = np.dtype(
    [
        ("entropy", np.float32),
        ("variety", np.float32),  # Different neighbours. Each boundary counts as a new one.
        ("commonest", np.float32),  # Uses beside the commonest character.
        ("boundary", np.float32),  # Uses beside punctuation or a sentence's edge.
        ("function", np.float32),  # Uses beside a function character.
        ("numeral", np.float32),  # Uses beside a numeral.
        ("alone", np.float32),  # Uses beside a character that the dictionary leaves alone.
        ("stranded", np.float32),  # The same, each weighted by that character's `boundness`.
    ]
)

# Logarithms are scaled to whole numbers, so that their sums do not depend on the sentences' order.
BOUNDNESS_SCALE, ENTROPY_SCALE = 100, 2**20


@kernel
def boundness(sample: Sample) -> np.ndarray:
    """For each character, how seldom it stands alone: log((occurrences + 1) / (times ALONE + 1)).

    Where a span leaves such a character alone beside it, the span is probably part of a word.
    """
    codes, flags, _ = sample
    anywhere, alone = np.ones(BASIC_PLANE), np.ones(BASIC_PLANE)
    for at in range(len(codes)):
        anywhere[codes[at]] += 1
        alone[codes[at]] += flags[at] & ALONE != 0
    return (BOUNDNESS_SCALE * np.log(anywhere / alone)).astype(np.int64)


@inner
def count_texts(sample: Sample, uses: np.ndarray, tally: np.ndarray) -> int:
    """How many different texts the uses are in."""
    sources = sample.sources
    texts = 0
    for start in uses:
        texts += not tally[sources[start]]
        tally[sources[start]] = 1
    for start in uses:
        tally[sources[start]] = 0
    return texts


@inner
def count_joins(sample: Sample, uses: np.ndarray, length: int) -> int:
    """How many of the uses are lone characters that the HMM joins into one token."""
    flags = sample.flags
    joins = 0
    for start in uses:
        if not flags[start] & ALONE:
            continue
        last = start + length - 1
        inside = 0
        for at in range(start, last):
            inside |= flags[at]
        # A token ends before the span and at its last character, and none ends inside it.
        joins += (flags[start - 1] & flags[last] & ~inside & TOKEN_END) != 0
    return joins


@inner
def describe_neighbours(
    sample: Sample,
    uses: np.ndarray,
    distance: int,
    boundness: np.ndarray,
    tally: np.ndarray,
    record: np.void,
) -> None:
    """Fill a record of NEIGHBOURS from the characters that lie `distance` from each use's start.

    entropy = log n - sum over characters of (c log c) / n, for n uses and c beside that character
    """
    codes, flags, _ = sample
    function = numeral = alone = stranded = 0
    for start in uses:
        code, neighbour = codes[start + distance], flags[start + distance]
        tally[code] += 1
        function += neighbour & FUNCTION != 0
        numeral += neighbour & NUMERAL != 0
        alone += neighbour & ALONE != 0
        stranded += boundness[code] if neighbour & ALONE else 0
    boundaries = int64(tally[BOUNDARY])
    tally[BOUNDARY] = 0

    variety, commonest, count_log_count = boundaries, 0, 0
    for start in uses:
        # A character's count is cleared as it is read, so only its first use adds anything.
        count = tally[codes[start + distance]]
        tally[codes[start + distance]] = 0
        variety += count > 0
        commonest = max(commonest, count)
        count_log_count += int(count * np.log(count) * ENTROPY_SCALE) if count > 1 else 0

    record["entropy"] = np.log(len(uses)) - count_log_count / ENTROPY_SCALE / len(uses)
    record["variety"] = variety / len(uses)
    record["commonest"] = commonest / len(uses)
    record["boundary"] = boundaries / len(uses)
    record["function"] = function / len(uses)
    record["numeral"] = numeral / len(uses)
    record["alone"] = alone / len(uses)
    record["stranded"] = stranded / len(uses)
