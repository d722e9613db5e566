import pytest
from tests.features.sparse import examples, to_rows

from textknn.knn.search import Index
from textknn.knn.vote import Vote


def shares(similarities, labels, rule):
    index = Index.of(examples([[value] for value in similarities], labels), 1)
    return Vote.of(rule).shares(index.search(to_rows([[1]]), len(labels)), index.labels, 2)[0]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("closer", [0, 1])
def test_a_tied_majority_goes_to_the_closer_class(order, closer):
    assert shares([0.4, 0.9][::order], [1 - closer, closer][::order], "majority").argmax() == closer


def test_each_rule_on_one_close_neighbour_against_two_far_ones():
    similarities, labels = [0.8, 0.5, 0.5], [0, 1, 1]
    assert shares(similarities, labels, "majority") == pytest.approx([1 / 3, 2 / 3])
    assert shares(similarities, labels, "weighted") == pytest.approx([0.8 / 1.8, 1 / 1.8])
    # 0.8^4 / 0.2^2 = 10.24, and 0.5^4 / 0.5^2 = 0.25
    assert shares(similarities, labels, "sharp") == pytest.approx([10.24 / 10.74, 0.5 / 10.74])
