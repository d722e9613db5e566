"""Retraining and the gate with sets, with levels, and with classes that change."""

import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from tests.fixtures.commands import command
from tests.fixtures.kinds import LEVEL_COLUMNS, with_levels, with_sets
from tests.fixtures.records import CLASSES, labelled, scrambled

import textknn
from textknn.errors import Skip
from textknn.labels import classes_of, label_of, levels_of
from textknn.store import review

pytestmark = pytest.mark.postgres


def held_out_answers(corpus, run_id):
    query = (
        f"SELECT label, coalesce(predicted, '') FROM held_out_predictions WHERE run_id = {run_id}"
    )
    return corpus.sql(query)


def report(corpus, run_id):
    (file,) = corpus.lake.glob(f"v1/*/reports/{run_id}.html")
    return file.read_text("utf-8")


def comparison(corpus, run_id):
    return corpus.value(f"SELECT comparison FROM decisions WHERE run_id = {run_id}")


def test_a_corpus_of_sets_is_scored_by_class_and_a_scrambled_export_is_refused(tickets):
    rows = with_sets("a", 150)
    # Some labels are missing, so that the scores are not perfect.
    rows[::12] = [row | {"label": row["label"][:1]} for row in rows[::12]]
    twice = [labelled("t", 1)[0] | {"id": name, "label": [name]} for name in ("体育", "财经")]
    tickets.add("a.jsonl", rows + twice)
    first = tickets.retrain()
    assert tickets.champion() == first
    assert tickets.members(first)["体育"] == label_of(["体育", "财经"])

    truth, predicted = zip(*held_out_answers(tickets, first), strict=True)
    binarizer = MultiLabelBinarizer().fit(map(classes_of, truth))
    tables = [binarizer.transform(map(classes_of, labels)) for labels in (truth, predicted)]
    expected = [f1_score(*tables, average=average) for average in ("micro", "macro")]
    assert tickets.sql("SELECT micro_f1, macro_f1 FROM metrics_over_time") == [
        pytest.approx(expected)
    ]
    assert 0.8 < expected[0] < 1
    assert "several labels to a text" in report(tickets, first)
    assert "\x1f" not in report(tickets, first)

    tickets.add("b.jsonl", scrambled(with_sets("b", 200)), day=2)
    assert tickets.decision(tickets.retrain(day=2))[0] == "collapsed"


def test_a_corpus_with_levels_is_scored_at_each(new_corpus):
    corpus = new_corpus("levels", label_column=LEVEL_COLUMNS)
    corpus.add("a.jsonl", with_levels("a", 200))
    run_id = corpus.retrain()
    assert corpus.champion() == run_id
    paths = [tuple(map(levels_of, pair)) for pair in held_out_answers(corpus, run_id)]
    expected = [
        (level, sum(true[:level] == given[:level] for true, given in paths) / len(paths))
        for level in (1, 2)
    ]
    assert corpus.sql("SELECT level, accuracy FROM level_metrics ORDER BY level") == expected
    assert expected[0][1] > expected[1][1]


def test_after_a_rename_and_a_merge_the_scores_are_those_of_the_new_names(new_corpus):
    four = [*CLASSES, "旅游"]
    before, after = (labelled(name, 120, classes=four) for name in "ab")
    # Nothing in their texts tells these two classes apart.
    before[::8] = [row | {"label": "运动"} for row in before[::8]]
    todays = {"财经": "经济", "运动": "体育"}

    def renamed(rows):
        return [row | {"label": todays.get(row["label"], row["label"])} for row in rows]

    changed, always = new_corpus("changed"), new_corpus("always")
    changed.add("a.jsonl", before)
    changed.retrain()
    command("classes", "rename", "财经", "经济", "--corpus", "changed")
    command("classes", "merge", "运动", "--into", "体育", "--corpus", "changed")
    # The change alone is a reason to retrain, and the champion loses nothing by its old names.
    second = changed.retrain(day=2)
    scores = comparison(changed, second)
    assert scores["champion_right"] == scores["challenger_right"] == scores["documents"]
    assert scores["new_documents"] == 0
    with pytest.raises(Skip, match="nothing has changed"):
        changed.start(day=3)

    changed.add("b.jsonl", renamed(after), day=3)
    always.add("a.jsonl", renamed(before + after), day=3)
    by_class = "SELECT label, support, f1 FROM class_metrics WHERE run_id = {} ORDER BY label"
    found, expected = (each.sql(by_class.format(each.retrain(day=3))) for each in (changed, always))
    assert found == expected


