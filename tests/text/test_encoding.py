import pytest

from textknn.text.encoding import encoding_of

TEXT = "小區門口的路燈壞了三天，晚上出行很不方便，請盡快派人來修理。" * 3


@pytest.mark.parametrize(
    ("written", "read"),
    [("utf-8", "utf-8-sig"), ("gbk", "gb18030"), ("big5", "big5hkscs"), ("utf-16", "utf-16")],
)
@pytest.mark.parametrize("cut", [1, 2, 3])
def test_a_sample_may_end_inside_a_character(written, read, cut):
    assert encoding_of(TEXT.encode(written)[:-cut]) == read
