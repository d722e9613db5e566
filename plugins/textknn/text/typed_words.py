"""Checking the words that people decide on, before they are stored."""

import re

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.text.chinese import CHINESE
from textknn.text.dictionary import MAX_FREQUENCY, MAX_WORD_LENGTH
from textknn.text.personal import is_personal

SHOWN_CHARACTERS = 40
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# Punctuation that parts clauses or the items of a list, or a space between Chinese characters.
SEVERAL = re.compile(rf"[，,、；;。！？]|{CHINESE}[\s/|]+{CHINESE}")
# A line of a dictionary file, such as `云计算 5 n`.
WITH_FREQUENCY = re.compile(rf"{CHINESE}\s+\d+(?:\s+[a-z]+)?$")


def check_entry(word: str, frequency: int | None) -> None:
    """Refuse what no dictionary file can hold."""
    shown = word[:SHOWN_CHARACTERS]
    if not 0 < len(word) <= MAX_WORD_LENGTH or CONTROL.search(word):
        raise InputError(
            sentence(
                "A word is 1 to %(most)s characters on one line: %(word)s",
                most=str(MAX_WORD_LENGTH),
                word=repr(shown),
            )
        )
    if frequency is not None and not 0 <= frequency <= MAX_FREQUENCY:
        raise InputError(f"{shown}: a frequency is between 0 and {MAX_FREQUENCY:,}.")


def check_typed(typed: str, to_split: bool = False) -> None:
    """Refuse a typed word that is most likely a slip. In a file, the same string is let through."""
    word = typed.strip()
    check_entry(word, None)
    if problem := _problem(word):
        raise InputError(problem)
    if to_split and len(word) == 1:
        raise InputError(sentence("“%(word)s” is one character, and cannot be split.", word=word))


def is_one_word(typed: str) -> bool:
    """Whether `check_typed` lets a string through for any decision."""
    try:
        check_typed(typed, to_split=True)
    except InputError:
        return False
    return True


def _problem(word: str) -> str | None:
    """Why a typed string is not one word, or None."""
    shown = word[:SHOWN_CHARACTERS]
    if not any(map(str.isalnum, word)):
        return sentence("“%(word)s” has no letter, digit or Chinese character.", word=shown)
    if SEVERAL.search(word):
        return sentence(
            "“%(word)s” looks like several words. Give each on its own. "
            "If it is one word, put it in a file for `textknn words import`.",
            word=shown,
        )
    if WITH_FREQUENCY.search(word):
        return sentence(
            "“%(word)s” looks like a word and its frequency. Give the word alone, "
            "or use `textknn words add WORD --frequency N`.",
            word=shown,
        )
    if is_personal(word):
        return sentence("That is a personal number or address, which no model keeps as a word.")
    return None
