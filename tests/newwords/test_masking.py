import random
import re

import pytest
from tests.newwords.samples import discovered, large_corpus, row_of, sentences

# Each is written directly after a word, and often enough to be a part of candidates.
PERSONAL = {
    "13857294061": "[PHONE]",
    "１３９－４６２７－５０８３": "[PHONE]",
    "0571 8726 4935": "[PHONE]",
    "33010619870415263X": "[ID]",
    "6222 0219 4738 5620": "[CARD]",
    "qzwang77@example.com": "[EMAIL]",
}
RANKINGS = [{}, {"top": 500}, {"ranking": "thresholds", "min_cohesion": 2}]


def planted(spellings):
    return [
        text.format(f"常峙节{spelling}")
        for seed, spelling in enumerate(spellings)
        for text in sentences("{}", 12, seed)
    ]


@pytest.fixture(scope="module", params=["small", "large enough to learn from"])
def background(request):
    return sentences("", 200) if request.param == "small" else large_corpus([])


@pytest.mark.parametrize("settings", RANKINGS)
def test_no_piece_of_a_personal_number_is_a_candidate_or_in_a_context(background, settings):
    found = discovered(background + planted(PERSONAL), ask=["节138", "节qzw"], **settings)
    counted = [row for row in found.words.to_pylist() + found.dropped.to_pylist() if row["count"]]
    assert not [row["word"] for row in counted if re.search(r"[\da-zA-Z]", row["word"])]
    assert row_of(found, "节138")["count"] == row_of(found, "节qzw")["count"] == 0

    contexts = [context["text"] for context in row_of(found, "常峙节")["contexts"]]
    assert len(contexts) == 3
    assert all(re.search(r"常峙节\[(PHONE|ID|CARD|EMAIL)]", text) for text in contexts)
    assert not re.search(r"[\d@a-z]", "".join(contexts))


def test_a_number_at_the_edge_of_a_context_is_not_shown_in_part():
    texts = [f"{text[:-1]}13857294061" for text in sentences("常峙节", 20)]
    contexts = row_of(discovered(sentences("", 200) + texts), "常峙节")["contexts"]
    assert [context["text"][-5:] for context in contexts] == ["[PHON"] * 3


@pytest.mark.parametrize("settings", RANKINGS)
def test_texts_that_were_stored_masked_give_the_same_counts(settings):
    def counts(spellings):
        found = discovered(sentences("", 200) + planted(spellings), **settings)
        return found.words.drop_columns("contexts"), found.dropped

    assert counts(PERSONAL.values()) == counts(PERSONAL)


def test_a_word_that_always_comes_before_a_number_is_not_taken_for_an_advert():
    chance = random.Random(0)
    texts = [
        text.format(f"常峙节138{chance.randrange(10**8):08}，") for text in sentences("{}", 20)
    ]
    assert "常峙节" in discovered(sentences("", 200) + texts).dictionary


def test_a_service_number_stays():
    found = discovered(sentences("", 200) + sentences("常峙节，12345", 20))
    assert all("12345" in context["text"] for context in row_of(found, "常峙节")["contexts"])
