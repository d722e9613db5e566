"""Corpora of their own for the tests that label, and reading the rows of a page."""

import json
import os
from contextlib import contextmanager
from unittest.mock import patch

from tests.fixtures.records import StoredCorpus, labelled, unlabelled
from tests.web.reading import texts

from textknn.store.purging import purge

MANUAL = {"schedule": "none", "ingest_schedule": "none"}


@contextmanager
def desk(name, url, folder, rows, train=True, **settings):
    """A corpus in the database and the home folder that this process is pointed at."""
    corpus = StoredCorpus(name, url, folder, **MANUAL | settings)
    try:
        corpus.add("all.jsonl", rows)
        if train:
            corpus.retrain()
            corpus.classify()
        yield corpus
    finally:
        purge(name)


@contextmanager
def desk_at(site, folder, rows, **how):
    """The corpus `desk` of a running `textknn up`."""
    env = {"TEXTKNN_HOME": str(site.home), "TEXTKNN_POSTGRES": site.database()}
    with patch.dict(os.environ, env), desk("desk", site.database(), folder, rows, **how) as corpus:
        yield corpus


def given(corpus):
    """The labels that stand in place of the model's, by id."""
    results = corpus.results().items()
    return {id: label for id, (label, by) in results if id.startswith("u") and by == "person"}


def tickets(waiting=45):
    """90 labelled rows, `t-0` onwards, and some with no label, `u-0` onwards."""
    return labelled("t", date="2026-02-01") + unlabelled("u", waiting, date="2026-02-02")


def ids(page):
    return texts(page, ".record .about > .facts .record-id")


def edit(row, *classes):
    """What the script sends to give a row of a page these classes, or else to confirm it."""
    confirmation = json.loads(row.css_first("[name=edit]").attributes["value"])
    return json.dumps(confirmation | {"classes": classes} if classes else confirmation)
