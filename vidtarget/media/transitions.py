"""Find the transitions between shots in a run of thumbnails."""

from typing import NamedTuple

import numpy as np


class Transition(NamedTuple):
    """Indices of the first frame of the new shot and of the frames `first:stop` that mix both."""

    at: int
    first: int
    stop: int


def find(thumbnails: np.ndarray, times: np.ndarray) -> list[Transition]:
    steps = np.abs(np.diff(thumbnails.astype(np.int16), axis=0)).mean(axis=(2, 3)).sum(axis=1)
    return [
        Transition(i + 1, i + 1, i + 1)
        for i in np.flatnonzero(steps > 20).tolist()
        if steps[i] > 2.5 * np.median(steps[max(i - 4, 0) : i + 5])
    ]
