"""Who may see and change a corpus. Airflow's auth manager decides, from the corpus's DAGs."""

from collections.abc import Sequence
from typing import Annotated, Literal

from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.auth.managers.models.resource_details import DagDetails
from fastapi import Depends, Form, HTTPException, Request
from itsdangerous import BadData, URLSafeTimedSerializer
from starlette.exceptions import HTTPException as StarletteException

from textknn.airflow_internals import auth_manager, login_dependency, signing_key, teams_of
from textknn.languages import _
from textknn.settings.dags import DAG_KINDS
from textknn.settings.site import dag_id

LOGIN = Depends(login_dependency())
User = Annotated[BaseUser, LOGIN]

_TOKEN_SECONDS = 24 * 3600


def permitted(user: BaseUser, method: Literal["GET", "PUT"], corpora: Sequence[str]) -> set[str]:
    """The corpora of which the user may read (GET) or edit (PUT) every DAG."""
    dags = {corpus: [dag_id(corpus, kind) for kind in DAG_KINDS] for corpus in corpora}
    teams = teams_of(dag for ids in dags.values() for dag in ids)
    return {
        corpus
        for corpus, ids in dags.items()
        if auth_manager().batch_is_authorized_dag(
            [{"method": method, "details": DagDetails(dag, teams.get(dag))} for dag in ids],
            user=user,
        )
    }


def is_refused_login(error: StarletteException) -> bool:
    """Airflow gives 401 for a missing or expired login, but 403 for one that it can't verify."""
    return error.status_code == 401 or error.detail == "Invalid JWT token"


def login_url(then: str) -> str:
    """Airflow's login, which goes on to the path `then`, and not to Airflow's own start page."""
    return auth_manager().get_url_login(next_url=then)


def form_token(user: BaseUser) -> str:
    """What each form carries, to show that it came from a page that this user was served."""
    return signer("form").dumps(user.get_id())


def check_form(request: Request, user: User, token: Annotated[str, Form()] = "") -> None:
    """Refuse a forged form. The login cookie is no proof: another port's page can send it."""
    try:
        genuine = signer("form").loads(token, max_age=_TOKEN_SECONDS) == user.get_id()
    except BadData:
        genuine = False
    if not genuine or request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise HTTPException(
            403,
            _("This form has expired, or came from another site. Reload the page and try again."),
        )


def signer(purpose: str) -> URLSafeTimedSerializer:
    """Signs with Airflow's key. What is signed for one purpose is no good for another."""
    return URLSafeTimedSerializer(signing_key(), salt=f"textknn.{purpose}")
