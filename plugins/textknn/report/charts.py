"""Charts as inline SVG, coloured by the stylesheet.

Legends are HTML beside the chart, so the browser lays out class names with its own fonts.
"""

import math
from collections.abc import Sequence
from datetime import date
from typing import Any
from xml.etree.ElementTree import Element

import pygal
from markupsafe import Markup

from textknn.languages import _
from textknn.report.formats import percent, short_day

_LOOK = {
    "width": 520,
    "height": 220,
    "margin": 8,
    "margin_left": 16,
    "margin_right": 24,
    "show_legend": False,
    "truncate_label": -1,
    "disable_xml_declaration": True,
    "no_prefix": True,
    "js": [],
    "css": [],
}
# More would run into one another on a phone, in Chinese.
_MOST_DATE_LABELS = 4
# An axis of percentages takes the smallest of these steps that covers it in so many intervals.
_PERCENT_STEPS = (1, 2, 5, 10, 25)
_INTERVALS = 4

Series = Sequence[tuple[str, Sequence[float | None]]]


def coverage_chart(coverage: Sequence[tuple[float, float, float]]) -> Markup:
    """Accuracy against the share of documents answered, one point for each least confidence."""
    points = [
        {
            "value": (answered, accuracy),
            "label": _(
                "Confidence of %(least)s or more: %(answered)s answered, %(right)s of them right",
                least=percent(least, 0),
                answered=percent(answered),
                right=percent(accuracy),
            ),
        }
        for least, answered, accuracy in coverage
    ]
    chart = pygal.XY(**_LOOK, dots_size=3)
    chart.xrange, chart.x_labels = _percent_scale([1, *(point[1] for point in coverage)])
    chart.range, chart.y_labels = _percent_scale([point[2] for point in coverage])
    chart.add("", points)
    return _svg(chart, _("Accuracy against the share of documents answered"))


def trend_chart(title: str, days: Sequence[date], series: Series) -> Markup:
    """Shares from 0 to 1, a line for each series and a point for each day."""
    chart = pygal.Line(**_LOOK, dots_size=3)
    _label_days(chart, days)
    known = [share for _name, shares in series for share in shares if share is not None]
    chart.range, chart.y_labels = _percent_scale(known)
    _add_shares(chart, days, series)
    return _svg(chart, title)


def mix_chart(title: str, days: Sequence[date], series: Series) -> Markup:
    """Shares of one whole, stacked in a bar for each day."""
    heights = map(sum, zip(*(shares for _name, shares in series), strict=True))
    chart = pygal.StackedBar(**_LOOK)
    _label_days(chart, days)
    chart.range, chart.y_labels = _percent_scale([0, *heights])
    _add_shares(chart, days, series)
    return _svg(chart, title)


def _add_shares(chart: Any, days: Sequence[date], series: Series) -> None:
    """Add each series, with a tooltip on each of its points."""
    # pygal fails on a chart with ticks and no series.
    for name, shares in series or [("", [None] * len(days))]:
        points = [
            None if share is None else {"value": share, "label": f"{name}, {day}: {share:.1%}"}
            for day, share in zip(days, shares, strict=True)
        ]
        chart.add("", points)


def _label_days(chart: Any, days: Sequence[date]) -> None:
    """Label a few evenly spaced days, the last among them."""
    every = math.ceil(len(days) / _MOST_DATE_LABELS)
    chart.x_labels = [
        short_day(day) if (len(days) - 1 - place) % every == 0 else ""
        for place, day in enumerate(days)
    ]


def _percent_scale(shares: Sequence[float]) -> tuple[tuple[float, float], list[dict[str, Any]]]:
    """An axis's range and ticks. It spans at least four points, so noise doesn't look big."""
    shares = shares or (0, 1)
    # Rounded, so that a sum a hair above 1 still fits the axis.
    low, high = round(100 * min(shares), 6), round(100 * max(shares), 6)
    step = next(step for step in _PERCENT_STEPS if high - low <= _INTERVALS * step)
    first = min(math.floor(low / step) * step, 100 - _INTERVALS * step)
    last = min(max(math.ceil(high / step) * step, first + _INTERVALS * step), 100)
    return (first / 100, last / 100), [
        {"value": tick / 100, "label": f"{tick}%"} for tick in range(first, last + 1, step)
    ]


def _svg(chart: Any, title: str) -> Markup:
    """The chart as an element for a page, without a size, script or styles of its own."""

    def for_page(root: Element) -> Element:
        root.attrib = {
            "class": "chart",
            "viewBox": root.attrib["viewBox"],
            "role": "img",
            "aria-label": title,
        }
        for parent in list(root.iter()):
            for node in list(parent):
                if node.tag == "desc" and node.get("class") == "label":
                    node.tag = "title"  # The browser's own tooltip.
                elif _is_extra(node):
                    parent.remove(node)
        return root

    chart.add_xml_filter(for_page)
    return Markup(chart.render(is_unicode=True))


def _is_extra(node: Element) -> bool:
    """Whether a node is a comment, or serves pygal's own script and styles, which pages forbid."""
    return (
        not isinstance(node.tag, str)
        or node.tag in ("defs", "desc", "title")
        or "tooltip-overlay" in node.get("class", "")
    )
