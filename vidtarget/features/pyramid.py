"""Spatial pyramids of histograms (Liu et al. 2007, section 2.1, after Lazebnik et al., CVPR 2006).

Level l cuts the image into 2^l by 2^l cells. With L the finest level, level 0 is weighted by 1 /
2^L and every other by 1 / 2^(L - l + 1), as in the paper's equation 2. The intersection kernel of
two such vectors is then the pyramid match kernel. Counts are divided by their total, so a row sums
to 1 and images of any size compare.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit


def columns(bins: Sequence[str], finest: int) -> list[str]:
    """Names such as `level2:row1:column4:hue:7`: coarse to fine, row by row, bin by bin."""
    return [
        f"level{level}:row{row + 1}:column{column + 1}:{name}"
        for level in range(finest + 1)
        for row, column in np.ndindex(2**level, 2**level)
        for name in bins
    ]


def of_grid(labels: np.ndarray, bins: int, finest: int) -> np.ndarray:
    """The pyramid of an evenly spaced grid of bin numbers: integer (rows, columns)."""
    return weigh(count(labels[:, :, None], bins, finest))


@njit(cache=True, nogil=True)
def count(labels: np.ndarray, bins: int, finest: int) -> np.ndarray:
    """Histograms of the finest cells: (rows, columns, channels) to (2^L, 2^L, channels x bins).

    A label belongs to the cell that holds its centre.
    """
    side = 2**finest
    height, width, channels = labels.shape
    # Unsigned positions spare the inner loop a test for negative ones.
    first_bin = np.empty(width * channels, np.uint32)
    for x, channel in np.ndindex(width, channels):
        column = (2 * x + 1) * side // (2 * width)
        first_bin[x * channels + channel] = (column * channels + channel) * bins
    counts = np.zeros((side, side * channels * bins), np.int32)
    for y in range(height):
        cells, line = counts[(2 * y + 1) * side // (2 * height)], labels[y].ravel()
        for i in range(len(line)):
            cells[first_bin[i] + np.uint32(line[i])] += 1
    return counts.reshape(side, side, channels * bins)


def weigh(counts: np.ndarray) -> np.ndarray:
    """All levels, weighted and in one vector, from the `counts` of the finest cells."""
    levels = []
    cells = counts / counts.sum()
    while (side := len(cells)) > 1:
        cells = cells / 2
        levels.append(cells)
        cells = cells.reshape(side // 2, 2, side // 2, 2, -1).sum(axis=(1, 3))
    return np.concatenate([level.ravel() for level in (cells, *reversed(levels))])
