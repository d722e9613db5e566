"""The routes: predictions, the health check, the metrics and the OpenAPI page."""

import hmac
import logging
import time
from collections.abc import Callable, Coroutine, Mapping
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from textknn.serving.answering import Answerer
from textknn.serving.failures import without_message
from textknn.serving.following import Follower
from textknn.serving.messages import (
    RETRY_SOON,
    Answers,
    Health,
    Limits,
    Question,
    Refusal,
    answers_json,
)
from textknn.serving.metrics import Metrics
from textknn.settings.site import SiteSettings

log = logging.getLogger(__name__)

REFUSALS = {
    HTTPStatus.UNAUTHORIZED: "The token is missing or wrong",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "Too many bytes or texts",
    HTTPStatus.UNPROCESSABLE_ENTITY: "The body has another form",
    HTTPStatus.TOO_MANY_REQUESTS: "Too many large requests are waiting",
    HTTPStatus.SERVICE_UNAVAILABLE: "There is no model yet",
}


class Service:
    """Each public method is a route. `chosen` are the answer settings that override a model's."""

    def __init__(
        self, follower: Follower, token: str, site: SiteSettings, chosen: Mapping[str, Any]
    ) -> None:
        self._follower, self._token, self._chosen = follower, token.encode(), chosen
        self._limits, self._answerer, self._metrics = Limits(site), Answerer(), Metrics(follower)

    async def predict(self, request: Request) -> Response:
        """Classify each text. A text that cannot be answered gets a null label and a reason."""
        started = time.perf_counter()
        try:
            content = await self._answers(request)
        except HTTPException as refusal:
            self._metrics.requests.labels(int(refusal.status_code)).inc()
            raise
        except Exception as error:
            status = HTTPStatus.INTERNAL_SERVER_ERROR
            self._metrics.requests.labels(int(status)).inc()
            log.error("A request failed with %s", without_message(error))
            raise HTTPException(status, "The request failed. See the server's log.") from None
        self._metrics.requests.labels(int(HTTPStatus.OK)).inc()
        self._metrics.seconds.observe(time.perf_counter() - started)
        return Response(content, media_type="application/json")

    async def health(self, response: Response) -> Health:
        """Whether the server can answer. It needs no token."""
        served = self._follower.current
        if served is None:
            response.status_code = HTTPStatus.SERVICE_UNAVAILABLE
            return Health(status="no model", version=None)
        return Health(status="stale" if self._follower.is_stale else "ok", version=served.version)

    async def metrics(self, request: Request) -> Response:
        """Counts and times, in Prometheus's format."""
        self._check_token(request)
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    async def _answers(self, request: Request) -> bytes:
        self._check_token(request)
        body = await self._limits.read(request)
        with self._limits.room_for(body):
            question = self._limits.parse(body)
            # Read once, so that all of a request is answered by the version that it names.
            served = self._follower.current
            if served is None:
                status = HTTPStatus.SERVICE_UNAVAILABLE
                raise HTTPException(status, f"{REFUSALS[status]}.", RETRY_SOON)
            asked = question.model_dump(exclude={"texts"}, exclude_none=True)
            # A corpus's `explain` is about the answers that it stores, and not about these.
            settings = served.settings.model_copy(
                update={"explain": False, **self._chosen, **asked}
            )
            predictions = await self._answerer.answer(question.texts, served, settings)
        self._metrics.texts.labels(served.version).inc(len(predictions))
        return answers_json(served.version, predictions)

    def _check_token(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode(), self._token)
        if scheme.lower() != "bearer" or not is_right:
            raise HTTPException(
                HTTPStatus.UNAUTHORIZED,
                "Send the server's token in the header `Authorization: Bearer TOKEN`.",
                {"WWW-Authenticate": "Bearer"},
            )


class DirectRoute(APIRoute):
    """A route whose function takes the request and gives the response, with nothing in between.

    FastAPI would read a whole body before it checked the token, and quote the body in its errors.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def create_app(service: Service) -> FastAPI:
    """The routes read their own token and body, so the OpenAPI page is told of both here."""
    app = FastAPIOffline(
        title="textknn",
        version=version("textknn"),
        redoc_url=None,
        # Swagger UI would otherwise send the schema's address to a public validator.
        swagger_ui_parameters={"validatorUrl": None},
        # OpenTelemetry would record addresses and the messages of errors, which can hold texts.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    needs_token: dict[str, Any] = {"security": [{"token": []}]}
    body = {"application/json": {"schema": Question.model_json_schema()}}
    app.router.add_api_route(
        "/v1/predict",
        service.predict,
        methods=["POST"],
        route_class_override=DirectRoute,
        response_model=Answers,
        responses={
            int(status): {"model": Refusal, "description": why} for status, why in REFUSALS.items()
        },
        openapi_extra=needs_token | {"requestBody": {"required": True, "content": body}},
    )
    app.add_api_route("/health", service.health)
    app.add_api_route(
        "/metrics", service.metrics, response_class=Response, openapi_extra=needs_token
    )
    app.openapi()["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return app
