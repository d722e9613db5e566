"""What is a rising word, and what is not."""

import pytest
from tests.fixtures.dated import DAYS, Tickets

NAME = "锦澜雅苑"
ADVERT = "好消息！鑫源速贷{}元当天到账，无抵押免担保，{}也能办，详情请加客服微信，名额有限先到先得"


@pytest.fixture
def tickets():
    return Tickets()


def test_random_dates_give_next_to_nothing():
    assert sum(len(Tickets(seed).words()) for seed in range(8)) <= 2


@pytest.mark.parametrize(
    "name",
    [
        *(NAME, "栖云湾", "和润华都", "桃源人家", "魅力之城", "五月花小镇", "停水"),
        *("901路", "K12路", "58车贷", "万科·云谷", "ＥＴＣ", "錦瀾雅苑", "Smart Home"),
        *("岚溪聚利恒通投资管理有限公司", "金色阳光锦澜雅苑", "岚溪第一实验中学", "星岚智能门锁"),
    ],
)
def test_a_name_comes_whole_and_as_it_is_written(tickets, name):
    tickets.about(name)
    assert tickets.words() == [name]


def test_a_name_that_is_often_shortened_or_followed_by_a_common_word_is_whole(tickets):
    tickets.about("伊岚园滨溪苑", count=12)
    tickets.about("伊岚园滨溪苑小区", count=8)
    tickets.about("滨溪苑", count=7)
    assert tickets.words() == ["伊岚园滨溪苑"]


def test_names_with_one_ending_are_each_given_and_the_ending_is_not(tickets):
    names = ["锦澜花园", "栖枫花园", "鹿鸣花园"]
    for name in names:
        tickets.about(name)
    assert sorted(tickets.words()) == sorted(names)


def test_a_name_does_not_give_way_to_its_commonest_context(tickets):
    tickets.about(NAME, count=5)
    tickets.about(f"{NAME}燃气管", count=6)
    assert tickets.words()[0] == NAME


@pytest.mark.parametrize("context", ["{}项目", "暮云街道{}", "{}小区离"])
def test_a_name_whose_outbreak_began_earlier_does_not_give_way_to_a_new_context(tickets, context):
    tickets.about(NAME, count=22, days_ago=DAYS + 3)
    tickets.about(NAME, count=7)
    tickets.about(context.format(NAME), count=8)
    assert tickets.words() == [NAME]


def test_a_firm_does_not_give_way_to_an_ending_that_other_firms_have(tickets):
    tickets.about("科技有限公司", count=40, days_ago=DAYS + 3)
    tickets.about("科技有限公司", count=4)
    tickets.about("锦澜科技有限公司", count=12)
    assert tickets.words() == ["锦澜科技有限公司"]


def test_a_place_leads_its_story_ahead_of_a_phrase_of_rare_words(tickets):
    tickets.about(NAME, count=6, days_ago=60)
    tickets.about("请问环评", NAME, count=12)
    assert tickets.words() == [NAME, "请问环评"]


def test_a_known_word_is_not_lost_among_the_longer_strings_that_have_it(tickets):
    for name in ("长宁", "长宁6级地震", "四川长宁县城"):
        tickets.about(name)
    assert tickets.words()[0] == "长宁"


def test_a_bus_line_is_not_counted_within_a_longer_number(tickets):
    tickets.about("1901路", count=40, days_ago=60)
    tickets.about("901路")
    [word] = tickets.trends().words.to_pylist()
    assert (word["word"], word["texts"], word["texts_before"]) == ("901路", 8, 0)


def test_words_of_the_same_texts_are_one_story_and_each_story_s_name_comes_first(tickets):
    tickets.about("搅拌站", NAME, count=16)
    tickets.about("搅拌站", count=6)
    tickets.about("901路")
    found = tickets.trends().words.select(["word", "story", "related"]).to_pylist()
    assert [tuple(row.values()) for row in found] == [
        (NAME, 1, ["搅拌站"]),
        ("901路", 2, []),
        ("搅拌站", 1, [NAME]),
    ]
    assert tickets.words(stories=1) == [NAME, "搅拌站"]


def test_a_template_is_no_trend(tickets):
    for number in range(200):
        text = ADVERT.format(number * 37, tickets.rng.choice(["学生", "个体户", "上班族"]))
        tickets.add(tickets.edited(text))
    assert tickets.words() == []


def test_an_advert_that_is_spun_from_a_few_sentences_is_no_trend(tickets):
    sentences = [tickets.text(10) + "。" for _ in range(7)]
    for _ in range(100):
        tickets.add("鑫源速贷：" + "".join(tickets.rng.sample(sentences, 3)))
    assert tickets.words() == []


def test_one_caller_s_resubmissions_are_no_trend(tickets):
    text = f"{tickets.text(40)}，{NAME}，{tickets.text(40)}"
    for number in range(30):
        tickets.add(f"第{number}次反映：{tickets.edited(text)}")
    assert tickets.words() == []


@pytest.mark.parametrize(
    "phrase",
    ["我是{}的业主，恳请领导为我们做主。", "强烈要求{}退还定金！", "关于{}物业乱收费的投诉："],
)
def test_different_complaints_that_share_a_stock_phrase_are_a_trend(tickets, phrase):
    for _ in range(10):
        tickets.add(phrase.format(NAME) + tickets.text(15))
    assert tickets.words()[0] == NAME


def test_complaints_that_are_half_copied_from_one_another_are_a_trend(tickets):
    shared = f"{tickets.text(30)}，{NAME}，{tickets.text(30)}"
    for _ in range(10):
        tickets.add(tickets.text(25) + shared + tickets.text(25))
    assert NAME in tickets.words()


def test_a_form_that_every_ticket_is_written_in_hides_no_trend(tickets):
    tickets.about(NAME)
    form = "市民通过政务服务热线来电反映如下问题：{}。请有关单位尽快核实处理，" * 3
    for row in tickets.rows:
        row["text"] = form.format(row["text"], "", "")
    assert tickets.words() == [NAME]


@pytest.mark.parametrize(
    "phrase",
    ["3月", "三月份", "2026年3月18日", "2026-03-18", "2026年", "18号", "星期三", "March", "3500元"],
)
def test_a_date_or_an_amount_is_no_trend(tickets, phrase):
    tickets.about(phrase, count=20)
    assert tickets.words() == []


@pytest.mark.parametrize(("count", "tokens"), [(1000, 25), (60, 300)])
def test_more_texts_or_longer_ones_are_no_trend(tickets, count, tokens):
    for _ in range(count):
        tickets.add(tickets.text(tokens))
    assert tickets.words() == []


def test_an_earlier_flood_of_copies_does_not_make_everything_rise(tickets):
    for number in range(5000):
        tickets.add(ADVERT.format(number, "学生"), days_ago=50)
    assert tickets.words() == []


def test_a_word_that_has_been_as_common_for_a_while_is_no_longer_rising(tickets):
    for days_ago in range(5 * DAYS):
        tickets.about(NAME, count=1 + days_ago % 2, days_ago=days_ago)
    assert tickets.words(days=7) == []


def test_no_personal_number_is_in_a_word_or_an_example(tickets):
    tickets.about(f"{NAME}13812345678", "wang.wu@example.com", "430102199003071234")
    found = tickets.trends().words
    assert found["word"].to_pylist() == [NAME]
    shown = "".join(example["text"] for example in found["examples"][0].as_py())
    assert f"{NAME}[PHONE]" in shown and not any(map(shown.count, ["1234", "wang", "4301"]))
