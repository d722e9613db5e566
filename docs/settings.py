"""Prints docs/settings.md from the settings models: python docs/settings.py > docs/settings.md"""

import typing
from collections.abc import Iterator
from typing import Literal

from pydantic.fields import FieldInfo

from textknn.settings.corpus import CorpusSettings, RunSettings
from textknn.settings.discovery import DiscoverySettings
from textknn.settings.reading import ReadSettings
from textknn.settings.site import SiteSettings
from textknn.settings.training import AnswerSettings, TrainSettings
from textknn.settings.trends import TrendSettings

INTRODUCTION = """# Settings

A setting has one name everywhere: `min_df` in Python, in a corpus's file and in a DAG's form is
`--min-df` on the command line. `docs/settings.py` writes this page from the code."""
SECTIONS = {
    "Reading": ReadSettings,
    "Training": TrainSettings,
    "Answers": AnswerSettings,
    "New words": DiscoverySettings,
    "Corpus": CorpusSettings,
    "Rising words": TrendSettings,
    "One run": RunSettings,
    "Site": SiteSettings,
}
NOTES = {
    "Training": "What is left unset comes from the [method](methods.md).",
    "Corpus": "A corpus's file also takes the settings above.",
    "Rising words": "For [`textknn trends`](trends.md), which also takes `baseline_days`.",
    "Site": "Each is a key in `textknn.toml` in the home folder, or a variable such as "
    "`TEXTKNN_SPARK_MASTER`,\nwhich wins. After a change, run `textknn down` and `up`.",
}


def row(name: str, field: FieldInfo) -> str:
    kinds = [field.annotation, *typing.get_args(field.annotation)]
    choices = [c for k in kinds if typing.get_origin(k) is Literal for c in typing.get_args(k)]
    values = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
    default = ""
    if isinstance(field.default, str | int | float):
        default = f"`{str(field.default).lower() if field.annotation is bool else field.default}`"
    return f"| `{name}` | {default} | {field.description}{values} |"


def lines() -> Iterator[str]:
    yield INTRODUCTION
    listed: set[str] = set()
    for title, group in SECTIONS.items():
        yield f"\n## {title}\n"
        if title in NOTES:
            yield f"{NOTES[title]}\n"
        yield "| Setting | Default | Meaning |\n|---|---|---|"
        yield from (row(name, f) for name, f in group.model_fields.items() if name not in listed)
        listed.update(group.model_fields)


if __name__ == "__main__":
    print(*lines(), sep="\n")