def test_a_swap_of_names_during_a_run_harms_neither_model(tickets):
    tickets.add("a.jsonl", labelled("a"))
    tickets.retrain()
    tickets.add("b.jsonl", labelled("b"), day=2)
    run_id = tickets.start(day=2)
    tickets.finish(run_id, until="evaluate")
    for old, new in ("体育", "暂存"), ("财经", "体育"), ("暂存", "财经"):
        command("classes", "rename", old, new)
    command("classes", "retire", "健康")
    tickets.finish(run_id)
    scores = comparison(tickets, run_id)
    assert 0 < scores["documents"] < len(tickets.members(run_id, "held_out"))
    assert scores["champion_right"] == scores["challenger_right"] == scores["documents"]


def test_a_corrected_miss_is_carried_under_the_runs_names_until_its_classes_merge(tickets):
    rows = labelled("a")
    tickets.add("a.jsonl", rows)
    held_out = tickets.members(tickets.start(), "held_out")
    record = min(record for record, label in held_out.items() if label == "体育")
    tickets.add(
        "a.jsonl", [row | {"label": "财经"} if row["id"] == record else row for row in rows]
    )
    tickets.retrain()
    tickets.call(review.correct, {tickets.call(review.hashes_of, [record])[record]: "体育"}, "ann")

    def misses(run_id):
        tickets.finish(run_id, until="held_out")
        answers = held_out_answers(tickets, run_id)
        return [(label, answer) for label, answer in answers if label != answer]

    under_way = tickets.start(day=2)
    command("classes", "rename", "财经", "经济")
    assert misses(under_way) == [("财经", "体育")]
    assert misses(tickets.start(day=2)) == [("经济", "体育")]
    command("classes", "merge", "经济", "--into", "体育")
    assert misses(tickets.start(day=3)) == []


def test_a_corrected_miss_of_a_merged_class_is_dropped_when_the_merge_is_undone(tickets):
    rows = labelled("a")
    tickets.add("a.jsonl", rows)
    held_out = tickets.members(tickets.start(), "held_out")
    record = min(record for record, label in held_out.items() if label == "体育")
    tickets.add(
        "a.jsonl", [row | {"label": "财经"} if row["id"] == record else row for row in rows]
    )
    command("classes", "merge", "财经", "健康", "--into", "民生")
    assert ("民生", "体育") in held_out_answers(tickets, tickets.retrain())
    command("review", "correct", record, "体育")
    command("classes", "undo")
    answers = held_out_answers(tickets, tickets.retrain(day=2))
    assert {label for label, _ in answers} == {"体育", "财经", "健康"}


def test_the_threshold_gives_the_precision_that_it_reports_when_answers_fall_back(new_corpus):
    corpus = new_corpus("levels", label_column=LEVEL_COLUMNS, target_precision=0.95)
    rows = with_levels("a", 400)
    corpus.add("a.jsonl", rows)
    run_id = corpus.retrain()
    ((outcome, least, share, precision),) = corpus.sql(
        "SELECT outcome, min_confidence, answered_share, precision FROM thresholds"
    )
    assert outcome == "reached"
    assert f"{share:.1%} of held-out texts are answered" in report(corpus, run_id)

    truth = corpus.members(run_id, "held_out")
    texts = {row["id"]: row["text"] for row in rows}
    (folder,) = corpus.lake.glob(f"v1/*/runs/{run_id}/scored-*")
    answers = textknn.load(folder).predict(
        [texts[record] for record in truth], min_confidence=least
    )
    given = [(label, each.label) for label, each in zip(truth.values(), answers, strict=True)]
    given = [(label, answer) for label, answer in given if answer]
    assert any(len(levels_of(answer)) == 1 for _, answer in given)
    assert share == len(given) / len(truth)
    assert precision == sum(label.startswith(answer) for label, answer in given) / len(given) > 0.95

    corpus.configure(target_precision=0.5)
    assert corpus.start(day=2)
