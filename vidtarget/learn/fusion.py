"""Combining features or scores: Koch (2011, section 5.3) and Liu et al. (2007, section 2.5).

Each function takes a matrix of (rows, columns) for each table, dense or in CSR form.

Liu et al. multiply z-scores, but two low scores would then give a high one, so `squash` first maps
them into (0, 1). They do not say how their weights are learnt: see `learn_weights`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from vidtarget.learn.metrics import average_precision
from vidtarget.store.keys import ranges
from vidtarget.store.table import Matrix, dense

_VOTES = 30


def concat(matrices: Sequence[Matrix]) -> Matrix:
    if _all_dense(matrices):
        return np.hstack(matrices)
    from scipy import sparse

    return sparse.hstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")


def outer(matrices: Sequence[Matrix]) -> Matrix:
    """Each row's outer product, flattened so that the last table's column changes fastest."""
    return reduce(_outer, matrices)


def average(matrices: Sequence[Matrix]) -> Matrix:
    return sum(_alike(matrices)) / len(matrices)


def maximum(matrices: Sequence[Matrix]) -> Matrix:
    alike = _alike(matrices)
    return reduce(np.maximum if _all_dense(alike) else lambda a, b: a.maximum(b), alike)


def avgmax(matrices: Sequence[Matrix]) -> Matrix:
    """The average plus the maximum, as the thesis defines it: from 0 to 2 for probabilities."""
    return average(matrices) + maximum(matrices)


def product(matrices: Sequence[Matrix]) -> Matrix:
    return reduce(lambda a, b: a * b, _alike(matrices))


def weighted_average(matrices: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """`weights` is (tables, columns), and each column of it sums to 1."""
    return np.sum([m * weight for m, weight in zip(matrices, weights, strict=True)], axis=0)


def weighted_product(matrices: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The product of each table's scores raised to its weight: their weighted geometric mean."""
    return np.exp(weighted_average([logarithm(matrix) for matrix in matrices], weights))


def logarithm(scores: np.ndarray) -> np.ndarray:
    """A score of 0 stays finite, so that it cannot outweigh every other table."""
    return np.log(np.maximum(scores, np.finfo(np.float32).tiny))


def z_scores(matrix: Matrix, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Equation 7 of Liu et al. A column that never varied is only centred."""
    return (dense(matrix) - means) / np.where(deviations > 0, deviations, 1)


def squash(z: np.ndarray) -> np.ndarray:
    """Map z-scores into (0, 1), keeping their order.

    A rare concept's best scores lie 20 or more deviations up, where the logistic function gives
    exactly 1 in single precision. The arc tangent still tells them apart.
    """
    return np.arctan2(1, -z) / np.pi


def learn_weights(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Weights for one concept's (tables, rows) scores whose weighted sum has a high AP.

    Every table starts with one vote, and further votes go one by one to the table that helps most
    (after the ensemble selection of Caruana et al., ICML 2004). The earliest best tally wins, so
    weights stay equal unless the validation set gives a reason, and none falls to 0.
    """
    votes, total = np.ones(len(scores)), scores.sum(axis=0)
    best, best_precision = votes.copy(), average_precision(truth, total)
    for _ in range(_VOTES):
        precisions = np.array([average_precision(truth, total + more) for more in scores])
        winner = np.lexsort((votes, -precisions))[0]
        votes[winner] += 1
        total += scores[winner]
        if precisions[winner] > best_precision:
            best, best_precision = votes.copy(), precisions[winner]
    return best / best.sum()


def _all_dense(matrices: Sequence[Matrix]) -> bool:
    return all(isinstance(matrix, np.ndarray) for matrix in matrices)


def _alike(matrices: Sequence[Matrix]) -> Sequence[Matrix]:
    """All sparse if they are, and otherwise all dense."""
    some_dense = any(isinstance(matrix, np.ndarray) for matrix in matrices)
    return [dense(matrix) for matrix in matrices] if some_dense else matrices


def _outer(first: Matrix, second: Matrix) -> Matrix:
    shape = (first.shape[0], first.shape[1] * second.shape[1])
    if _all_dense([first, second]):
        return (first[:, :, None] * second[:, None, :]).reshape(shape)
    from scipy.sparse import csr_array

    first, second = csr_array(first), csr_array(second)
    first_sizes, second_sizes = np.diff(first.indptr), np.diff(second.indptr)
    row_of_entry = np.repeat(np.arange(shape[0]), first_sizes)
    left = np.repeat(np.arange(first.nnz), second_sizes[row_of_entry])
    right = ranges(second.indptr[row_of_entry], second_sizes[row_of_entry])
    columns = first.indices[left] * second.shape[1] + second.indices[right]
    pointers = np.r_[0, np.cumsum(first_sizes * second_sizes)]
    return csr_array((first.data[left] * second.data[right], columns, pointers), shape=shape)
