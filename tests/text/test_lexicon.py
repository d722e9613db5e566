import random

import pytest

from textknn.text import lexicon
from textknn.text.codes import codes_of, decode_strings

ALPHABET = "甲乙丙𠀀"


@pytest.mark.parametrize("length", [0, 1, lexicon.WALKS, 3 * lexicon.WALKS + 5])
def test_count_finds_every_occurrence_overlaps_included(length):
    chance = random.Random(length)
    words = ["".join(chance.choices(ALPHABET, k=chance.randint(1, 5))) for _ in range(60)]
    text = "".join(chance.choices(ALPHABET + "，", k=length))
    codes, offsets = decode_strings(words)
    strings, nodes = lexicon.build(codes, offsets[:-1], offsets[1:])
    expected = [sum(text.startswith(word, at) for at in range(length)) for word in words]
    assert lexicon.count(strings, codes_of(text))[nodes].tolist() == expected
