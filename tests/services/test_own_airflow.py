"""An Airflow that textknn did not set up.

It has the first release's copy of the DAG files, FAB's auth manager, and Postgres as a Connection.
"""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from tests.fixtures.postgres import new_database
from tests.fixtures.site import Site
from tests.web.api_server import Client, api_server
from tests.web.newsroom import NEW_WORD, write_source

from textknn.installation.private import free_port
from textknn.settings.dags import DAG_KINDS
from textknn.settings.site import dag_id

pytestmark = pytest.mark.slow

RELEASED_DAGS = Path(__file__).parents[1] / "dags/released"
PASSWORD = "only for this test"
# What each user may do with the DAGs of `news`. Nobody has any right to those of `secret`.
RIGHTS = {
    "li": dict.fromkeys(DAG_KINDS, "can_read,can_edit"),
    "wang": dict.fromkeys(DAG_KINDS, "can_read,can_edit"),
    "reader": dict.fromkeys(DAG_KINDS, "can_read,can_edit") | {"retrain": "can_read"},
    "outsider": {"ingest": "can_read", "classify": "can_read"},
}


class OwnAirflow(Site):
    def __init__(self, folder, postgres):
        super().__init__(
            folder / "textknn",
            AIRFLOW_HOME=str(folder / "airflow"),
            AIRFLOW__CORE__LOAD_EXAMPLES="False",
            AIRFLOW__CORE__AUTH_MANAGER=(
                "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager"
            ),
        )
        self.folder, self.postgres = folder, postgres

    def python(self, *arguments, check=True, **variables):
        command, env = [sys.executable, *map(str, arguments)], self.env | variables
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0 or not check, (done.stdout + done.stderr)[-5000:]
        return done

    def airflow(self, *arguments, **options):
        return self.python("-m", "airflow", *arguments, **options)

    def database(self, name="textknn"):
        return self.postgres

    def lake(self):
        files = (self.home / "lake").rglob("*")
        return {file: file.read_bytes() for file in files if file.is_file()}


@pytest.fixture(scope="module")
def theirs(postgres_server, tmp_path_factory):
    """The Airflow after a retraining and a classification of `news`, and an ingest of `secret`."""
    site = OwnAirflow(tmp_path_factory.mktemp("own"), new_database(postgres_server))
    site.source = write_source(site.folder / "source")
    for name in ("news", "secret"):
        site.configure(name, source=site.source, engine="local")
    shutil.copytree(RELEASED_DAGS, site.folder / "airflow/dags")
    uri = site.postgres.replace("postgresql", "postgres", 1) + "?sslmode=disable&cursor=dictcursor"
    try:
        site.airflow("db", "migrate")
        site.airflow("connections", "add", "textknn", "--conn-uri", uri)
        for dag in ("news_retrain", "news_classify", "secret_ingest"):
            site.airflow("dags", "test", f"textknn_{dag}")
        yield site
    finally:
        site.cli("down")


def test_the_released_dags_work_with_postgres_from_a_connection(theirs):
    assert theirs.sql("SELECT corpus FROM champions") == [("news",)]
    assert theirs.sql("SELECT count(*) FROM results WHERE labelled_by = 'model'") == [(45,)]
    assert not (theirs.home / "postgres/cluster").exists()


def test_a_failed_look_up_of_the_connection_fails_the_task_and_deletes_nothing(theirs):
    before = theirs.lake()
    # With the wrong key, Airflow cannot decrypt the Connection, and reports it as not found.
    wrong_key = {"AIRFLOW__CORE__FERNET_KEY": "A" * 43 + "=", "TEXTKNN_RETRIES": "0"}
    done = theirs.airflow("dags", "test", "textknn_news_ingest", check=False, **wrong_key)
    assert done.returncode != 0 and "Connection" in done.stdout + done.stderr
    assert not (theirs.home / "postgres/cluster").exists()
    assert before and theirs.lake() == before


def test_the_pages_can_ask_for_the_states_of_its_runs(theirs):
    ((key,),) = theirs.sql("SELECT key FROM runs")
    script = f"""
from textknn.installation.run_states import ask_this_airflow
dag = "textknn_news_retrain"
runs = [(dag, {key!r}), (dag, "never")]
answer = ask_this_airflow(runs, [dag, "textknn_secret_retrain"])
print(*(answer.state(*run) for run in runs), *(run.run_id for run in answer.latest.values()))
"""
    assert theirs.python("-c", script).stdout.splitlines()[-1] == f"success missing {key}"
    no_tables = {"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{theirs.folder}/empty.db"}
    assert theirs.python("-c", script, **no_tables).stdout.splitlines()[-1] == "unknown unknown"


def add_users(site):
    """Give each user a role of their own, with rights to single DAGs."""
    roles = [
        {"name": user, "resource": f"DAG:{dag_id('news', kind)}", "action": actions}
        for user, rights in RIGHTS.items()
        for kind, actions in rights.items()
    ]
    (site.folder / "roles.json").write_text(json.dumps(roles))
    site.airflow("sync-perm", "--include-dags")
    site.airflow("roles", "import", site.folder / "roles.json")
    for user in RIGHTS:
        site.airflow(
            *("users", "create", "--username", user, "--role", user, "--password", PASSWORD),
            *("--firstname", user, "--lastname", user, "--email", f"{user}@example.com"),
        )


@pytest.fixture(scope="module")
def users(theirs):
    add_users(theirs)
    port = free_port()
    with api_server(port, theirs.env, theirs.folder / "server.log"), ExitStack() as stack:
        url = f"http://127.0.0.1:{port}"
        yield SimpleNamespace(
            **{user: stack.enter_context(Client.of(url, user, PASSWORD)) for user in RIGHTS}
        )


def test_rights_to_single_dags_decide_who_sees_and_changes_a_corpus(theirs, users):
    assert users.outsider.get("news/").status_code == 404
    for user in (users.li, users.reader):
        assert user.get("news/").status_code == 200
        assert user.get("secret/").status_code == 404 and "secret" not in user.get("").text
    form = {"token": users.reader.token(), "word": NEW_WORD, "decision": "rejected"}
    assert users.reader.post("news/words", data=form).status_code == 403
    assert not theirs.sql("SELECT 1 FROM word_decisions")


def test_two_editors_each_make_their_own_changes(theirs, users):
    (first,), (second,) = theirs.sql("SELECT DISTINCT text_hash FROM predictions LIMIT 2")
    borrowed = {"token": users.li.token(), "text_hash": second, "label": "体育"}
    assert users.wang.post("news/review", data=borrowed).status_code == 403
    users.li.submit("news/review", text_hash=first, label="体育")
    users.wang.submit("news/review", text_hash=second, label="财经")
    assert theirs.sql("SELECT text_hash, label, corrected_by FROM corrections ORDER BY 3") == [
        (first, "体育", "li"),
        (second, "财经", "wang"),
    ]
