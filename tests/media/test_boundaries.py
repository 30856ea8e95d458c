"""The benchmark's scorer of shot boundaries."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from benchmarks.boundaries import Tally, tally, total


@pytest.mark.parametrize(("frame", "matched"), [(7, 0), (8, 1), (15, 1), (22, 1), (23, 0)])
def test_two_frames_of_tolerance_around_a_transition(frame, matched):
    assert tally([frame], [(10, 20)]) == (matched, 1, 1)


def test_neither_side_is_matched_twice():
    assert tally([12, 18], [(10, 20)]).f1 == pytest.approx(2 / 3)
    assert tally([11], [(10, 10), (12, 12)]).f1 == pytest.approx(2 / 3)


def test_counts_are_pooled_and_nothing_to_find_is_perfect():
    assert total([Tally(1, 1, 1), Tally(0, 3, 5)]).f1 == pytest.approx(0.2)
    assert (tally([], []).f1, tally([], [(1, 1)]).f1) == (1, 0)


@given(st.lists(st.integers(0, 40)), st.lists(st.tuples(st.integers(0, 40), st.integers(0, 9))))
def test_the_matching_is_the_largest_there_is(found, spans):
    truth = [(first, first + length) for first, length in spans]
    fits = np.array([[a - 2 <= frame <= b + 2 for a, b in truth] for frame in found], int)
    fits = fits.reshape(len(found), len(truth))
    assert tally(found, truth).matched == fits[linear_sum_assignment(fits, maximize=True)].sum()
