import json
import re
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]

STATE = """SELECT (SELECT count(*) FROM corrections), (SELECT count(*) FROM word_decisions),
    (SELECT count(*) FROM class_changes), (SELECT count(decided_by) FROM file_versions),
    (SELECT count(*) FROM reigns), (SELECT array_agg(held ORDER BY id) FROM corpora)"""
# Importing Airflow here would fix its configuration for every later test.
LIST_ROUTES = """
import json
from textknn.web.app import create_app
paths = create_app().openapi()["paths"]
print(json.dumps([[method.upper(), path] for path in paths for method in paths[path]]))
"""


@pytest.fixture(scope="module")
def routes():
    """(method, path) of every route, so that a new one is tested without being listed."""
    output = subprocess.check_output([sys.executable, "-c", LIST_ROUTES], text=True)
    found = json.loads(output.splitlines()[-1])
    assert len(found) >= 16
    return found


@pytest.fixture
def request_to(stored):
    """Sends what would be a valid request to any route, and checks that nothing changed."""
    [[text_hash]] = stored.sql("SELECT min(text_hash) FROM predictions")
    query = {"version": stored.first, "truth": "体育", "text_hash": text_hash, "id": "u0"}
    form = {"to": stored.first, "word": "常峙节", "decision": "rejected"}
    form |= {"text_hash": text_hash, "label": "体育", "text": "比赛"}

    def send(client, method, path, corpus="news", headers=None, **fields):
        before = stored.sql(STATE)
        data = form | fields if method == "POST" else None
        url = path.format(corpus=corpus)
        answer = client.request(method, url, params=query, data=data, headers=headers)
        assert stored.sql(STATE) == before
        return answer

    return send


def posts(routes):
    return [path for method, path in routes if method == "POST"]


def test_every_route_refuses_an_anonymous_request(users, routes, request_to):
    token = users.editor.token()
    for method, path in routes:
        for headers in (None, {"Cookie": "_token=made.up.token"}):
            answer = request_to(users.anonymous, method, path, headers=headers, token=token)
            assert answer.status_code == 401, path
            assert "体育" not in answer.text and "secret" not in answer.text
    assert "/airflow/auth/login" in users.anonymous.get("").text
    assert users.anonymous.get("openapi.json").status_code != 200


@pytest.mark.parametrize("name", ["viewer", "outsider"])
def test_who_may_not_edit_every_dag_reads_all_and_changes_nothing(users, routes, request_to, name):
    client = getattr(users, name)
    token = client.token()
    for method, path in routes:
        answer = request_to(client, method, path, token=token)
        reads = method == "GET" or path.endswith("/try")
        assert answer.status_code == (200 if reads else 403), path
        assert path.endswith("/try") or 'method="post"' not in answer.text, path


def test_a_change_cannot_be_forged_from_another_site(users, routes, request_to):
    own, anothers = users.editor.token(), users.viewer.token()
    forgeries = [
        ({"Origin": "http://elsewhere.test"}, ""),
        ({}, "guessed"),
        ({}, anothers),
        ({"Sec-Fetch-Site": "cross-site"}, own),
        ({"Sec-Fetch-Site": "same-site"}, own),
    ]
    for path in posts(routes):
        for headers, token in forgeries:
            answer = request_to(users.editor, "POST", path, headers=headers, token=token)
            assert answer.status_code == 403, (path, headers)


def test_a_corpus_is_hidden_from_who_may_not_read_all_its_dags(users, routes, request_to):
    assert "secret" in users.viewer.get("").text
    assert "secret" not in users.outsider.get("").text
    token = users.outsider.token()
    for method, path in routes:
        if "{corpus}" in path:
            hidden = request_to(users.outsider, method, path, "secret", token=token)
            absent = request_to(users.outsider, method, path, "absent", token=token)
            assert (hidden.status_code, hidden.text) == (404, absent.text), path


def test_another_corpus_version_is_out_of_reach(users, stored, request_to):
    for page in ("model", "report", "documents"):
        query = {"version": stored.secret, "truth": "体育", "predicted": "体育"}
        assert users.outsider.get(f"news/{page}", params=query).status_code == 404
    token = users.editor.token()
    answer = request_to(users.editor, "POST", "news/rollback", token=token, to=stored.secret)
    assert answer.status_code == 400


def test_pages_allow_only_our_own_scripts_and_no_foreign_frame(users):
    for answer in (users.viewer.get("news/"), users.anonymous.get("news/")):
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'self'" in policy
        assert re.search("script-src 'nonce-[^' ]+';", policy) and "unsafe" not in policy


def test_the_plugin_imports_nothing_of_the_pages():
    code = "import sys, textknn.web.plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"textknn.web.app", "pygal", "numba", "pyarrow", "pyspark"} & set(loaded)
