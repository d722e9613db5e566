"""Texts that are in memory already, and so need no reader."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.fixtures.hotline import TEST_TEXTS

from textknn.api.texts import PART_TEXTS, parts_of


@given(st.integers(0, 5000), st.integers(0, 4 << 20))
def test_parts_hold_every_text_in_order(count, size):
    texts = [str(number).ljust(size // count) for number in range(count)]
    parts = parts_of(pa.array(texts, pa.string()))
    assert [text for part in parts for text in part.to_pylist()] == texts
    assert all(0 < len(part) <= PART_TEXTS for part in parts)


@pytest.mark.parametrize("settings", [{}, {"explain": True, "min_confidence": 0.9}])
def test_a_list_is_answered_as_the_readers_would_have_it_answered(classifier, settings):
    odd = ["", None, "！！", "\ud83d路灯坏了", "<p>公交&amp;地铁</p>", "\ufffd" * 9 + "公交"]
    texts = [*TEST_TEXTS, *odd] * 10
    rows = [{"text": text} for text in texts]
    assert classifier.predict(texts, **settings) == classifier.predict(rows, **settings)
