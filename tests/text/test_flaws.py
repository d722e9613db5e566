import re

import pyarrow as pa
from hypothesis import example, given
from hypothesis import strategies as st

from textknn.text.flaws import may_have_flaws

# What release 0.1.0 looked for. Stored hashes depend on it.
FLAW = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f\u0300-\u037f\u200b\ufeff]"
    r"|&(#|[A-Za-z]{2})|<([/!]|[A-Za-z][A-Za-z>])"
)
PIECES = [*"&#<>/!aZ@[`{ \t\n中，\u200c\ufffd", "<a", "&n"]


def test_every_character_is_judged_as_by_the_pattern():
    characters = [chr(code) for code in range(0x11000) if not 0xD800 <= code < 0xE000]
    texts = [form % each for form in ("%s", "中%s中", "<a%s", "&%sb") for each in characters]
    assert may_have_flaws(pa.array(texts)).tolist() == [bool(FLAW.search(t)) for t in texts]


@example(["<", "/", "&a", "b", "<b", ">", "", "<", "", "!"], 0)
@given(
    st.lists(st.none() | st.lists(st.sampled_from(PIECES), max_size=4).map("".join)),
    st.integers(0, 2),
)
def test_a_text_is_judged_without_its_neighbours(texts, first):
    found = may_have_flaws(pa.array(texts, pa.string())[first:])
    assert found.tolist() == [bool(FLAW.search(text or "")) for text in texts[first:]]
