import json
import time
from contextlib import ExitStack

import pytest
from selectolax.lexbor import LexborHTMLParser
from tests.fixtures.commands import command
from tests.fixtures.records import TOPICS, document, labelled, unlabelled
from tests.fixtures.tagged import tagged
from tests.web.desks import desk, edit, ids, tickets
from tests.web.reading import send, texts

from textknn.labels import SET_SEPARATOR
from textknn.store import corpora, queues
from textknn.store.database import connect

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]


@pytest.fixture
def new_desk(stored, beside_the_server, tmp_path):
    url = stored.env["TEXTKNN_POSTGRES"]
    with ExitStack() as stack:
        yield lambda rows, **how: stack.enter_context(desk("desk", url, tmp_path, rows, **how))


def row_of(client, record):
    return client.page("desk/records", q=record).css_first(".record")


def by_script(client, url, **fields):
    """As the script does. Gives the parts of the page that have changed."""
    form = {"token": client.token(), **fields}
    answer = client.post(f"desk/{url}", data=form, headers={"X-Textknn-Script": "1"})
    assert answer.status_code == 200, answer.text[-500:]
    return LexborHTMLParser(answer.text)


def state(node):
    return node.css_first(".state").attributes


def test_without_the_script_a_label_is_given_named_once_and_undone(users, new_desk):
    corpus = new_desk(tickets(3))
    row = users.editor.page("desk/review", show="unsure").css_first(".record")
    [record], [text] = texts(row, ".record-id"), texts(row, ".excerpt")
    answered = corpus.results()[record]
    other = "财经" if answered[0] == "体育" else "体育"
    for _click in range(2):
        answer = send(users.editor, row.css_first("form.choice"), label=other)
    page = LexborHTMLParser(answer.text)
    assert corpus.results()[record] == (other, "person")
    assert texts(page, "h1") == [f"Record {record}"] and len(page.css("#history tr")) == 1
    assert texts(page, ".notice") == [f"The label “{other}” is saved."]
    assert page.css_first("#back").attributes["href"].endswith("/desk/review?show=unsure")
    assert not users.editor.page(answer.url).css(".notice")
    assert texts(users.editor.submit("desk/try", text=text), "#answer dd")[0] == other

    send(users.editor, page.css_first("form.undo"))
    assert corpus.results()[record] == answered
    assert texts(users.editor.submit("desk/try", text=text), "#answer dd")[0] == answered[0]

    typed = row.css("form")[1]
    assert "tick “New class”" in send(users.editor, typed, typed="体肓").text
    assert corpus.results()[record] == answered
    page = LexborHTMLParser(send(users.editor, typed, typed="天气", new="on").text)
    assert corpus.results()[record] == ("天气", "person")
    send(users.editor, page.css_first("form.withdraw"))
    assert corpus.results()[record] == answered


def test_a_second_editor_is_told_and_corrected_shows_the_earlier_label(users, new_desk):
    corpus = new_desk(tickets(3), train=False)
    row = row_of(users.editor, "t-0")
    by_script(users.editor, "labels", edit=edit(row, "财经"))
    clash = by_script(users.editor, "labels", edit=edit(row, "健康"))
    assert state(clash)["data-outcome"] == "clash" and texts(clash, ".good") == ["✓ 财经"]
    assert corpus.results()["t-0"] == ("财经", "person")

    saved = by_script(users.editor, "labels", edit=edit(row_of(users.editor, "t-0"), "健康"))
    [listed] = users.editor.page("desk/review", show="corrected").css(".record")
    assert texts(listed, ".facts .chip") == ["体育"]
    assert texts(listed, ".state")[0].startswith("✓ 健康 was 财经 editor")
    by_script(users.editor, "undo", revision=state(saved)["data-revision"])
    assert corpus.results()["t-0"] == ("财经", "person")


