import io

import jieba
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textknn.errors import InputError
from textknn.text.dictionary import format_dictionary, read_dictionary, words_of

CLEAN = "常峙节\n云计算 5\n李小福 2 nr\n创新办 i\nEdu Trust认证 2000\n"
WORDS = {"常峙节": None, "云计算": 5, "李小福": 2, "创新办": None, "Edu Trust认证": 2000}


def read(folder, content):
    file = folder / "words.txt"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_dictionary(file)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("gbk"),
        CLEAN.encode("utf-16"),
        "\n  " + CLEAN.replace("\n", "  \n\n"),
        "常峙节\t\t\n云计算\t5\t\n李小福\t2\tnr\n创新办\t\ti\nEdu Trust认证\t2000\t\n\t\t\n",
        '常峙节,,\n云计算,5.0,\n"李小福","2","nr"\n创新办,,i\nEdu Trust认证,2000,\n,,\n',
        '"常峙节","",""\n"云计算","5",""\n"李小福","2","nr"\n"创新办","","i"\n"","",""\n'
        '"Edu Trust认证","2000",""',
        "常峙节\n云计算　５\n李小福  2  nr\n创新办;i\nEdu Trust认证 2000",
    ],
)
def test_a_dictionary_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == WORDS


@pytest.mark.parametrize(
    "line",
    [
        "我的测试 test 1000",
        "python n 1000",
        "1000 云计算",
        "云计算 -5",
        "云计算 0.35",
        "云计算 5 名词",
        "云计算 1,000",
        "RTX 4090 TI",
        "云计算\tNaN",
        "云计算 " + "9" * 30,
        "长" * 201,
    ],
)
def test_a_line_that_would_be_misread_is_an_error_with_its_number(tmp_path, line):
    with pytest.raises(InputError, match="line 3"):
        read(tmp_path, f"常峙节\n\n{line}\n")


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("*ST舜船", ("*ST舜船", None)),
        ("machine learning", ("machine learning", None)),
        ("machine learning,,", ("machine learning", None)),
        ("machine learning 30", ("machine learning", 30)),
        ("小米 14 Pro 100", ("小米 14 Pro", 100)),
        ("北京西站 100 LOC", ("北京西站", 100)),
        ("12345", ("12345", None)),
    ],
)
def test_words_may_hold_spaces_symbols_and_digits(tmp_path, line, entry):
    assert read(tmp_path, line) == dict([entry])


@pytest.mark.parametrize(
    "line",
    [
        "望江路\t3900\tN",
        "望江路\t3900\tN,",
        "望江路\t3900\tN,V,",
        "望江路\t3900\tN, Adj",
        "望江路 3900 n,v",
        "望江路 3900 N,V,",
        "望江路,3900,N,V,",
        '"望江路","3900","N,V,"',
    ],
)
def test_a_tag_with_commas_or_capitals_is_ignored(tmp_path, line):
    assert read(tmp_path, line) == {"望江路": 3900}


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("望江路\t\tN,V,", "望江路"),
        ("望江路 n,v", "望江路"),
        ("wifi\t\tN,ADJ,", "wifi"),
        ("维生素 C,,", "维生素 C"),
        ("Washington,DC", "Washington,DC"),
    ],
)
def test_with_no_frequency_capitals_are_a_tag_only_after_a_tab(tmp_path, line, word):
    assert read(tmp_path, line) == {word: None}


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.txt"):
        read_dictionary(tmp_path / "absent.txt")


@given(
    st.dictionaries(
        st.text("云算an1 ·,", min_size=1, max_size=6).filter(lambda word: word == word.strip(" ,")),
        st.integers(0, 10**6),
    )
)
def test_what_is_written_is_read_back(tmp_path_factory, words):
    assert read(tmp_path_factory.mktemp("words"), format_dictionary(words)) == words


def test_jieba_reads_what_is_written():
    tokenizer = jieba.Tokenizer()
    tokenizer.load_userdict(io.StringIO(format_dictionary({"常峙节": 7, "苹果 pro": 9})))
    assert (tokenizer.FREQ["常峙节"], tokenizer.FREQ["苹果 pro"]) == (7, 9)


@pytest.mark.parametrize("words", [{"": 1}, {"词": -1}, {"词": "5"}, {"词": 0.5}, [3]])
def test_a_bad_mapping_is_refused(words):
    with pytest.raises(InputError, match="dictionary"):
        words_of(words)
