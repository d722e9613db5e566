"""The templates that the report and the pages share, and the policy that both are served under."""

import base64
import hashlib
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from textknn.labels import shown
from textknn.report.charts import coverage_chart, mix_chart, trend_chart
from textknn.report.confusion import Confusion, by_class

MISSING = "–"


def render(package: str, template: str, /, **values: Any) -> str:
    """Fill in one of a package's templates, which may use those of the report."""
    return _environment(package).get_template(template).render(values)


@cache
def content_policy() -> str:
    """A Content-Security-Policy that allows our one inline stylesheet, and no script or fetch."""
    digest = base64.b64encode(hashlib.sha256(_stylesheet().encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'self'"


@cache
def _stylesheet() -> str:
    folder = files("textknn.report") / "static"
    return "".join((folder / name).read_text("utf-8") for name in ("base.css", "figures.css"))


def _percent(share: float | None, digits: int = 1) -> str:
    return MISSING if share is None else f"{share:.{digits}%}"


def _number(value: float | None, digits: int = 0) -> str:
    return MISSING if value is None else f"{value:,.{digits}f}"


def _counted(count: int, noun: str, plural: str = "") -> str:
    """A count with its noun, as in "1 text" and "2 texts"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _moment(time: datetime | None) -> str:
    return MISSING if time is None else f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _marked(text: str, words: Iterable[str]) -> Markup:
    """The text, escaped, with each of the words highlighted."""
    longest_first = sorted(filter(None, words), key=len, reverse=True)
    if not longest_first:
        return escape(text)
    parts = re.split(f"({'|'.join(map(re.escape, longest_first))})", text, flags=re.IGNORECASE)
    return Markup().join(
        Markup("<mark>{}</mark>").format(part) if place % 2 else part
        for place, part in enumerate(parts)
    )


@cache
def _environment(package: str) -> Environment:
    """Jinja, set up to escape every value, with the filters and charts that templates use."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("textknn.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=_percent,
        number=_number,
        counted=_counted,
        moment=_moment,
        marked=_marked,
        shown=shown,
    )
    environment.globals.update(
        stylesheet=Markup(_stylesheet()),
        content_policy=content_policy(),
        Confusion=Confusion,
        by_class=by_class,
        coverage_chart=coverage_chart,
        mix_chart=mix_chart,
        trend_chart=trend_chart,
    )
    return environment
