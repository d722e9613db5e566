import pytest
from tests.fixtures.records import labelled
from tests.web.reading import click_twice, form_of, said, send, texts

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]


def states(users):
    page = users.viewer.page("visited/files")
    return list(zip(texts(page, "#files b"), texts(page, "#files .badge"), strict=True))


def test_a_held_file_is_accepted_withdrawn_and_put_back(users, visited):
    visited.add("a.jsonl", labelled("a", 30))
    reused = [row | {"id": f"a-{place}"} for place, row in enumerate(labelled("b", 40))]
    visited.add("b.jsonl", reused)
    visited.add("c.jsonl", labelled("c", 3))
    assert states(users) == [("b.jsonl", "Held"), ("c.jsonl", "In use"), ("a.jsonl", "In use")]

    def click(button):
        form = form_of(users.editor.page("visited/files", search="B.JSON"), button)
        return click_twice(users.editor, form)

    assert click("Accept") == [
        "b.jsonl is accepted. Records added: 10. Given another text: 30.",
        "b.jsonl is accepted.",
    ]
    assert len(visited.results()) == 43
    assert "editor" in users.viewer.page("visited/files").css_first("#files").text()

    assert "Records removed: 10." in click("Withdraw")[0]
    assert len(visited.results()) == 33
    assert states(users)[0] == ("b.jsonl", "Withdrawn")
    click("Accept")
    assert len(visited.results()) == 43


def test_a_file_with_other_columns_is_accepted_once_they_are_named(users, visited):
    visited.add("a.jsonl", labelled("a", 30))
    rows = labelled("b", 6)
    visited.add("b.jsonl", [{"甲": row["text"], "乙": row["text"], "丙": "体育"} for row in rows])
    form = form_of(users.editor.page("visited/files"), "Accept")
    refusal = send(users.editor, form, text_column="丁")
    assert (refusal.status_code, "there is no such column" in said(refusal)) == (400, True)
    assert states(users)[0] == ("b.jsonl", "Held")

    accepted = send(users.editor, form, text_column="甲", label_column="丙")
    assert said(accepted) == "b.jsonl is accepted. Records added: 6."


def test_a_held_file_is_dismissed_and_a_form_for_a_mended_one_is_refused(users, visited):
    visited.add("a.jsonl", labelled("a", 30))
    visited.add("b.jsonl", [{"编号": "x", "备注": 1}])
    form = form_of(users.editor.page("visited/files"), "Withdraw")
    click_twice(users.editor, form)
    assert states(users)[0] == ("b.jsonl", "Dismissed")
    assert not users.viewer.page("visited/").css("#attention")

    visited.add("b.jsonl", labelled("b", 3))
    assert "has changed since the page was shown" in said(send(users.editor, form))
    assert len(visited.results()) == 33
