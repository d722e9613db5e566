"""Candidates in a sample, and how each is used there.

A candidate is a run of whole dictionary words or left-over characters. An occurrence that starts
or ends inside a dictionary word, as 门庆 does in 西门庆, is no use of it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.compiled import AHEAD, inner, int64, kernel, prefetch
from textknn.newwords.characters import BOUNDARY, FUNCTION, HAN, MAX_LENGTH, NUMERAL, classes
from textknn.text.codes import decode
from textknn.text.folding import fold
from textknn.text.segmenter import Segmenter
from textknn.threads import in_threads

# Flags beside those of `classes`: a character ends a dictionary word, ends a token, stands alone.
CUT, TOKEN_END, ALONE = 16, 32, 64
SIDE = ("entropy", "variety", "commonest", "boundary", "function", "numeral", "alone", "stranded")
COLUMNS = (
    "uses",
    "joined",
    "spread",
    *(f"{side}_{name}" for side in ("left", "right") for name in SIDE),
)
WIDTH, SIDE_WIDTH = len(COLUMNS), len(SIDE)
STEP = 1 << 19


class Sample(NamedTuple):
    """Sentences in one array, with BOUNDARY for punctuation and between them.

    `sources` holds 16 bits of the hash of each character's text, which is enough to tell a word
    of a few texts from a word of many.
    """

    codes: np.ndarray
    flags: np.ndarray
    sources: np.ndarray


def marked(sentences: Iterable[pa.Table], segmenter: Segmenter) -> Sample:
    def mark(batch: pa.Table) -> Sample:
        codes, offsets = decode(batch["sentence"])
        ends, guessed = segmenter.ends_and_guesses(fold(codes), offsets)
        sources = np.repeat(batch["text_hash"].to_numpy().astype(np.uint16), np.diff(offsets) + 1)
        return Sample(*_mark(codes, offsets, ends, guessed, classes()), sources)

    gap = Sample(
        np.zeros(1, np.uint32), np.full(1, CUT | TOKEN_END, np.uint8), np.zeros(1, np.uint16)
    )
    return Sample(*map(np.concatenate, zip(gap, *in_threads(mark, sentences), strict=True)))


def find_usage(sample: Sample, min_count: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Every span used `min_count` times, and its COLUMNS. Single characters get only `uses`."""
    starts, bounds, stranded = _by_first_character(sample.codes, sample.flags)
    steps = np.unique(
        [0, *np.searchsorted(bounds, np.arange(0, len(starts), STEP)), len(bounds) - 1]
    )

    def describe(step: int) -> tuple[np.ndarray, np.ndarray]:
        return _describe(
            sample, starts, bounds[steps[step] : steps[step + 1] + 1], stranded, min_count
        )

    grams, rows = map(
        np.concatenate, zip(*in_threads(describe, range(len(steps) - 1)), strict=True)
    )
    return grams, dict(zip(COLUMNS, rows.T, strict=True))


