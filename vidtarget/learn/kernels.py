"""The chi-square, RBF and intersection kernels.

A kernel is computed in two stages. `compare` does the costly part, which depends on the rows
alone; `kernel_values` turns that into the kernel for one gamma. So one comparison serves every
concept and every point of a parameter grid.

- chi2: exp(-gamma * sum((x - y)^2 / (x + y))). Koch (2011, section 3.3.1) divides by gamma.
- rbf: exp(-gamma * sum((x - y)^2)).
- intersection: sum(min(x, y)), with no gamma. On histograms that carry their pyramid levels'
  weights, this is the pyramid match kernel (Liu et al. 2007, equation 2).
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from vidtarget.learn.problem import Map

HISTOGRAM_KERNELS = ("chi2", "intersection")
BLOCK = 256


def comparer(kernel: str, basis: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Prepare `basis` once, and return a function from rows to (rows, basis) float32 values."""
    if kernel == "rbf":
        centre = basis.mean(axis=0, dtype=np.float64)
        centred = basis - centre
        return partial(_squared_distances, centre, centred, np.einsum("ij,ij->i", centred, centred))
    from vidtarget.learn import histogram_loops as loops

    tiles = loops.tiles(basis)
    if kernel == "intersection":
        return partial(_intersections, tiles, len(basis))
    scale = float(basis.max()) or 1.0
    loops.reciprocals(tiles, scale, out=tiles)
    return partial(_chi2_distances, tiles, basis.sum(axis=1, dtype=np.float64), scale)


def compare(kernel: str, rows: np.ndarray, basis: np.ndarray, *, map: Map = map) -> np.ndarray:
    """Distances (chi2, rbf) or overlaps (intersection) of rows and basis: (rows, basis)."""
    return by_blocks(comparer(kernel, basis), rows, len(basis), map=map)


def kernel_values(kernel: str, compared: np.ndarray, gamma: float) -> np.ndarray:
    """The kernel for one gamma. For the intersection kernel gamma is only a scale."""
    values = compared * np.float32(gamma if kernel == "intersection" else -gamma)
    if kernel == "intersection":
        return values
    # Values below the floor would be denormal numbers, on which arithmetic is very slow.
    return np.exp(np.maximum(values, -40, out=values), out=values)


def usual_gamma(kernel: str, compared: np.ndarray) -> float:
    """The gamma at which a grid is centred, from a set of rows compared with itself.

    It is one over the mean distance, in the kernel's own space for the intersection kernel.
    """
    mean = float(compared.mean(dtype=np.float64))
    if kernel == "intersection":
        mean = 2 * (float(compared.diagonal().mean()) - mean)
    return 1 / mean if mean > 1e-12 else 1.0


def by_blocks(
    function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, width: int, *, map: Map = map
) -> np.ndarray:
    """Apply `function` to blocks of rows as independent jobs, and gather (rows, width)."""
    gathered = np.empty((len(rows), width), np.float32)
    starts = range(0, len(rows), BLOCK)
    results = map(function, [rows[start : start + BLOCK] for start in starts])
    for start, result in zip(starts, results, strict=True):
        gathered[start : start + BLOCK] = result
    return gathered


def _squared_distances(
    centre: np.ndarray, basis: np.ndarray, norms: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    centred = rows - centre
    distances = np.square(centred).sum(axis=1)[:, None] + norms - 2 * centred @ basis.T
    return np.maximum(distances, 0).astype(np.float32)


def _chi2_distances(
    tiles: np.ndarray, totals: np.ndarray, scale: float, rows: np.ndarray
) -> np.ndarray:
    """Uses (x - y)^2 / (x + y) = x + y - 4 / (1/x + 1/y), whose last term is 0 where x is."""
    from vidtarget.learn import histogram_loops as loops

    rows = np.ascontiguousarray(rows, np.float32)
    shared = loops.harmonic_sums(rows, loops.reciprocals(rows, scale), tiles)[:, : len(totals)]
    distances = rows.sum(axis=1, dtype=np.float64)[:, None] + totals - 4 * scale * shared
    return np.maximum(distances, 0).astype(np.float32)


def _intersections(tiles: np.ndarray, count: int, rows: np.ndarray) -> np.ndarray:
    from vidtarget.learn import histogram_loops as loops

    return loops.minimum_sums(np.ascontiguousarray(rows, np.float32), tiles)[:, :count]
