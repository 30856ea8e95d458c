"""The spatial pyramid edge histogram of Liu et al. 2007, section 2.1.

Every pixel's gradient falls in one of 8 directions and 8 magnitudes, counted in the 21 cells of
three levels: 1,344 values. The paper does not give the magnitudes' bounds. Ours double from half a
grey level a pixel, since weak gradients far outnumber strong ones.
"""

from typing import Any

import numpy as np
from numba import njit

from vidtarget.features import frames, pyramid
from vidtarget.features.gradients import DIRECTIONS, gradient, grey
from vidtarget.store.step import Step
from vidtarget.store.table import Keyframes, Table

FINEST = 2
BOUNDS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
"""Where each magnitude bin after the first begins, in grey levels a pixel."""
MAGNITUDES = len(BOUNDS) + 1

_BINS = [f"direction{d + 1}:magnitude{m + 1}" for d, m in np.ndindex(DIRECTIONS, MAGNITUDES)]
COLUMNS = pyramid.columns(_BINS, FINEST)


def settings(kind: str) -> dict[str, Any]:
    return {"finest": FINEST, "bounds": list(BOUNDS)}


def extract(block: Keyframes, step: Step) -> Table:
    return frames.table(block, step, COLUMNS, map(edge_pyramid, frames.images(block)))


def edge_pyramid(image: np.ndarray) -> np.ndarray:
    """The 1,344 values of an RGB uint8 image. The first direction is centred on rightwards."""
    return pyramid.of_grid(_label(*gradient(grey(image))), len(_BINS), FINEST)


@njit(cache=True, nogil=True)
def _label(magnitude: np.ndarray, angle: np.ndarray) -> np.ndarray:
    height, width = magnitude.shape
    labels = np.empty((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            direction = np.int32(
                angle[y, x] * np.float32(DIRECTIONS / (2 * np.pi)) + np.float32(0.5)
            )
            label = (direction % DIRECTIONS) * MAGNITUDES
            for bound in BOUNDS:
                label += magnitude[y, x] >= bound
            labels[y, x] = label
    return labels
