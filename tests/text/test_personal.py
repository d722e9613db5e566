import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textknn.text.personal import is_personal, mask, mask_text
from textknn.text.personal_forms import NARROW, personal_spans

FORMS = {
    "[PHONE]": [
        "13812345678",
        "138 1234 5678",
        "138-1234-5678",
        "138 - 1234 - 5678",
        "138.1234.5678",
        "1381 234 5678",
        "1 3 8 1 2 3 4 5 6 7 8",
        "+8613812345678",
        "+86 199-1234-5678",
        "(+86)13812345678",
        "0086-13812345678",
        "1381234567813912345678",
        "010-62345678",
        "01062345678",
        "0571—8888 6666",
        "(0571)8886666",
        "(021) 6234-5678",
        "+86 10 6234 5678",
        "+861062345678",
        "+86 (0)571 88886666",
        "+852 9123 4567",
    ],
    "[ID]": [
        "11010519491231002X",
        "11010519491231002x",
        "440524198001010014",
        "330106 19900101 1234",
        "330106-1990-01-01-123X",
        "3301 0619 9001 0112 34",
        "130503670401001",
        "130503 670401 001",
    ],
    "[CARD]": [
        "6222021234567890123",
        "6222 0212 3456 7890 123",
        "6222-0212-3456-7890",
        "622202 1234567890123",
        "4111111111111111",
        "3782 822463 10005",
    ],
    "[EMAIL]": [
        "zhang.san+x@mail.example.com.cn",
        "13812345678@example.com",
        "Li_Si @ example . com",
        "lisi@example。com",
        "a@example.io",
    ],
}
WRITTEN = [(form, placeholder) for placeholder, forms in FORMS.items() for form in forms]
ORDINARY = [
    "拨打12345、110、95598或10086",
    "电话0571-12345，热线95105105",
    "客服电话400-810-8888，电话4008108888，电话800 810 8888，电话400-8108-888",
    "2026-01-02 10:30:00，20260102，20260102103000，1998-12-25 103号",
    "来电日期20260102，来电时间2026-01-02 10:30，联系2019-2020年",
    "1998-2000 123页，1990 1991 1992 1993 1994",
    "月薪13000-150000，3000-5000元，4000 5000 6000 7000",
    "共13800000000元，￥15000000000，13,812,345,678，13800000000.50美元",
    "3.14159265358，0.6180339887498949",
    "订单2026010212345678，单号88886666，邮编310000，电话用户23456789户",
    "192.168.100.200，@张三 hello @john.doe，3@5.5元",
]


def full_width(text):
    wide = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
    return text.translate(wide | {0x20: 0x3000})


@pytest.mark.parametrize(("form", "placeholder"), WRITTEN)
def test_each_form_becomes_the_placeholder_of_its_kind(form, placeholder):
    for spelling in (form, full_width(form)):
        assert mask_text(spelling) == placeholder
        assert mask_text(f"我是{spelling}，住3号楼") == f"我是{placeholder}，住3号楼"


@pytest.mark.parametrize("text", ORDINARY)
def test_other_numbers_stay(text):
    assert mask_text(text) == text
    assert mask_text(full_width(text)) == full_width(text)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("联系电话：88886666", "联系电话：[PHONE]"),
        ("座机 888-6666、8888 7777或88885555", "座机 [PHONE]、[PHONE]或[PHONE]"),
        ("010-62345678/62345679转801", "[PHONE]/[PHONE]转801"),
        ("手机13 81 23 45 678", "手机[PHONE]"),
        ("电话：1.13812345678 2.13912345678", "电话：1.[PHONE] 2.[PHONE]"),
        ("13812345678万先生，13912345678元旦来", "[PHONE]万先生，[PHONE]元旦来"),
        ("2026-01-02 13812345678 13912345678", "2026-01-02 [PHONE] [PHONE]"),
        ("张三(13812345678)微信wx13912345678", "张三([PHONE])微信wx[PHONE]"),
        ("6222 0212 3456 7890 100元", "[CARD] 100元"),
        ("Write to a@example.com. Then wait.", "Write to [EMAIL]. Then wait."),
    ],
)
def test_the_words_around_a_number_settle_what_it_is(text, masked):
    assert mask_text(text) == masked


prose = st.text("小区路灯坏了，。𠮷\n", min_size=1, max_size=60)


@given(st.lists(st.tuples(prose, st.sampled_from(WRITTEN)), max_size=5), prose)
def test_only_the_planted_numbers_change(planted, ending):
    text = "".join(words + form for words, (form, _) in planted) + ending
    expected = "".join(words + placeholder for words, (_, placeholder) in planted) + ending
    assert mask_text(text) == expected


@given(st.from_regex(r"1[3-9][0-9]{9}", fullmatch=True), st.sampled_from(["", " ", "-", "－"]))
def test_any_mobile_number_is_found(number, gap):
    assert mask_text(f"找{gap.join([number[:3], number[3:7], number[7:]])}。") == "找[PHONE]。"


PIECES = [*"0138 -.()+@x元，１", "86", "010", "1234", "88886666", "电话", "a.com", "路" * 30]
jumbles = st.lists(
    st.sampled_from(PIECES) | st.sampled_from([form for form, _ in WRITTEN]), max_size=12
).map("".join)


@settings(max_examples=500)
@given(jumbles)
def test_masking_twice_changes_nothing(text):
    assert mask_text(mask_text(text)) == mask_text(text)


@settings(max_examples=500)
@given(jumbles)
def test_the_quick_check_misses_nothing_that_the_patterns_find(text):
    expected = text
    for start, stop, placeholder in reversed(list(personal_spans(text.translate(NARROW)))):
        expected = expected[:start] + placeholder + expected[stop:]
    assert mask_text(text) == expected


@given(st.lists(st.none() | jumbles, max_size=6))
def test_an_array_is_masked_text_by_text(texts):
    array = pa.array(["138123", *texts], pa.string()).slice(1)
    expected = [text and mask_text(text) for text in texts]
    assert mask(array).to_pylist() == expected
    assert mask(pa.chunked_array([array, array])).to_pylist() == expected * 2


def test_a_number_does_not_reach_from_one_text_into_the_next():
    texts = ["138123", "45678", "电话", "88886666"]
    assert mask(pa.array(texts)).to_pylist() == texts


def test_which_words_of_an_unmasked_model_are_personal():
    hidden = ["13812345678", "88886666", "11010519491231002x", "wx13812345678", "a@example.com"]
    shown = ["12345", "110", "2026", "20260102", "4008108888", "路灯", "5g", "c:13"]
    assert [term for term in hidden + shown if is_personal(term)] == hidden
