"""Grouping the words that rise in the same texts."""

from collections.abc import Mapping, Sequence

import numpy as np

from textknn.rising.spelling import Spellings

# A word is of a story if this share of its rise is in the texts of the story's first word.
SHARE_OF_RISE = 0.5
# It must also be in those texts this many times as often as in the others.
LEAST_LIFT = 3.0
# A name leads its story if it is in this share of the texts of the story's first word.
LEADING_SHARE = 0.6


def stories(
    ranked: Sequence[int],
    families: Mapping[int, set[int]],
    rises: np.ndarray,
    spellings: Spellings,
    all_families: int,
) -> list[list[int]]:
    """The ranked words by story, best story first. Each story starts with the word that leads it.

    `families` has those of the period's families that have each word, and `rises` how many more
    they are than were expected.
    """
    by_first: dict[int, list[int]] = {}
    for word in ranked:
        own = families[word]
        first = max(by_first, key=lambda first: len(own & families[first]), default=word)
        if first == word or not _follows(own, families[first], rises[word], all_families):
            first = word
        by_first.setdefault(first, []).append(word)
    return [_with_leader_first(story, families, rises, spellings) for story in by_first.values()]


def _follows(own: set[int], firsts: set[int], rise: float, all_families: int) -> bool:
    together = len(own & firsts)
    rate_elsewhere = (len(own) - together) / max(all_families - len(firsts), 1)
    return (
        together >= SHARE_OF_RISE * rise and together / len(firsts) >= LEAST_LIFT * rate_elsewhere
    )


def _with_leader_first(
    story: list[int], families: Mapping[int, set[int]], rises: np.ndarray, spellings: Spellings
) -> list[int]:
    """A name says more of a story than a word such as 车位 does, or a phrase of rare words."""
    firsts, is_name, is_sure_name = families[story[0]], spellings.is_name, spellings.is_sure_name
    names = (
        word
        for word in story
        if is_name[word] and len(families[word] & firsts) >= LEADING_SHARE * len(firsts)
    )
    leader = max(names, key=lambda name: (is_sure_name[name], rises[name]), default=story[0])
    return [leader, *(other for other in story if other != leader)]
