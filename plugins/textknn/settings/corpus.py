"""A corpus's configuration: one small TOML file each, so that a broken one harms no other."""

import os
import re
import tomllib
from collections.abc import Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from textknn.errors import InputError
from textknn.filesystem import is_remote
from textknn.settings.base import Settings
from textknn.settings.databases import (
    IncrementSettings,
    has_password,
    is_database,
    keep_password,
    without_password,
)
from textknn.settings.discovery import DiscoverySettings
from textknn.settings.reading import ReadSettings
from textknn.settings.site import EngineName, home
from textknn.settings.training import AnswerSettings, TrainSettings
from textknn.settings.trends import MOST_DAYS, BaselineSettings

Group = TypeVar("Group", bound=Settings)
NAME = re.compile(r"\w[\w-]{0,63}")
MANUAL = "none"
WORD_FILES = ("stop_words", "extra_stop_words")


class RetrainSettings(Settings):
    engine: EngineName = Field(
        "spark", title="Engine", description="Spark, or threads in the task's own process."
    )
    discover: bool = Field(
        True, title="Discover words", description="Look for new words at each retraining."
    )
    accepted_words_only: bool = Field(
        False,
        title="Accepted words only",
        description="Use a discovered word only once someone has accepted it.",
    )
    min_documents: int = Field(
        10,
        ge=2,
        title="Least documents",
        description="With fewer labelled texts than this, a retraining is skipped.",
    )


class OperationSettings(BaselineSettings):
    schedule: str | None = Field(
        "0 2 * * *",
        title="Retraining schedule",
        description=f"When to retrain, as a cron line, or '{MANUAL}'.",
    )
    ingest_schedule: str | None = Field(
        "0 * * * *",
        title="Ingest schedule",
        description=f"When to look for new files between retrainings, or '{MANUAL}'.",
    )
    time_zone: str = Field(
        "Asia/Shanghai", title="Time zone", description="The zone of the schedules and of days."
    )
    expect_data_hours: float | None = Field(
        None,
        gt=0,
        title="Expected data interval",
        description="Ingest fails when no file has arrived for this many hours.",
    )
    settle_seconds: float = Field(
        10,
        ge=0,
        le=600,
        title="Settling time",
        description="A file is read once it has not changed for this long.",
    )
    target_precision: float | None = Field(
        None,
        gt=0,
        lt=1,
        title="Target precision",
        description="Answer only from the confidence at which this share of answers is right, "
        "such as 0.95. Each retraining finds that confidence.",
    )
    alert_on_accuracy_fall: bool = Field(
        False,
        title="Alert on a fall",
        description="Call on_failure when live accuracy falls by more than chance explains.",
    )
    keep_versions: int = Field(
        7,
        ge=1,
        title="Versions kept",
        description="How many of the newest models are kept, beside the champion and its "
        "rollback target.",
    )
    trends: bool = Field(
        True, title="Rising words", description="Look for rising words each night."
    )
    trend_days: int | None = Field(
        None,
        ge=1,
        le=MOST_DAYS,
        title="Period of rising words",
        description="The `days` of the nightly search for rising words.",
    )
    mask_texts: bool = Field(
        False,
        title="Mask stored texts",
        description="Replace personal numbers by placeholders in the stored texts too, for good.",
    )

    @field_validator("schedule", "ingest_schedule")
    @classmethod
    def _cron(cls, value: str | None) -> str | None:
        if value is None or value.strip().lower() in ("", MANUAL):
            return None
        from croniter import croniter

        if not croniter.is_valid(value):
            raise ValueError(f"{value!r} is not a cron line such as '0 2 * * *'")
        return value

    @field_validator("time_zone")
    @classmethod
    def _zone(cls, value: str) -> str:
        try:
            ZoneInfo(value)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{value!r} is not a time zone such as 'Asia/Shanghai'") from None
        return value


class CorpusOptions(
    OperationSettings,
    RetrainSettings,
    AnswerSettings,
    TrainSettings,
    DiscoverySettings,
    ReadSettings,
    IncrementSettings,
):
    """All that a corpus may set, but for its source."""


