"""The bodies of requests and responses, and reading a request within the limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Literal

import orjson
from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect

from textknn.api.classifier import Prediction
from textknn.settings.site import SiteSettings

# The requests under way may together be as large as this many of the largest allowed.
LARGEST_REQUESTS_AT_ONCE = 16
# A body up to this size is taken however busy the server is.
ALWAYS_TAKEN_BYTES = 64 << 10
RETRY_SOON = {"Retry-After": "1"}


class Question(BaseModel):
    """The texts to classify."""

    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        json_schema_extra={"examples": [{"texts": ["小区门口的路灯坏了三天"], "explain": True}]},
    )

    texts: list[str | None] = Field(fail_fast=True)
    explain: bool | None = Field(
        default=None, description="Add the top classes, the neighbours and the shared words."
    )
    min_confidence: float | None = Field(
        default=None, ge=0, le=1, description="Below this confidence the label is null."
    )


class Answers(BaseModel):
    """One prediction for each text, in order."""

    version: str = Field(description="The version of the model that gave all of them.")
    predictions: list[Prediction]


class Health(BaseModel):
    status: Literal["ok", "stale", "no model"] = Field(
        description="A stale server answers, but cannot tell whether its model is up to date."
    )
    version: str | None


class Refusal(BaseModel):
    detail: str


def answers_json(version: str, predictions: list[bytes]) -> bytes:
    """`Answers`, from predictions that are JSON already."""
    listed = orjson.Fragment(b"[%b]" % b",".join(predictions))
    return orjson.dumps({"version": version, "predictions": listed})


class Limits:
    """How much one request may hold, and how much all of those under way."""

    def __init__(self, site: SiteSettings) -> None:
        self._most_texts = site.serve_max_texts
        self._most_bytes = site.serve_max_megabytes << 20
        self._bytes_under_way = 0

    async def read(self, request: Request) -> bytes:
        """A request's body. One that is too large is refused before the rest of it is read."""
        self._check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                self._check_size(len(body))
        except ClientDisconnect:
            raise HTTPException(HTTPStatus.BAD_REQUEST, "The body was cut short.") from None
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise HTTPException(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"A request may have up to {self._most_bytes >> 20} MB (serve_max_megabytes).",
            )

    @contextmanager
    def room_for(self, body: bytes) -> Iterator[None]:
        """Count a body as under way. Large requests are refused before they fill the memory."""
        room = LARGEST_REQUESTS_AT_ONCE * self._most_bytes - self._bytes_under_way
        if len(body) > max(room, ALWAYS_TAKEN_BYTES):
            raise HTTPException(
                HTTPStatus.TOO_MANY_REQUESTS, "Too many large requests are waiting.", RETRY_SOON
            )
        self._bytes_under_way += len(body)
        try:
            yield
        finally:
            self._bytes_under_way -= len(body)

    def parse(self, body: bytes) -> Question:
        try:
            # Windows's tools start UTF-8 with a byte order mark.
            question = Question.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValidationError as error:
            raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, _first_problem(error)) from None
        if len(question.texts) > self._most_texts:
            raise HTTPException(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"A request may have up to {self._most_texts:,} texts (serve_max_texts).",
            )
        return question


def _first_problem(error: ValidationError) -> str:
    """What is wrong with a body, in words that quote nothing from it."""
    problem = error.errors(include_input=False, include_url=False)[0]
    if problem["type"] == "extra_forbidden":
        return f"The body may have only these fields: {', '.join(Question.model_fields)}."
    if not problem["loc"]:
        return f'{problem["msg"]}. The body is UTF-8, and has the form {{"texts": ["..."]}}.'
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}."