def test_an_answer_that_echoed_an_undone_label_goes_once_the_page_is_sent(users, new_desk):
    text = document("体育", "plain") + "蜻蜓蝴蝶蟋蟀螳螂蚂蚱蝈蝈"
    corpus = new_desk([*tickets(3), {"id": "plain", "text": text}], train=False)
    saved = by_script(users.editor, "labels", edit=edit(row_of(users.editor, "plain"), "健康"))
    corpus.retrain()
    corpus.add("later.jsonl", [{"id": "echo", "text": text + "转载"}])
    corpus.classify()
    assert corpus.results()["echo"] == ("健康", "model")
    by_script(users.editor, "undo", revision=state(saved)["data-revision"])
    deadline = time.monotonic() + 60
    while "echo" in corpus.results() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert "echo" not in corpus.results()


def test_every_waiting_record_is_in_a_list_and_many_are_confirmed_at_once(users, new_desk):
    rows = tickets(23)
    rows += [{"id": "blank", "text": "！！！"}, rows[0] | {"id": "disputed", "label": "财经"}]
    corpus = new_desk(rows)
    assert ids(users.viewer.page("desk/review", show="unanswered")) == ["blank"]
    [conflict] = users.editor.page("desk/review", show="conflicts").css(".record")
    assert set(texts(conflict, ".facts .chip")) == {"体育", "财经"}
    assert json.loads(edit(conflict))["classes"] == []

    pages = [users.editor.page("desk/review", show="unsure", page=number) for number in (1, 2)]
    least_first = corpus.sql(
        "SELECT id FROM predictions JOIN records USING (corpus_id, text_hash) "
        f"WHERE batch_id IN (SELECT id FROM batches WHERE run_id = {corpus.champion()}) "
        "AND confidence IS NOT NULL ORDER BY confidence, text_hash"
    )
    assert ids(pages[0]) + ids(pages[1]) == [record for [record] in least_first]
    assert ids(users.editor.page("desk/review", show="unsure", skip=19))[1:] == ids(pages[1])

    before = corpus.results()
    saved = by_script(users.editor, "labels", edit=[edit(row) for row in pages[1].css(".record")])
    assert texts(saved, "#summary") == ["3 labels are saved."]
    assert corpus.results() == before | {id: (before[id][0], "person") for id in ids(pages[1])}
    emptied = users.editor.get("desk/review?show=unsure&page=2", follow_redirects=True)
    assert ids(LexborHTMLParser(emptied.text)) == ids(pages[0])
    by_script(
        users.editor,
        "undo",
        revision=[each.attributes["data-revision"] for each in saved.css(".state")],
    )
    assert corpus.results() == before


def test_a_suspect_shows_the_neighbours_that_dispute_it(users):
    row = users.viewer.page("news/review", show="suspect").css_first(".record")
    assert ids(row.parent)[0] == "wrong"
    assert texts(row, ".neighbours b.chip") == ["体育"] * 3


def test_among_many_classes_a_row_offers_the_models_own_best(users, new_desk):
    words = [word for topic in TOPICS.values() for word in topic.split()]
    themes = {f"类{number}": words[5 * number : 5 * number + 5] for number in range(12)}
    rows = [
        {"id": f"{name}-{n}", "text": "，".join(own[: n % 5] + own) + f"第{n}号", "label": name}
        for number, (name, own) in enumerate(themes.items())
        for n in range(40 if number < 4 else 8)
    ]
    # It is of two of the small classes, which the large ones must not crowd out.
    mixed = "，".join(themes["类9"] + themes["类11"][:3])
    new_desk([*rows, {"id": "mixed", "text": mixed}])
    page = users.editor.page("desk/review")
    buttons = texts(page, ".classes button")
    assert buttons[:2] == ["类9", "类11"] and len(buttons) <= 3
    assert len(page.css("option")) == len(page.css("datalist option")) == 12


def test_a_corpus_with_no_labels_offers_a_sample_and_counts_down_to_a_model(users, new_desk):
    corpus = new_desk(unlabelled("u", 30), train=False, min_documents=10)
    page = users.editor.page("desk/review")
    rows = page.css(".record")
    assert len(rows) == 20 and not page.css(".classes button")
    assert "needs 10 more, and two classes" in texts(page, "#progress")[0]
    saved = by_script(users.editor, "labels", edit=[edit(rows[0], "体育"), edit(rows[1], " 财经 ")])
    assert texts(saved, "#progress") == ["2 texts are labelled. The first model needs 8 more."]
    assert sorted(label for label, _by in corpus.results().values()) == ["体育", "财经"]
    row = users.editor.page("desk/review").css_first(".record")
    assert texts(row, ".classes button") == ["体育", "财经"]


