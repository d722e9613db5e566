import pytest

from textknn.languages import _, ngettext, preferred, sentence, speaking, translated


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("", "en"),
        ("zh-CN,zh;q=0.9,en;q=0.8", "zh"),
        ("en-US,en;q=0.9,zh-CN;q=0.8", "en"),
        ("en;q=0.5, ZH-Hant-TW ; q=0.6", "zh"),
        ("fr, zh;q=0.1", "zh"),
        ("zh, en", "zh"),
        ("en, zh", "en"),
        ("zh;q=0", "en"),
        ("zh-TW;q=0, zh-CN;q=0.2", "zh"),
        ("en;q=0, *", "zh"),
        ("*, zh;q=0.5", "en"),
        ("zha, de", "en"),
        ("zh;q=nan, ;;,=", "en"),
    ],
)
def test_the_language_is_the_one_that_the_browser_weighs_most(header, language):
    assert preferred(header) == language


def test_messages_follow_the_language_and_sentences_stay_english():
    def written():
        texts = ngettext("%(num)s text", "%(num)s texts", 1200)
        return _("Model %(version)s", version=7), texts, sentence("the first model")

    with speaking("zh"):
        assert written() == ("模型 7", "1,200 条文本", "the first model")
    assert written() == ("Model 7", "1,200 texts", "the first model")


@pytest.mark.parametrize(
    ("stored", "chinese"),
    [
        (
            "a trial run; no worse than the champion: it wins 1,200 and loses 3 of 9,000 "
            "held-out texts",
            "试运行；不比线上模型差：在 9,000 条留出文本上胜 1,200 条、负 3 条",
        ),
        # A user's own words are never taken for a sentence.
        ("no record has gone in from the first model", "还没有从 the first model 导入任何记录"),
        ("an earlier try failed: disk full; 100%", "上一次尝试失败：disk full; 100%"),
        ("disk full; try later", "disk full; try later"),
    ],
)
def test_a_stored_sentence_is_recognised_with_those_inside_it(stored, chinese):
    assert translated(stored) == stored
    with speaking("zh"):
        assert translated(stored) == chinese
