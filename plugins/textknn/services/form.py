"""The trigger forms, made from the settings models, and the checks of what they send."""

import functools
import math
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from airflow.sdk import Param
from pydantic import TypeAdapter, ValidationError

from textknn.errors import InputError
from textknn.settings.base import Settings
from textknn.settings.corpus import RUN_FIELDS, WORD_FILES, CorpusSettings, RunSettings
from textknn.settings.discovery import DiscoverySettings
from textknn.settings.training import TrainSettings

SECTIONS: dict[str, type[Settings]] = {"Training": TrainSettings, "New words": DiscoverySettings}
NUMBER_TYPES = ("integer", "number")
# Such as 5,000 or 1,000.5, but not 0,5 or 50,00.
GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
BACKFILL_NOTICE = (
    'In a backfill, tick "Override parameters on existing runs" above. '
    "Without it, Airflow ignores this switch and every other field of this form."
)


def retraining_form(settings: CorpusSettings) -> dict[str, Param]:
    """A field for each setting of a run, filled in with the corpus's own value."""
    return {name: _param(name, value) for name, value in _own_values(settings).items()}


def classification_form(_: CorpusSettings) -> dict[str, Param]:
    return {
        "relabel": Param(
            False,
            "Also answer again the records that an earlier model labelled.",
            type="boolean",
            title="Relabel",
        ),
        "since": Param(
            None,
            "Relabel only the records dated this day or later.",
            type=["string", "null"],
            format="date",
            title="Since",
        ),
    }


def overrides(settings: CorpusSettings, conf: Mapping[str, Any]) -> dict[str, Any]:
    """The values in which a trigger differs from the corpus. The form sends every field.

    Every value that the run will use is checked. An InputError names each bad one as the form does.
    """
    own = _own_values(settings)
    values, problems = {}, []
    for name, sent in (own | dict(conf)).items():
        try:
            values[name] = _checked(name, sent)
        except InputError as error:
            shown = "empty" if sent is None else repr(sent)
            problems.append(f"{RUN_FIELDS[name].title} ({name}) is {shown}: {error}")
    if problems:
        raise InputError("; ".join(problems))
    return {name: value for name, value in values.items() if value != own[name]}


def _checked(name: str, value: Any) -> Any:
    """A field's value as its setting's own type."""
    if isinstance(value, str) and _schemas()[name]["type"] in NUMBER_TYPES:
        value = _plain_digits(value) or None
    field = RUN_FIELDS[name]
    constrained_type: Any = Annotated[field.annotation, field]
    try:
        value = TypeAdapter(constrained_type).validate_python(value)
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"]) from None
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError("Input should be a finite number")
    return _readable_file(value) if name in WORD_FILES and value else value


def _plain_digits(typed: str) -> str:
    """A typed number without full-width forms and thousands separators."""
    typed = unicodedata.normalize("NFKC", typed).strip()
    return typed.replace(",", "") if GROUPED_DIGITS.fullmatch(typed) else typed


def _readable_file(typed: str) -> str:
    try:
        file = Path(typed).expanduser()
        if file.is_absolute():
            file.open("rb").close()
            return str(file)
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}") from None
    except (RuntimeError, ValueError) as error:
        # An unknown ~user, or a NUL.
        raise InputError(f"The file cannot be read: {error}") from None
    raise InputError("Give the file's full path on the machine that runs the tasks")


def _own_values(settings: CorpusSettings) -> dict[str, Any]:
    values = settings.model_dump(mode="json") | RunSettings().model_dump(mode="json")
    return {name: values[name] for name in RUN_FIELDS}


@functools.cache
def _schemas() -> dict[str, dict[str, Any]]:
    """Each setting's JSON schema, flattened."""
    return {
        name: _flattened(schema)
        for model in (CorpusSettings, RunSettings)
        for name, schema in model.model_json_schema()["properties"].items()
        if name in RUN_FIELDS
    }


def _flattened(schema: dict[str, Any]) -> dict[str, Any]:
    """Pydantic writes an optional value as `anyOf` its type and null, which the form can't show."""
    flat = {key: rule for key, rule in schema.items() if key not in ("anyOf", "default")}
    choices = schema.get("anyOf", [{}])
    return flat | choices[0] | {"optional": {"type": "null"} in choices}


def _param(name: str, value: Any) -> Param:
    schema = dict(_schemas()[name])
    types = [schema["type"]]
    if schema["type"] in NUMBER_TYPES:
        # Airflow's number widget silently replaces what it dislikes, such as 5,000 or 0, by the
        # minimum. A string with examples gets a one-line text box, which sends what was typed.
        types.insert(0, "string")
        schema["examples"] = [] if value is None else [value]
    if schema.pop("optional"):
        types.append("null")
        if "enum" in schema:
            schema["enum"] = [*schema["enum"], None]
    schema["type"] = types if len(types) > 1 else types[0]
    for section, group in SECTIONS.items():
        if name in group.model_fields:
            schema["section"] = section
    if name == "promote":
        # The form has no text of its own, and this is its first field.
        schema["description"] += f" {BACKFILL_NOTICE}"
    return Param(value, **schema)
