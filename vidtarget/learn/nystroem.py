"""An explicit feature map for any kernel (Williams and Seeger 2001).

A row is described by its kernel values against a set of landmark rows, whitened so that dot
products of mapped rows approximate the kernel. With every row as a landmark the map is exact.
Memory is rows x landmarks, and a model holds the landmarks instead of its support vectors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from vidtarget.learn import kernels
from vidtarget.learn.problem import Map, Problem
from vidtarget.learn.scorer import Scorer

MOST_LANDMARKS = 3000
MOST_VALUES = 250_000_000  # in the mapped training set: 1 GB
NOISE = 1e-4  # smaller eigenvalues, relative to the mean, would only amplify float32 rounding


@dataclass(frozen=True)
class FeatureMap:
    kernel: str
    gamma: float
    landmarks: np.ndarray
    whitening: np.ndarray

    @classmethod
    def of(cls, kernel: str, gamma: float, landmarks: np.ndarray, compared: np.ndarray) -> Self:
        """Build the map from the landmarks and their comparison with themselves."""
        matrix = kernels.kernel_values(kernel, compared, gamma)
        values, vectors = np.linalg.eigh(matrix.astype(np.float64))
        kept = values > NOISE * values.mean()
        whitening = vectors[:, kept] / np.sqrt(values[kept])
        return cls(kernel, gamma, landmarks, whitening.astype(np.float32))

    def __call__(self, rows: np.ndarray, *, map: Map = map) -> np.ndarray:
        compare = kernels.comparer(self.kernel, self.landmarks)
        job = partial(self._map_block, compare)
        return kernels.by_blocks(job, rows, self.whitening.shape[1], map=map)

    def unmapped(self, scorer: Scorer) -> Scorer:
        """Turn a linear scorer of mapped rows into a kernel scorer of the original ones."""
        assert scorer.linear is not None
        dual = self.whitening.astype(np.float64) @ scorer.linear
        return Scorer(scorer.bias, None, self.landmarks, dual, self.kernel, self.gamma)

    def _map_block(self, compare: Callable[..., np.ndarray], rows: np.ndarray) -> np.ndarray:
        return kernels.kernel_values(self.kernel, compare(rows), self.gamma) @ self.whitening


def choose_landmarks(problem: Problem, most: int = MOST_LANDMARKS) -> np.ndarray:
    """Sorted row numbers: up to half shared equally among the concepts, and the rest at random."""
    rows, outputs = problem.targets.shape
    count = min(rows, most, MOST_VALUES // rows)
    order = np.random.default_rng(problem.seed).permutation(rows)
    first = np.zeros(rows, bool)
    if problem.task != "numbers":
        for column in problem.targets.T:
            first[order[column[order] == 1][: count // (2 * outputs)]] = True
    return np.sort(order[np.argsort(~first[order], kind="stable")][:count])
