import numpy as np
import pyarrow as pa
import pytest

from textknn.text.hashing import text_hashes
from textknn.text.near_duplicates import held_out, signatures


def made_up(count, length, seed=0):
    codes = np.random.default_rng(seed).integers(0x4E00, 0x5E00, (count, length))
    return ["".join(map(chr, row)) for row in codes]


def sides(texts, pinned=None):
    array = pa.array(texts, pa.string())
    return held_out(text_hashes(array), signatures(array), pinned)


def test_a_fifth_is_held_out_whatever_the_order_and_whatever_arrives_later():
    texts = made_up(3000, 20)
    held = sides(texts)
    assert held.mean() == pytest.approx(0.2, abs=0.025)
    assert (sides(texts[::-1]) == held[::-1]).all()
    assert (sides(texts[:1000]) == held[:1000]).all()


@pytest.mark.parametrize(("length", "footer"), [(30, 4), (200, 20), (3000, 200)])
def test_a_repost_with_another_footer_stays_with_its_original(length, footer):
    bodies = made_up(300, length)
    originals = [body + made_up(1, footer, 1)[0] for body in bodies]
    reposts = [body + end for body, end in zip(bodies, made_up(300, footer, 2), strict=True)]
    held = sides(originals + reposts)
    assert (held[:300] == held[300:]).all()
    assert held.any()


@pytest.mark.parametrize("count", [60, 3000])
def test_boilerplate_does_not_chain_a_corpus_together(count):
    (template,) = made_up(1, 400, 1)
    held = sides([template + body for body in made_up(count, 30)])
    assert 0.08 < held.mean() < 0.35


def test_a_pinned_text_keeps_its_near_duplicates_in_training():
    bodies = made_up(100, 80)
    texts = bodies + [body + "转载" for body in bodies]
    assert sides(texts)[100:].any()
    assert not sides(texts, np.arange(200) < 100).any()


def test_no_texts_and_tiny_texts():
    assert len(sides([])) == 0
    assert 0.1 < sides([*made_up(500, 2), "！", ""]).mean() < 0.3
