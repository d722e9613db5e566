from datetime import date

from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from textknn.report.charts import mix_chart, trend_chart
from textknn.store.overview import ClassDrift
from textknn.web.drift import COLOURED_CLASSES, class_mix, movers


def rows(*counts):
    return [ClassDrift(date(2026, 3, day), label, n) for day, label, n in counts]


def test_the_mix_and_its_movers():
    answers = rows((3, "b", 6), (3, None, 2), (1, "a", 3), (1, "b", 1), (2, "a", 2))
    assert class_mix(answers) == [
        ("b", [0.25, 0, 0.75]),
        ("a", [0.75, 1, 0]),
    ]
    assert movers(answers) == [("a", 5 / 6, 0), ("b", 1 / 6, 0.75), (None, 0, 0.25)]
    assert movers(rows((1, "a", 3))) == []


@given(
    st.lists(
        st.tuples(st.integers(1, 4), st.sampled_from([*"abcdefghijk", None]), st.integers(1, 99)),
        min_size=1,
    )
)
def test_the_mix_has_a_bar_within_the_chart_for_each_day_of_the_largest_classes(counts):
    days = sorted({row.day for row in rows(*counts)})
    classes = min(len({label for _, label, _ in counts} - {None}), COLOURED_CLASSES)
    bars = LexborHTMLParser(mix_chart("Mix", days, class_mix(rows(*counts)))).css(".series rect")
    assert len(bars) == len(days) * classes
    assert all(float(bar.attributes["y"]) >= 0 for bar in bars)


@given(st.lists(st.floats(0, 1) | st.none(), min_size=1, max_size=28))
def test_a_trend_has_a_point_within_the_chart_for_each_known_share(shares):
    days = [date(2026, 2, 1 + place) for place in range(len(shares))]
    dots = LexborHTMLParser(trend_chart("Trend", days, [("a", shares)])).css("circle")
    assert len(dots) == sum(share is not None for share in shares)
    assert all(0 <= float(dot.attributes["cy"]) <= 220 for dot in dots)


def test_markup_in_a_class_name_stays_text_in_a_chart():
    name = "</title><script>alert(1)</script>"
    chart = LexborHTMLParser(mix_chart("Mix", [date(2026, 3, 2)], [(name, [1.0])]))
    assert not chart.css("script, style, [style]")
    assert [title.text() for title in chart.css("title")] == [f"{name}, 2026-03-02: 100.0%"]
