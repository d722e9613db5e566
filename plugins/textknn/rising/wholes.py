"""Choosing, among rising strings that overlap, the ones that are whole words."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from textknn.rising.counting import Occurrences
from textknn.rising.spelling import is_phrase_round

# A string is a fragment if this share of its uses are within one longer string.
NEARLY_ALWAYS = 0.9
# This share is enough where it also holds for the rest of the longer string, as for 澜苑 in 锦澜苑.
MOSTLY = 0.5
# A name of this length can stand by itself. A shorter one may be the start of 锦澜飞翔.
SHORTEST_CLOSED_NAME = 4

Uses = Callable[[Sequence[str]], np.ndarray]


def fragments(words: Sequence[str], is_name: np.ndarray, uses_of: Uses) -> dict[int, list[int]]:
    """Each word that is only a part of longer ones, with those. `uses_of` counts any strings."""
    pairs = list(_nested(words))
    rests = {(part, whole): _rest(words[part], words[whole]) for part, whole in pairs}
    strings = list(dict.fromkeys([*words, *rests.values()]))
    uses = dict(zip(strings, uses_of(strings), strict=True))
    wholes, phrases = defaultdict(list), defaultdict(list)
    for part, whole in pairs:
        own, longer, rest = uses[words[part]], uses[words[whole]], uses[rests[part, whole]]
        is_closed = is_name[part] and len(words[part]) >= SHORTEST_CLOSED_NAME
        if longer < NEARLY_ALWAYS * own and (is_closed or longer < MOSTLY * max(own, rest)):
            continue
        if is_closed and is_phrase_round(words[part], words[whole]):
            phrases[whole].append(part)
        else:
            wholes[part].append(whole)
    # A stock phrase gives way to the name in it.
    for phrase, names in phrases.items():
        if any(name not in wholes for name in names):
            wholes.setdefault(phrase, [])

    # A plain word such as 花园 may owe its rise to several names that end with it.
    names_with = defaultdict(list)
    for part, whole in pairs:
        is_ending = words[whole].endswith(words[part]) and not is_name[part]
        if is_ending and is_name[whole] and whole not in wholes:
            names_with[part].append(whole)
    for part, names in names_with.items():
        apart = [name for name in names if not any(_is_in(words[o], words[name]) for o in names)]
        if len(apart) > 1 and sum(uses[words[n]] for n in apart) >= MOSTLY * uses[words[part]]:
            wholes.setdefault(part, [])
    return dict(wholes)


def _is_in(part: str, whole: str) -> bool:
    return part != whole and part in whole


def _nested(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each pair of a word and a longer one that contains it."""
    numbers = {word: number for number, word in enumerate(words)}
    for whole, word in enumerate(words):
        ends = range(len(word) + 1)
        parts = {word[start:stop] for stop in ends for start in range(stop)} - {word}
        yield from ((numbers[part], whole) for part in sorted(parts & numbers.keys()))


def _rest(part: str, whole: str) -> str:
    """The longer of the two sides that `whole` adds to `part`."""
    before, _, after = whole.partition(part)
    return max(before, after, key=len)


def contexts(
    words: Sequence[str],
    names: Sequence[int],
    found: Sequence[Occurrences],
    families: np.ndarray,
    characters: int,
) -> Iterator[tuple[int, int]]:
    """Each string that mostly overlaps a commoner name, with that name. The rarest come first.

    Where an outbreak began before the period, a context such as 锦澜雅苑项目 or 投诉锦澜 may be new
    by chance, and so rise more sharply than the name. `families` counts those of each word.
    """
    rarest_first = np.argsort(families, kind="stable").tolist()
    closed = {name for name in names if len(words[name]) >= SHORTEST_CLOSED_NAME}
    # The commonest name that covers each character, as its place in `rarest_first`.
    covering = np.full(characters, -1, np.int32)
    for place, name in enumerate(rarest_first):
        if name in closed:
            covering[_places(words[name], found[name])] = place
    for word in rarest_first:
        overlapped = covering[_places(words[word], found[word])].max(axis=1)
        places, uses = np.unique(overlapped, return_counts=True)
        place = places[uses.argmax()]
        if place >= 0 and uses.max() >= MOSTLY * len(overlapped):
            name = rarest_first[place]
            if families[word] < NEARLY_ALWAYS * families[name]:
                yield word, name


def _places(word: str, uses: Occurrences) -> np.ndarray:
    """The positions of a word's characters, with a row for each use."""
    return uses.starts[:, None] + np.arange(len(word))


def without_overlaps(
    ranked: Sequence[int], words: Sequence[str], found: Sequence[Occurrences], characters: int
) -> Iterator[int]:
    """The ranked words, but for any in or around a better one, or that mostly overlaps one.

    `found` has each word's uses in texts of so many characters in all.
    """
    is_taken = np.zeros(characters, bool)
    chosen: list[int] = []
    for word in ranked:
        if any(words[word] in words[other] or words[other] in words[word] for other in chosen):
            continue
        places = _places(words[word], found[word])
        if is_taken[places].any(axis=1).mean() < MOSTLY:
            is_taken[places] = True
            chosen.append(word)
            yield word
