import random

import pyarrow as pa

from textknn.features.analyzer import Analyzer
from textknn.settings.training import TrainSettings
from textknn.web.passages import MOST_CHARACTERS, passages, spellings

ANALYZER = Analyzer.of(TrainSettings(max_characters=1200), {})


def read_of(text):
    return [passage.text for passage in passages(text, ANALYZER) if passage.is_read]


def test_a_short_text_is_read_whole_and_a_long_one_at_its_ends_and_in_windows():
    assert passages("路灯" * 600, ANALYZER) == [("路灯" * 600, True, 0)]
    # The ends shrink from 1,000 and 200 to 461 and 92. Six windows fit, and the head gets the 47
    # left over. The 1,400 that are not read make seven equal gaps.
    found = [(len(each.text), each.is_read) for each in passages("路" * 2600, ANALYZER)]
    gap, window = (200, False), (100, True)
    assert found == [(508, True), *[gap, window] * 6, gap, (92, True)]


def test_the_model_counts_the_characters_that_are_shown_as_read_and_no_others():
    chance = random.Random(0)
    for _ in range(10):
        characters = [chr(0x5000 + number) for number in range(chance.randint(500, 3000))]
        characters = [each for each in characters if ANALYZER.folding.fold_text(each) == each]
        pieces = [each + "13812345678" * (chance.random() < 0.02) for each in characters]
        text = "".join(pieces)
        terms = "".join(ANALYZER.count(pa.array([text])).terms.to_arrow().to_pylist())
        assert set("".join(read_of(text))) & set(characters) == set(terms) & set(characters)
        assert "".join(each.text for each in passages(text, ANALYZER)) == text


def test_of_a_huge_text_all_that_is_read_is_shown():
    text = "".join(random.Random(0).choices("路灯井盖", k=1_000_000))
    found = passages(text, ANALYZER)
    assert sum(len(each.text) for each in found) <= MOST_CHARACTERS
    assert sum(each.length for each in found) == len(text)
    assert len("".join(read_of(text))) == 1200
    assert passages(text, None) == [(text[:MOST_CHARACTERS], True, 900_000)]


def test_words_are_marked_as_the_text_spells_them():
    assert spellings("臺灣和台湾的ＧＤＰ", ["台湾", "Gdp", "", "没有"]) == {
        "臺灣",
        "台湾",
        "ＧＤＰ",
    }
