"""The private Airflow's REST API, as far as the commands need it."""

import json
from typing import Any
from urllib.parse import quote

import httpx

from textknn.installation.environment import COMMAND_ACCOUNT, passwords_file, web_url

Json = dict[str, Any]

TIMEOUT_SECONDS = 60
# How much of a refusal's text goes into an error.
QUOTED_CHARACTERS = 500


class AirflowUnreachable(ConnectionError):
    """The API server gave no answer, or failed. It may answer later."""


class RestApi:
    """A method that returns None does so only when Airflow answered that there is no such thing."""

    def __init__(self, port: int, timeout: float = TIMEOUT_SECONDS) -> None:
        self._client = httpx.Client(
            base_url=web_url(port),
            timeout=timeout,
            # No proxy may see the password, and no idle connection needs closing.
            trust_env=False,
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def dag(self, dag_id: str) -> Json | None:
        return self._find(_path(dag_id))

    def file_token(self, kind: str) -> str | None:
        """What names the file of a kind of DAG. Airflow gives it only with a DAG of that file."""
        found = self._call("GET", "/dags", params={"dag_id_pattern": kind})["dags"]
        ours = (dag for dag in found if dag["relative_fileloc"] == f"textknn_{kind}.py")
        return next((dag["file_token"] for dag in ours), None)

    def request_parsing(self, file_token: str) -> None:
        answer = self._send("PUT", f"/parseDagFile/{file_token}")
        # A conflict means that the same request is waiting already.
        if answer.status_code != httpx.codes.CONFLICT:
            _content(answer)

    def trigger(self, dag_id: str, run_after: str, conf: Json) -> str:
        """Queue a run with no logical date, and return its id."""
        body = {"logical_date": None, "run_after": run_after, "conf": conf}
        return self._call("POST", f"{_path(dag_id)}/dagRuns", json=body)["dag_run_id"]

    def run(self, dag_id: str, run_id: str | None = None) -> Json | None:
        """A run, or else the DAG's latest."""
        if run_id is not None:
            return self._find(_path(dag_id, run_id))
        found = self._find(f"{_path(dag_id)}/dagRuns", params={"order_by": "-id", "limit": 1})
        return found["dag_runs"][0] if found and found["dag_runs"] else None

    def running_runs(self) -> list[Json]:
        """The running runs of all DAGs."""
        runs: list[Json] = []
        while True:
            query = {"state": "running", "offset": len(runs)}
            page = self._call("GET", "/dags/~/dagRuns", params=query)["dag_runs"]
            if not page:
                return runs
            runs += page

    def fail(self, dag_id: str, run_id: str, note: str) -> None:
        self._call("PATCH", _path(dag_id, run_id), json={"state": "failed", "note": note})

    def _call(self, method: str, path: str, **options: Any) -> Any:
        return _content(self._send(method, path, **options))

    def _find(self, path: str, **options: Any) -> Json | None:
        answer = self._send("GET", path, **options)
        return None if answer.status_code == httpx.codes.NOT_FOUND else _content(answer)

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Send a request. Log in first, and again if the token has expired."""
        try:
            if "Authorization" not in self._client.headers:
                self._log_in()
            answer = self._client.request(method, f"/api/v2{path}", **options)
            if answer.status_code == httpx.codes.UNAUTHORIZED:
                self._log_in()
                answer = self._client.request(method, f"/api/v2{path}", **options)
        except httpx.TransportError as error:
            raise AirflowUnreachable(f"Airflow's API server does not answer: {error}") from error
        return answer

    def _log_in(self) -> None:
        password = json.loads(passwords_file().read_text()).get(COMMAND_ACCOUNT)
        if password is None:
            raise OSError(
                f"{passwords_file()} has no account {COMMAND_ACCOUNT!r}. "
                "Run `textknn down` and `textknn up`, which adds it."
            )
        self._client.headers.pop("Authorization", None)
        login = {"username": COMMAND_ACCOUNT, "password": password}
        token = _content(self._client.post("/auth/token", json=login))["access_token"]
        self._client.headers["Authorization"] = f"Bearer {token}"


def _path(dag_id: str, run_id: str | None = None) -> str:
    dag = f"/dags/{quote(dag_id, safe='')}"
    return dag if run_id is None else f"{dag}/dagRuns/{quote(run_id, safe='')}"


def _content(answer: httpx.Response) -> Any:
    """An answer's JSON, or an error that quotes Airflow."""
    if answer.is_success:
        return answer.json()
    kind = AirflowUnreachable if answer.is_server_error else OSError
    raise kind(
        f"Airflow answered {answer.status_code} to {answer.request.url.path}: "
        f"{answer.text[:QUOTED_CHARACTERS]}"
    )
