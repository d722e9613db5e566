"""The work that the server does once a page is sent."""

from contextlib import closing
from http.client import HTTPConnection

import pytest
from tests.fixtures.processes import until
from tests.web.desks import tickets

from textknn import review_queue
from textknn.store import corpora
from textknn.store.database import connect
from textknn.store.purging import purge

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]


def status(connection, client, url):
    cookie = {"Cookie": f"_token={client.cookies['_token']}"}
    connection.request("GET", client.base_url.path + url, headers=cookie)
    with connection.getresponse() as answer:
        answer.read()
        return answer.status


def test_its_failure_is_logged_and_leaves_the_browsers_connection_open(users, visited):
    visited.add("all.jsonl", tickets(3))
    corpus_id = visited.value("SELECT id FROM corpora WHERE name = 'visited'")
    visited.sql(f"ALTER TABLE queues ADD CONSTRAINT unwritable CHECK (corpus_id <> {corpus_id})")
    address = users.editor.base_url
    # httpx would open a new connection if it found the old one closed.
    with closing(HTTPConnection(address.host, address.port)) as connection:
        assert status(connection, users.editor, "visited/review?show=conflicts") == 200
        until(lambda: "unwritable" in users.log.read_text(), "the queue's failure", seconds=60)
        assert status(connection, users.editor, "news/try") == 200


def test_a_corpus_that_was_purged_meanwhile_gets_no_queue(new_corpus):
    tested = new_corpus("gone")
    tested.add("all.jsonl", tickets(3))
    with connect() as db:
        corpus = corpora.find(db, "gone")
    purge("gone")
    review_queue.refresh(corpus)
    assert tested.value("SELECT count(*) FROM queues") == 0
