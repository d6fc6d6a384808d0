import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from chunker.arrays import highest


@given(st.lists(st.integers(-3, 3)), st.integers(1, 12))
def test_the_highest_are_the_start_of_a_stable_sort(scores, count):
    wanted = sorted(range(len(scores)), key=lambda place: -scores[place])[:count]
    assert highest(np.array(scores, float), count).tolist() == wanted
