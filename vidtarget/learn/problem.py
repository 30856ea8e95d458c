"""What every classifier is given: rows, their targets, and folds that keep groups whole."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Runs independent jobs and yields their results in order, like the built-in `map`."""

Task = Literal["concepts", "classes", "numbers"]

FOLDS = 5
NEGATIVES_PER_POSITIVE = 5
MOST_POSITIVES = 5000


@dataclass(frozen=True)
class Problem:
    """A training set.

    Attributes:
        features: (rows, dimensions) float32, a NumPy array or a SciPy CSR array.
        targets: (rows, outputs) float32. 1 or 0 for `concepts` (each present or not on its own)
            and `classes` (exactly one a row), any value for `numbers`. NaN is "not judged".
        folds: (rows,) the fold in which each row is held out, from `assign_folds`.
        weights: (rows,) how much each row counts in ridge regression and calibration.
        bounds: (units + 1,) where each unit starts. A unit is what was labelled, a video or a
            shot, and its rows share their targets. By default each row is a unit.
        hints: (dimensions, outputs) a direction that is expected to point towards each output,
            such as the text embedding of its name.
        negatives: how many negative rows to sample for each positive one; 0 keeps them all.
    """

    features: Any
    targets: np.ndarray
    folds: np.ndarray
    task: Task = "concepts"
    weights: np.ndarray | None = None
    bounds: np.ndarray | None = None
    hints: np.ndarray | None = None
    negatives: int = NEGATIVES_PER_POSITIVE
    seed: int = 0
    map: Map = field(default=map, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        """A job sent to another machine takes the data along, but not the executor."""
        return self.__dict__ | {"map": map}

    @property
    def outputs(self) -> range:
        return range(self.targets.shape[1])

    @property
    def row_weights(self) -> np.ndarray:
        return np.ones(len(self.targets)) if self.weights is None else self.weights

    @property
    def unit_bounds(self) -> np.ndarray:
        return np.arange(len(self.targets) + 1) if self.bounds is None else self.bounds

    @property
    def unit_starts(self) -> np.ndarray:
        return self.unit_bounds[:-1]

    @property
    def unit_weights(self) -> np.ndarray:
        return np.add.reduceat(self.row_weights, self.unit_starts)

    def unit_means(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean of each unit's rows: (rows, columns) to (units, columns)."""
        return weighted_means(values, self.unit_bounds, self.row_weights)

    def sample(self, output: int, most: int | None = None) -> np.ndarray:
        """The sorted rows on which one output is trained, thinned evenly to at most `most`.

        As in Koch (2011, section 6.1): up to 5,000 positive rows, and five times as many negative
        ones. Exclusive classes follow Kofler et al. (2015), where every other row is a negative,
        up to the same total.
        """
        random = np.random.default_rng([self.seed, output])
        targets = self.targets[:, output]
        if self.task == "numbers":
            return np.sort(random.permutation(np.flatnonzero(~np.isnan(targets)))[:most])
        positive = random.permutation(np.flatnonzero(targets == 1))[:MOST_POSITIVES]
        negative = random.permutation(np.flatnonzero(targets == 0))
        if self.negatives:
            share = MOST_POSITIVES if self.task == "classes" else len(positive)
            negative = negative[: self.negatives * share]
        if most is not None and len(positive) + len(negative) > most:
            fair = most * len(positive) // (len(positive) + len(negative))
            positive = positive[: max(fair, most // (1 + NEGATIVES_PER_POSITIVE))]
            negative = negative[: most - len(positive)]
        return np.sort(np.concatenate([positive, negative]))


def assign_folds(
    groups: np.ndarray, targets: np.ndarray | None = None, *, count: int = FOLDS, seed: int = 0
) -> np.ndarray:
    """Give each row a fold, so that no group is split and every concept is spread evenly.

    Groups are shuffled, ordered by the rarest concept that they hold, and dealt out in turn.

    Args:
        groups: (rows,) equal values for rows that belong together, such as one video's keyframes.
        targets: (rows, concepts) with 1 where a concept is present; None for regression.
    """
    names, member = np.unique(groups, return_inverse=True)
    rarest = np.zeros(len(names), int)
    if targets is not None:
        holders = [np.unique(member[column == 1]) for column in targets.T]
        for rank, holder in enumerate(sorted(holders, key=len, reverse=True), 1):
            rarest[holder] = rank
    shuffled = np.random.default_rng(seed).permutation(len(names))
    folds = np.empty(len(names), int)
    folds[np.lexsort((shuffled, rarest))] = np.arange(len(names)) % count
    return folds[member]


def weighted_means(values: np.ndarray, bounds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of each run of rows from `bounds[i]` up to `bounds[i + 1]`."""
    if len(bounds) - 1 == len(values):
        return values
    sums = np.add.reduceat(values * weights[:, None], bounds[:-1])
    return sums / np.add.reduceat(weights, bounds[:-1])[:, None]