class CorpusSettings(CorpusOptions):
    source: str = Field(
        min_length=1,
        title="Source",
        description="A file, a folder, or an hdfs:// or postgresql:// URL.",
    )

    @field_validator("source")
    @classmethod
    def _has_no_password(cls, source: str) -> str:
        """Settings are printed, and stored with each run."""
        if is_database(source) and has_password(source):
            raise ValueError(
                "a password can't stand here. Give the URL to `textknn corpus set --source`, which "
                "keeps its password apart, or use ~/.pgpass or PGPASSWORD"
            )
        return source

    def part(self, group: type[Group]) -> Group:
        """These values as one group, in which what the user left unset is still unset."""
        return group.parse(self.model_dump(include=set(group.model_fields) & self.model_fields_set))

    def moment(self, when: str | None = None) -> datetime:
        """An ISO time, or now, in the corpus's zone. A time with no offset is in that zone."""
        zone = ZoneInfo(self.time_zone)
        moment = datetime.fromisoformat(when) if when else datetime.now(UTC)
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    def day(self, when: str | None = None) -> date:
        return self.moment(when).date()


class RunSettings(Settings):
    promote: bool = Field(
        True,
        title="Promote",
        description="Let the new model become the champion. Turn it off to try settings.",
    )
    force: bool = Field(
        False,
        title="Force",
        description="Retrain even if nothing has changed, and end the hold that a rollback set.",
    )


RUN_FIELDS = {
    name: field
    for group in (RunSettings, TrainSettings, RetrainSettings, DiscoverySettings)
    for name, field in group.model_fields.items()
}


def check_overrides(name: str, overrides: Mapping[str, Any]) -> tuple[CorpusSettings, RunSettings]:
    """A corpus's settings for one run, with the values that its trigger gave."""
    if unknown := sorted(set(overrides) - set(RUN_FIELDS)):
        raise InputError("; ".join(f"{key}: no such setting for a run" for key in unknown))
    values = dict(overrides)
    run = RunSettings.take(values)
    return CorpusSettings.parse(load_corpus(name).model_dump(exclude_unset=True) | values), run


def corpus_names() -> list[str]:
    files = (home() / "corpora").glob("*.toml")
    return sorted(file.stem for file in files if not file.name.startswith("."))


def corpus_file(name: str) -> Path:
    if not NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a corpus: use up to 64 letters, digits, _ and -")
    return home() / "corpora" / f"{name}.toml"


def load_corpus(name: str) -> CorpusSettings:
    file = corpus_file(name)
    if not file.exists():
        raise InputError(f"There is no corpus {name!r}. Add it with `textknn corpus add`.")
    values = _values(file)
    try:
        return CorpusSettings.parse(_located(values, file.parent))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def save_corpus(name: str, values: Mapping[str, Any]) -> CorpusSettings:
    """Add a corpus, or change some of its settings. A value of None restores the default."""
    import tomli_w

    from textknn.atomic import atomic_file

    file = corpus_file(name)
    saved = _values(file) if file.exists() else {}
    if unknown := sorted(values.keys() - saved.keys() - CorpusSettings.model_fields.keys()):
        raise InputError(f"{unknown[0]}: no such setting")
    merged = saved | _located(values, Path.cwd())
    merged = {key: value for key, value in merged.items() if value is not None}
    if is_database(url := merged.get("source")):
        merged["source"] = without_password(url)
    settings = CorpusSettings.parse(_located(merged, file.parent))
    file.parent.mkdir(parents=True, exist_ok=True)
    if is_database(url) and has_password(url):
        keep_password(file, url)
    with atomic_file(file) as output:
        tomli_w.dump(merged, output)
    return settings


def _values(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except (ValueError, OSError) as error:
        raise InputError(f"{file}: {error}") from None


def _located(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """With absolute paths, since tasks run in a working folder of their own."""
    located = dict(values)
    for name in ("source", *WORD_FILES):
        value = values.get(name)
        if value and isinstance(value, str | Path) and not (is_database(value) or is_remote(value)):
            path = Path(str(value).removeprefix("file://")).expanduser()
            # Links stay, so that a source such as `latest` can be pointed elsewhere.
            located[name] = os.path.normpath(folder / path)
    encoder = values.get("encoder")
    # Any other value is a Hugging Face name.
    if encoder and isinstance(encoder, str | Path):
        path = folder / Path(encoder).expanduser()
        if path.is_dir():
            located["encoder"] = os.path.normpath(path)
    return located
