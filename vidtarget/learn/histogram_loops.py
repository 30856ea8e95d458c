"""Compiled loops that compare every histogram of one set with every histogram of another.

The second set is cut into transposed tiles that fit the processor's cache. A row of the first
set then visits only its non-zero bins, four at a time, and each visit updates a whole tile's
totals in vector registers. A pair's terms are always added in the same order, so its value does
not depend on the other rows.
"""

import numpy as np
from numba import njit

TILE = 128
EMPTY = 1e9  # stands for 1 / 0; the product of four sums of two still fits float32


def tiles(rows: np.ndarray) -> np.ndarray:
    """Lay (rows, bins) out as (tiles, bins, TILE), with zeros after the last row."""
    laid = np.zeros((-(-len(rows) // TILE), rows.shape[1], TILE), np.float32)
    for tile, start in zip(laid, range(0, len(rows), TILE), strict=True):
        part = rows[start : start + TILE]
        tile[:, : len(part)] = part.T
    return laid


def reciprocals(rows: np.ndarray, scale: float, out: np.ndarray | None = None) -> np.ndarray:
    """`scale / rows`, with `EMPTY` for an empty bin."""
    floored = np.maximum(rows, np.float32(scale / EMPTY), out=out)
    return np.divide(np.float32(scale), floored, out=floored)


@njit(cache=True, nogil=True)
def _filled_bins(
    rows: np.ndarray, values: np.ndarray, fill: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's non-zero bins and their `values`, padded with `fill` to a multiple of four."""
    bins = np.zeros((len(rows), rows.shape[1] + 4), np.uint32)
    kept = np.full(bins.shape, fill, np.float32)
    counts = np.zeros(len(rows), np.int64)
    for row in range(len(rows)):
        count = 0
        for column in range(rows.shape[1]):
            bins[row, count], kept[row, count] = column, values[row, column]
            count += rows[row, column] > 0
        kept[row, count] = fill
        counts[row] = count
    return bins, kept, counts


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def harmonic_sums(rows: np.ndarray, inverse: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The sum over bins of 1 / (1/x + 1/y), from the reciprocals `inverse` and tiled `others`.

    Division is the slow instruction, so four fractions are put over one denominator.
    """
    bins, kept, counts = _filled_bins(rows, inverse, EMPTY)
    sums = np.empty((len(rows), len(others) * TILE), np.float32)
    total = np.empty(TILE, np.float32)
    for number in range(len(others)):
        tile = others[number]
        for row in range(len(rows)):
            total[:] = 0
            for at in range(0, counts[row], 4):
                i, j, k, m = bins[row, at], bins[row, at + 1], bins[row, at + 2], bins[row, at + 3]
                p, q, r, s = kept[row, at], kept[row, at + 1], kept[row, at + 2], kept[row, at + 3]
                for n in range(TILE):
                    a, b, c, d = p + tile[i, n], q + tile[j, n], r + tile[k, n], s + tile[m, n]
                    total[n] += ((a + b) * (c * d) + (c + d) * (a * b)) / ((a * b) * (c * d))
            for n in range(TILE):
                sums[row, number * TILE + n] = total[n]
    return sums


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})
def minimum_sums(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The sum over bins of min(x, y), for non-negative rows and tiled `others`."""
    bins, kept, counts = _filled_bins(rows, rows, 0.0)
    sums = np.zeros((len(rows), len(others) * TILE), np.float32)
    for number in range(len(others)):
        tile = others[number]
        for row in range(len(rows)):
            total = sums[row, number * TILE : (number + 1) * TILE]
            for at in range(counts[row]):
                column, value = bins[row, at], kept[row, at]
                for n in range(TILE):
                    total[n] += min(value, tile[column, n])
    return sums
