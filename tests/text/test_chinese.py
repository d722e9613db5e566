import re
import unicodedata

import numpy as np

from textknn.text.chinese import CHINESE, is_chinese


def test_the_test_and_the_pattern_agree_with_unicodes_names():
    assigned = [chr(code) for code in range(0x40000) if unicodedata.name(chr(code), "")]
    names = ("CJK UNIFIED IDEOGRAPH", "CJK COMPATIBILITY IDEOGRAPH")
    expected = [each for each in assigned if unicodedata.name(each).startswith(names)]
    codes = np.array([ord(each) for each in assigned])
    assert list(map(chr, codes[is_chinese(codes)])) == expected
    assert re.findall(CHINESE, "".join(assigned)) == expected
