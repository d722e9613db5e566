from textknn.report.confusion import MOST_CLASSES, Confusion


def diagonal(classes):
    return {(f"c{number:03}", f"c{number:03}"): 10 for number in range(classes)}


def test_a_few_classes_keep_their_names_order():
    confusion = Confusion(diagonal(3) | {("c002", "c000"): 5, ("c001", "other"): 1})
    assert not confusion.dense
    assert confusion.rows == ["c000", "c001", "c002"]
    assert confusion.columns == ["c000", "c001", "c002", "other"]
    assert [(cell.truth, cell.share) for cell in confusion.errors] == [
        ("c002", 5 / 15),
        ("c001", 1 / 11),
    ]


def test_among_many_classes_the_confused_stand_together():
    errors = {("c090", "c005"): 9, ("c040", "c090"): 4, ("c020", "c070"): 2}
    confusion = Confusion(diagonal(100) | errors)
    assert confusion.rows[:2] == ["c090", "c005"]
    assert set(confusion.rows[2:5]) == {"c040", "c020", "c070"}
    assert confusion.columns == confusion.rows
    assert len(set(confusion.rows)) == 100


def test_past_the_limit_the_confused_classes_are_the_ones_drawn():
    confusion = Confusion(diagonal(500) | {("c499", "c498"): 3})
    assert len(confusion.rows) == MOST_CLASSES
    assert confusion.left_out == 500 - MOST_CLASSES
    assert {"c498", "c499"} <= set(confusion.rows)