@kernel
def _mark(
    codes: np.ndarray, offsets: np.ndarray, ends: np.ndarray, guessed: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    kept = np.zeros(len(codes) + len(offsets) - 1, np.uint32)
    flags = np.full(len(kept), CUT | TOKEN_END, np.uint8)
    for text in range(len(offsets) - 1):
        for at in range(offsets[text], offsets[text + 1]):
            kind = table[codes[at]] if codes[at] < len(table) else 0
            if not kind:
                continue
            if ends[at] or guessed[at]:
                kind |= CUT | ends[at] * TOKEN_END
                if kind & HAN and (at == offsets[text] or flags[at + text - 1] & CUT):
                    kind |= ALONE
            kept[at + text], flags[at + text] = codes[at], kind
    return kept, flags


@kernel
def _by_first_character(
    codes: np.ndarray, flags: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where uses can start, grouped by character, and how seldom each character stands alone."""
    bounds = np.zeros(0x10001, np.int64)
    alone, anywhere = np.ones(0x10000), np.ones(0x10000)
    for at in range(1, len(codes)):
        anywhere[codes[at]] += 1
        alone[codes[at]] += flags[at] & ALONE != 0
        bounds[codes[at] + 1] += codes[at] != BOUNDARY and flags[at - 1] & CUT != 0
    for code in range(1, len(bounds)):
        bounds[code] += bounds[code - 1]
    free = bounds.copy()
    starts = np.empty(bounds[-1], np.int32)
    for at in range(1, len(codes)):
        if codes[at] != BOUNDARY and flags[at - 1] & CUT:
            starts[free[codes[at]]] = at
            free[codes[at]] += 1
    # Whole numbers, so that their sums do not depend on the order of the sentences.
    return starts, bounds, (100 * np.log(anywhere / alone)).astype(np.int64)


@kernel
def _describe(
    sample: Sample,
    starts: np.ndarray,
    bounds: np.ndarray,
    stranded: np.ndarray,
    min_count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Sort each character's starts by what follows, so that equal spans lie side by side."""
    codes, flags, _ = sample
    room = (bounds[-1] - bounds[0]) * MAX_LENGTH // min_count
    grams, rows = np.zeros((room, MAX_LENGTH), np.uint32), np.zeros((room, WIDTH), np.float32)
    tally = np.zeros(0x10000, np.int32)
    found = 0
    for character in range(len(bounds) - 1):
        places = starts[bounds[character] : bounds[character + 1]]
        if len(places) < min_count:
            continue
        keys = _following(sample, places)
        order = np.argsort(keys)
        keys, places = keys[order], places[order]
        uses = np.empty(len(places), np.int32)
        for length in range(1, MAX_LENGTH + 1):
            shift = 16 * (MAX_LENGTH - length)
            count = 0
            for use in range(len(places)):
                if length > 1 and not keys[use] >> shift & 0xFFFF:
                    continue
                uses[count] = places[use]
                count += flags[places[use] + length - 1] & CUT != 0
                if use + 1 < len(places) and (
                    length == 1 or keys[use + 1] >> shift == keys[use] >> shift
                ):
                    continue
                if count >= min_count:
                    for ahead in range(length):
                        grams[found, ahead] = codes[uses[0] + ahead]
                    rows[found, 0] = count
                    if length > 1:
                        _summarise(sample, uses[:count], length, stranded, tally, rows[found])
                    found += 1
                count = 0
    return grams[:found].copy(), rows[:found].copy()


@kernel
def _following(sample: Sample, places: np.ndarray) -> np.ndarray:
    """The characters after each place, up to a boundary, packed 16 bits each."""
    codes, flags, sources = sample
    keys = np.zeros(len(places), np.int64)
    for use in range(len(places)):
        coming = int64(places[min(use + AHEAD, len(places) - 1)])
        prefetch(codes, coming)
        prefetch(flags, coming)
        prefetch(sources, coming)
        for ahead in range(1, MAX_LENGTH):
            if codes[places[use] + ahead] == BOUNDARY:
                break
            keys[use] |= int64(codes[places[use] + ahead]) << 16 * (MAX_LENGTH - 1 - ahead)
    return keys


@inner
def _summarise(
    sample: Sample,
    uses: np.ndarray,
    length: int,
    stranded: np.ndarray,
    tally: np.ndarray,
    row: np.ndarray,
) -> None:
    """Fill a row of COLUMNS, each but the entropies as a share of the uses.

    joined: the segmenter gives one token already. spread: different texts. variety: different
    neighbours. commonest, boundary, function, numeral, alone: the neighbour is such a one.
    stranded: the neighbour stands alone, weighted by how seldom that character does.
    """
    codes, flags, sources = sample
    joined = texts = 0
    for start in uses:
        texts += not tally[sources[start]]
        tally[sources[start]] = 1
    for start in uses:
        tally[sources[start]] = 0
        ends = 0
        for at in range(start, start + length - 1):
            ends |= flags[at]
        joined += (flags[start - 1] & flags[start + length - 1] & ~ends & TOKEN_END) != 0
    row[1], row[2] = joined / len(uses), texts / len(uses)
    for side in range(2):
        step = length if side else -1
        function = numeral = alone = strandedness = 0
        for start in uses:
            code, kind = codes[start + step], flags[start + step]
            tally[code] += 1
            function += kind & FUNCTION != 0
            numeral += kind & NUMERAL != 0
            alone += kind & ALONE != 0
            strandedness += stranded[code] if kind & ALONE else 0
        boundary, tally[BOUNDARY] = int64(tally[BOUNDARY]), 0
        variety, commonest, weighted = boundary, 0, 0
        for start in uses:
            count, tally[codes[start + step]] = tally[codes[start + step]], 0
            variety += count > 0
            commonest = max(commonest, count)
            weighted += int(count * np.log(count) * 2**20) if count > 1 else 0
        at = 3 + side * SIDE_WIDTH
        row[at] = np.log(len(uses)) - weighted / 2**20 / len(uses)
        for column, total in enumerate(
            (variety, commonest, boundary, function, numeral, alone, strandedness)
        ):
            row[at + 1 + column] = total / len(uses)
