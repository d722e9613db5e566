"""Numbers planted in a corpus are found nowhere but in the stored texts."""

import re
import unicodedata

import pytest
from tests.fixtures.lake import checked, contents, cut_short, lengthened, stored_texts, text_files
from tests.fixtures.records import NEW_WORD, labelled, unlabelled

from textknn.erasure.records import erase
from textknn.store import review

pytestmark = pytest.mark.postgres

# Each number in the forms that people type. All are invented, with valid check digits.
FORMS = {
    "13974628351": [
        "13974628351",
        "139 7462 8351",
        "１３９－７４６２－８３５１",
        "+86 13974628351",
    ],
    "073185946273": ["0731-85946273", "（0731）85946273", "０７３１ ８５９４６２７３"],
    "43010519870625383X": ["43010519870625383X", "430105 19870625 383x"],
    "6227003945817268": ["6227003945817268", "6227 0039 4581 7268", "6227-0039-4581-7268"],
    "qiuwxzhk@vbnmail.cn": ["qiuwxzhk@vbnmail.cn", "ｑｉｕｗｘｚｈｋ＠ｖｂｎｍａｉｌ．ｃｎ"],
}
PLANTED = [form for forms in FORMS.values() for form in forms]
PIECE_LENGTH = 4
STORED_TEXTS = {"part", "texts", "corrections"}


def planted(rows):
    """The rows, each with a number right beside the new word, whose contexts are stored."""
    return [
        {**row, "text": f"{NEW_WORD}{PLANTED[at % len(PLANTED)]}，{row['text']}"}
        for at, row in enumerate(rows)
    ]


def places_with_numbers(corpus):
    """The places that have any four characters in a row of any of the numbers."""
    pieces = {
        number[start : start + PIECE_LENGTH].lower()
        for number in FORMS
        for start in range(len(number) - PIECE_LENGTH + 1)
    } - {"mail"}
    pattern = re.compile("|".join(map(re.escape, pieces)))
    return {
        place
        for place, strings in contents(corpus).items()
        if any(pattern.search(_comparable(string, place)) for string in strings)
    }


def _comparable(string, place):
    """In half width and without spacing. What the program itself made up is left out."""
    if place == "report":
        # Styles, the charts' coordinates, scores and times.
        string = re.sub(r"(?s)<style.*?</style>|<[^>]*>|\d+\.\d+", "|", string)
    # Paths, file stamps, tokens and digests, times, and the numbers of emptied terms.
    elif re.search(r"^/|^ \d+$|^\d+ [\d.]+|[0-9a-f-]{32}|^\d{4}-\d\d-\d\d|^tickets-", string):
        return ""
    return re.sub(r"[\s()-]", "", unicodedata.normalize("NFKC", string).lower())


def run_the_job(corpus, day=1):
    corpus.ingest(day)
    for record, text_hash in corpus.call(review.hashes_of, ["a-0", "a-1"]).items():
        corpus.call(review.correct, {text_hash: "健康"}, record)
    corpus.retrain(day, force=True)
    corpus.classify(relabel=True)
    assert corpus.value("SELECT count(explanation) FROM predictions") == len(PLANTED)
    assert corpus.value(
        f"SELECT max(contexts::text) FROM dictionary_words WHERE word = '{NEW_WORD}'"
    )


@pytest.fixture
def corpus(new_corpus):
    corpus = new_corpus(
        "tickets", discover=True, ranking="thresholds", min_cohesion=10, explain=True
    )
    rows = planted(labelled("a", 6 * len(PLANTED), word=NEW_WORD))
    corpus.write("a.jsonl", rows + planted(unlabelled("u", len(PLANTED))))
    return corpus


@pytest.mark.parametrize("method", ["learned", "knn"])
def test_numbers_are_nowhere_but_in_the_stored_texts(corpus, method):
    corpus.configure(method=method)
    run_the_job(corpus)
    assert places_with_numbers(corpus) == STORED_TEXTS


def test_with_masked_texts_they_are_nowhere_at_all(corpus):
    corpus.configure(mask_texts=True)
    run_the_job(corpus)
    assert places_with_numbers(corpus) == set()
    assert checked()["ok"]


def test_turning_masking_on_masks_what_is_stored_and_changes_nothing_else(corpus):
    run_the_job(corpus)
    tables = ("records", "predictions", "erasures")
    erase("tickets", ["a-2"])
    before = [sorted(corpus.sql(f"SELECT t::text FROM {table} t")) for table in tables]
    held_out = corpus.members(corpus.start(force=True), "held_out")

    corpus.configure(mask_texts=True)
    assert corpus.ingest()["read"] == 0
    assert places_with_numbers(corpus) == set()
    assert [sorted(corpus.sql(f"SELECT t::text FROM {table} t")) for table in tables] == before
    assert corpus.members(corpus.retrain(force=True), "held_out") == held_out
    assert not corpus.stale_folders()


def test_a_repair_restores_texts_masked(tickets):
    tickets.configure(mask_texts=True)
    tickets.add("a.jsonl", planted(lengthened(labelled("a", 3)) + labelled("b", 3)))
    masked = stored_texts(tickets)
    assert all("[PHONE]" in text for text in masked)
    cut_short(text_files(tickets)[0])
    assert checked("--repair")["repairs"]["restored_texts"] == 6
    assert stored_texts(tickets) == masked
