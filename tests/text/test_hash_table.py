import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from textknn.text.hash_table import first_positions, key_table, look_up, with_room

KEYS = st.integers(-(2**63), 2**63 - 1).filter(bool)


@given(st.lists(KEYS, unique=True), st.lists(KEYS), st.integers(0, 500))
def test_a_table_answers_as_a_dict_does_also_after_it_has_grown(keys, others, room):
    positions = {key: position for position, key in enumerate(keys)}
    table = with_room(key_table(np.array(keys, np.int64)), room)
    assert len(table) > room
    found = look_up(table, np.array(keys + others, np.int64))
    assert found.tolist() == [positions.get(key, -1) for key in keys + others]


@given(st.lists(st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1)))
def test_each_key_leads_to_its_first_occurrence(keys):
    assert first_positions(np.array(keys, np.int64)).tolist() == list(map(keys.index, keys))
