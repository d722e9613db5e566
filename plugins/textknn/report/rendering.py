"""The templates that the report and the pages share, and the policy that both are served under."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from textknn.labels import shown
from textknn.languages import LANGUAGES, Language, current, translated
from textknn.languages.catalogues import translations
from textknn.report import formats
from textknn.report.charts import coverage_chart, mix_chart, trend_chart
from textknn.report.confusion import Confusion, by_class

REPORT = "textknn.report"


def render(package: str, template: str, /, **values: Any) -> str:
    """Fill in one of a package's templates, which may use the report's, in the current language."""
    return environment(package, current()).get_template(template).render(values)


@cache
def content_policy(package: str) -> str:
    """A Content-Security-Policy that allows a package's inline stylesheet, and nothing else."""
    digest = base64.b64encode(hashlib.sha256(_stylesheet(package).encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'self'"


@cache
def _stylesheet(package: str) -> str:
    """The report's CSS files and then the package's own, each in order of name."""
    return "".join(
        file.read_text("utf-8")
        for each in dict.fromkeys([REPORT, package])
        for file in sorted((files(each) / "static").iterdir(), key=lambda file: file.name)
        if file.name.endswith(".css")
    )


@cache
def environment(package: str, language: Language) -> Environment:
    """Jinja, set up to escape every value, with the filters and charts that templates use."""
    jinja = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(REPORT)]),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    _install_language(jinja, language)
    jinja.filters.update(
        percent=formats.percent,
        number=formats.number,
        moment=formats.moment,
        marked=formats.marked,
        shown=shown,
        translated=translated,
    )
    jinja.globals.update(
        stylesheet=Markup(_stylesheet(package)),
        content_policy=content_policy(package),
        Confusion=Confusion,
        by_class=by_class,
        coverage_chart=coverage_chart,
        mix_chart=mix_chart,
        trend_chart=trend_chart,
    )
    return jinja


def _install_language(jinja: Any, language: Language) -> None:
    """Give templates gettext's functions. A message may hold tags, and its values are escaped."""
    messages = translations(language)

    def ngettext(singular: str, plural: str, count: int, /, **values: object) -> Markup:
        # Jinja's own would write the count without its commas.
        form = Markup(messages.ngettext(singular, plural, count))
        return form % {"num": formats.number(count), **values}

    jinja.install_gettext_translations(messages, newstyle=True)
    jinja.policies["ext.i18n.trimmed"] = True
    jinja.globals.update(ngettext=ngettext, language_tag=LANGUAGES[language].replace("_", "-"))
