"""The earth mover's distance from a few words to many histograms over concepts, exactly.

It is the method of successive shortest paths, shaped for a problem with one small side. Each
concept starts with its nearest word. Mass then moves from words that hold too much to words that
hold too little, along shortest paths in a graph of the words alone. Every step raises a lower
bound on the distance, so a histogram is given up as soon as it cannot come under a ceiling.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit

from vidtarget import cores

_ROWS_A_THREAD = 200
_NO_MASS = 1e-13
_ROUNDING = 1e-9


class Transport:
    """Distances from one histogram of `weights` (words,), given `costs` (words, concepts)."""

    def __init__(self, weights: np.ndarray, costs: np.ndarray) -> None:
        self._weights = np.asarray(weights, np.float64) / np.sum(weights, dtype=np.float64)
        self._costs = np.ascontiguousarray(costs, np.float64)
        # For each pair of words: the concepts by the cost of passing from the first to the second.
        extra = self._costs[None] - self._costs[:, None]
        self._order = np.argsort(extra, axis=2, kind="stable").astype(np.int32)
        self._place = np.argsort(self._order, axis=2).astype(np.int32)

    def distances(self, histograms: np.ndarray, ceiling: float = np.inf) -> np.ndarray:
        """The distance to each row of `histograms` (n, concepts), scaled to sum to 1.

        Rows are not negative, and an empty one counts as flat. A distance that is surely above
        `ceiling` comes back as infinity.
        """
        rows = np.ascontiguousarray(histograms, np.float32)

        def solve(part: np.ndarray) -> np.ndarray:
            return _distances(part, self._weights, self._costs, self._order, self._place, ceiling)

        threads = min(cores.available(), len(rows) // _ROWS_A_THREAD)
        if threads < 2:
            return solve(rows)
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(solve, np.array_split(rows, threads))))


@njit(cache=True, nogil=True)
def _distances(
    histograms: np.ndarray,
    weights: np.ndarray,
    costs: np.ndarray,
    order: np.ndarray,
    place: np.ndarray,
    ceiling: float,
) -> np.ndarray:
    words, concepts = costs.shape
    nearest = np.empty(concepts, np.int64)
    first_held = np.full((words, words), concepts, np.int32)
    for concept in range(concepts):
        word = nearest[concept] = int(costs[:, concept].argmin())
        for other in range(words):
            first_held[word, other] = min(first_held[word, other], place[word, other, concept])
    held, surplus, cheapest = np.empty_like(costs), np.empty(words), first_held.copy()
    found = np.empty(len(histograms))
    for row, histogram in enumerate(histograms):
        total = 0.0
        for value in histogram:
            total += value
        scale, flat = (1 / total, 0.0) if total > 0 else (0.0, 1 / concepts)
        held.fill(0.0)
        for word in range(words):
            surplus[word] = -weights[word]
            for other in range(words):
                cheapest[word, other] = first_held[word, other]
        cost = 0.0
        for concept in range(concepts):
            word, mass = nearest[concept], histogram[concept] * scale + flat
            held[word, concept] = mass
            surplus[word] += mass
            cost += mass * costs[word, concept]
        found[row] = _balance(held, surplus, cheapest, costs, order, place, cost, ceiling)
    return found


@njit(cache=True, nogil=True)
def _balance(
    held: np.ndarray,
    surplus: np.ndarray,
    cheapest: np.ndarray,
    costs: np.ndarray,
    order: np.ndarray,
    place: np.ndarray,
    cost: float,
    ceiling: float,
) -> float:
    """Move the mass that each word holds of each concept until no word has a surplus.

    `cheapest[a, b]` is a place in `order[a, b]` before which word `a` holds no concept.
    """
    words = len(surplus)
    price, distance = np.zeros(words), np.empty(words)
    giver, settled = np.empty(words, np.int64), np.empty(words, np.bool_)
    carried = np.empty(words, np.int64)
    bound = cost
    while bound <= ceiling + _ROUNDING:
        needy = _shortest_path(
            held, surplus, cheapest, costs, order, price, distance, settled, giver, carried
        )
        if needy < 0:
            return cost
        mass, word = -surplus[needy], needy
        while giver[word] >= 0:
            mass, word = min(mass, held[giver[word], carried[word]]), giver[word]
        mass = min(mass, surplus[word])
        surplus[word] -= mass
        surplus[needy] += mass
        word = needy
        while giver[word] >= 0:
            source, concept = giver[word], carried[word]
            held[source, concept] -= mass
            held[word, concept] += mass
            cost += mass * (costs[word, concept] - costs[source, concept])
            for other in range(words):
                cheapest[word, other] = min(cheapest[word, other], place[word, other, concept])
            word = source
        bound = cost  # The prices are a feasible dual solution, and this becomes its value.
        for word in range(words):
            price[word] += min(distance[word], distance[needy])
            bound -= price[word] * surplus[word]
    return np.inf


@njit(cache=True, nogil=True, inline="always")
def _shortest_path(
    held: np.ndarray,
    surplus: np.ndarray,
    cheapest: np.ndarray,
    costs: np.ndarray,
    order: np.ndarray,
    price: np.ndarray,
    distance: np.ndarray,
    settled: np.ndarray,
    giver: np.ndarray,
    carried: np.ndarray,
) -> int:
    """Dijkstra's search from the words with a surplus to the nearest that lacks mass, or -1.

    It fills in each word's `distance`, the `giver` before it and the concept `carried` to it.
    """
    words, concepts = costs.shape
    for word in range(words):
        distance[word] = 0.0 if surplus[word] > _NO_MASS else np.inf
        settled[word], giver[word] = False, -1
    while True:
        word, least = -1, np.inf
        for other in range(words):
            if not settled[other] and distance[other] < least:
                word, least = other, distance[other]
        if word < 0 or surplus[word] < -_NO_MASS:
            return word
        settled[word] = True
        for other in range(words):
            if settled[other] or distance[other] <= least:
                continue
            at = cheapest[word, other]
            while at < concepts and held[word, order[word, other, at]] <= 0:
                at += 1
            cheapest[word, other] = at
            if at < concepts:
                concept = order[word, other, at]
                step = costs[other, concept] - price[other] - costs[word, concept] + price[word]
                if least + step < distance[other]:
                    distance[other] = least + max(step, 0.0)
                    giver[other], carried[other] = word, concept
