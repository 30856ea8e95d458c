import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from vidtarget.search.transport import Transport


def linear_programme(weights, histogram, costs):
    words, concepts = costs.shape
    sums = np.r_[np.kron(np.eye(words), np.ones(concepts)), np.tile(np.eye(concepts), words)]
    masses = np.r_[weights / weights.sum(), histogram / histogram.sum()]
    return linprog(costs.ravel(), A_eq=sums, b_eq=masses).fun


@given(st.integers(1, 7), st.integers(1, 25), st.booleans(), st.integers(0, 1000))
def test_distances_equal_the_linear_programme(words, concepts, ties, seed):
    random = np.random.default_rng(seed)
    weights, costs = random.random(words) + 0.1, random.random((words, concepts))
    histograms = random.random((3, concepts)).astype(np.float32) ** 3 + 0.01
    if ties:
        weights, costs, histograms = np.ones(words), costs.round(), (2 * histograms).round()
        histograms[:, 0] += 1
    wanted = [linear_programme(weights, row.astype(float), costs) for row in histograms]
    assert Transport(weights, costs).distances(histograms) == pytest.approx(wanted, abs=1e-7)


def test_a_ceiling_gives_up_only_what_lies_above_it():
    random = np.random.default_rng(0)
    transport = Transport(random.random(5) + 0.1, random.random((5, 60)))
    histograms = random.random((500, 60)) ** 8
    exact = transport.distances(histograms)
    ceiling = np.sort(exact)[50]
    bounded = transport.distances(histograms, ceiling)
    assert np.array_equal(bounded[exact <= ceiling], exact[exact <= ceiling])
    assert np.isinf(bounded).sum() == 449


def test_an_empty_histogram_counts_as_flat():
    transport = Transport(np.array([1.0, 3.0]), np.array([[0.1, 0.9, 0.4], [0.7, 0.2, 0.5]]))
    empty, flat = transport.distances(np.array([[0, 0, 0], [2, 2, 2]]))
    assert empty == pytest.approx(flat)
