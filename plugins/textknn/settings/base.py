"""What all groups of settings share: no unknown names, and errors that name the setting."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from textknn.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate a user's values, raising InputError with each bad name."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            problems = (
                f"{'.'.join(map(str, problem['loc'])) or 'settings'}: "
                + ("no such setting" if problem["type"] == "extra_forbidden" else problem["msg"])
                # Pydantic puts this before a validator's own sentence.
                .removeprefix("Value error, ")
                for problem in error.errors()
            )
            raise InputError("; ".join(problems)) from None

    @classmethod
    def take(cls, values: dict[str, Any]) -> Self:
        """Remove this group's names from `values`, and validate them."""
        return cls.parse({name: values.pop(name) for name in cls.model_fields if name in values})