def test_an_emptied_queue_does_not_say_that_nothing_waits_when_records_have_come(users, new_desk):
    corpus = new_desk(labelled("t", 9), train=False)
    assert texts(users.editor.page("desk/review"), ".empty h2") == ["Nothing is in this list"]
    # No page may draw the queue while this lock is held.
    with connect() as db:
        queues.lock(db, corpora.find(db, "desk"))
        corpus.add("later.jsonl", unlabelled("u", 3), day=2)
        page = users.editor.page("desk/review")
    assert texts(page, ".empty h2") == ["This list is being brought up to date"]


def test_a_set_is_shown_and_corrected_under_todays_names(users, new_desk):
    waiting = tagged("u", 4)[3] | {"label": []}
    corpus = new_desk([*tagged("a", 120), waiting])
    command("classes", "rename", "财经", "金融", "--corpus", "desk")
    tried = users.editor.submit("desk/try", text=waiting["text"])
    assert set(texts(tried, "#answer dd")[0].split(" | ")) == {"体育", "金融"}
    queue = users.editor.page("desk/review")
    assert {box.attributes["value"] for box in queue.css("input[checked]")} == {"体育", "金融"}

    form = queue.css_first("form.choice")
    assert "at least one class" in send(users.editor, form).text
    record = LexborHTMLParser(send(users.editor, form, label="金融", typed="健康").text)
    result = "SELECT labels FROM results WHERE corpus = 'desk' AND id = 'u-3'"
    assert corpus.sql(result) == [(["健康", "金融"],)]
    corrected = users.editor.page("desk/review", show="corrected")
    assert texts(corrected, ".state .good") == ["✓ 健康 | 金融"]
    [(truth, predicted)] = corpus.sql(
        f"SELECT label, predicted FROM confusion WHERE run_id = {corpus.champion()} "
        "AND strpos(label, chr(31)) > 0 ORDER BY documents DESC LIMIT 1"
    )
    cell = {"version": corpus.champion(), "truth": truth, "predicted": predicted}
    others = [users.editor.page(f"desk/{page}") for page in ("", "model", "records")]
    documents = users.editor.page("desk/documents", **cell)
    assert ids(documents)
    for page in (tried, queue, record, corrected, documents, *others):
        assert SET_SEPARATOR not in page.html


def test_with_levels_a_path_or_any_path_above_it_can_be_given(users, new_desk):
    rows = [row | {"top": "新闻"} for row in labelled("t", 9)]
    rows.append({"id": "u", "text": document("体育", "u")})
    corpus = new_desk(rows, train=False, label_column=["top", "label"])
    page = users.editor.page("desk/records", q="u")
    offered = [option.attributes["value"] for option in page.css("datalist option")]
    assert offered == ["新闻", "新闻 > 体育", "新闻 > 健康", "新闻 > 财经"]
    for typed, stored in (("新闻", "新闻"), ("新闻＞天气", "新闻 > 天气")):
        by_script(users.editor, "labels", edit=edit(row_of(users.editor, "u"), typed))
        assert corpus.results()["u"] == (stored, "person")


@pytest.mark.parametrize(
    "change",
    [
        {"classes": []},
        {"classes": ["体育", "财经"]},
        {"classes": ["a\0"]},
        {"text_hash": "1"},
        {"seen": -1},
    ],
)
def test_one_bad_edit_is_refused_with_all_that_came_with_it(users, stored, change):
    good, bad = (edit(row) for row in users.editor.page("news/review").css(".record")[:2])
    form = {"token": users.editor.token(), "edit": [good, json.dumps(json.loads(bad) | change)]}
    assert users.editor.post("news/labels", data=form).status_code == 400
    assert not stored.sql(
        "SELECT FROM results WHERE corpus = 'news' AND id LIKE 'u%' AND labelled_by = 'person'"
    )
