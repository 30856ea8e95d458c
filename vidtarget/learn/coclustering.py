"""Information-theoretic co-clustering (Dhillon, Mallela and Modha, KDD 2003).

Rows and columns of a table of counts are clustered in turn, so that the table of clusters keeps
as much as it can of their mutual information. No step lowers it. The method stops in a local
optimum, and from a random start that is a poor one on sparse text. So we start from far-apart
seeds, as greedy k-means++ does, refill empty clusters, and keep the best of several starts.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

_ROUNDS = 50
_MOST_STARTS = 16
_WORK = 10**8  # counts times clusters: a table larger than this gets one start
_TRIALS = 5  # candidates for each seed
_LEAST_GAIN = 1e-3
_CELLS_AT_ONCE = 1 << 22
_TINY = 1e-30


@dataclass(frozen=True, eq=False)
class Coclusters:
    rows: np.ndarray
    """Each row's cluster, from 0."""
    columns: np.ndarray
    information: float
    """The mutual information of row and column clusters, in nats."""


def cocluster(counts: Any, row_clusters: int, column_clusters: int, *, seed: int = 0) -> Coclusters:
    """Cluster `counts`, dense or sparse (rows, columns), in which no row or column is all zero."""
    joint = csr_array(counts, dtype=np.float64)
    joint = joint / joint.sum()
    turned = joint.T.tocsr()
    random = np.random.default_rng(seed)
    starts = np.clip(_WORK // (joint.nnz * (row_clusters + column_clusters)), 1, _MOST_STARTS)
    fits = (_fit(joint, turned, row_clusters, column_clusters, random) for _ in range(starts))
    return max(fits, key=lambda fit: fit.information)


def mutual_information(joint: Any) -> float:
    """Of the rows and columns of a joint distribution, dense or sparse, in nats."""
    cells, rows, columns = csr_array(joint).data, joint.sum(axis=1), joint.sum(axis=0)
    return float(
        xlogy(cells, cells).sum() - xlogy(rows, rows).sum() - xlogy(columns, columns).sum()
    )


def membership(clusters: np.ndarray, count: int) -> Any:
    """The sparse matrix (items, count) that adds up the items of each cluster."""
    size = len(clusters)
    return csr_array((np.ones(size), clusters, np.arange(size + 1)), shape=(size, count))


def _fit(
    joint: Any, turned: Any, row_count: int, column_count: int, random: np.random.Generator
) -> Coclusters:
    rows = _seeded(joint, row_count, random)
    columns = _seeded(turned @ membership(rows, row_count), column_count, random)
    information = 0.0
    for _ in range(_ROUNDS):
        rows = _reassigned(joint @ membership(columns, column_count), rows, row_count)
        by_row_cluster = turned @ membership(rows, row_count)
        columns = _reassigned(by_row_cluster, columns, column_count)
        before = information
        information = mutual_information(membership(columns, column_count).T @ by_row_cluster)
        if information - before <= _LEAST_GAIN * information:
            break
    return Coclusters(rows, columns, information)


def _seeded(joint: Any, count: int, random: np.random.Generator) -> np.ndarray:
    """Put each row with the nearest of `count` seeds, by the Hellinger distance."""
    mass = joint.sum(axis=1)
    roots = csr_array(joint.multiply(1 / mass[:, None])).sqrt()
    by_column = roots.T.tocsr()
    clusters = random.integers(count, size=len(mass))
    nearness = np.zeros(len(mass))
    for cluster in range(count):
        chances = mass * np.maximum(1 - nearness, 1e-9) ** 2
        seeds = random.choice(len(mass), _TRIALS, p=chances / chances.sum())
        tried = (roots[seeds] @ by_column).toarray()
        near = tried[(np.maximum(tried, nearness) @ mass).argmax()]
        clusters[near > nearness] = cluster
        nearness = np.maximum(nearness, near)
    return clusters


def _reassigned(joint: Any, clusters: np.ndarray, count: int) -> np.ndarray:
    """Move each row to the cluster whose distribution is nearest its own, by KL divergence."""
    sums = (membership(clusters, count).T @ joint).toarray()
    logs = np.log(sums / np.maximum(sums.sum(axis=1, keepdims=True), _TINY) + _TINY)
    logs = np.ascontiguousarray(logs.T)
    moved, fit = np.empty_like(clusters), np.empty(len(clusters))
    step = max(1, _CELLS_AT_ONCE // count)
    for start in range(0, len(clusters), step):
        fits = joint[start : start + step] @ logs
        moved[start : start + step], fit[start : start + step] = fits.argmax(1), fits.max(1)
    if len(empty := np.setdiff1d(np.arange(count), moved)):
        own = csr_array((xlogy(joint.data, joint.data), joint.indices, joint.indptr), joint.shape)
        mass = joint.sum(axis=1)
        loss = own.sum(axis=1) - xlogy(mass, mass) - fit
        worst = np.argsort(-loss, kind="stable")[: len(empty)]
        moved[worst] = empty[: len(worst)]
    return moved
