"""How loud a video is over time."""

import numpy as np

from vidtarget.media.audio import chunks
from vidtarget.media.source import FilePath
from vidtarget.media.video import Tick, no_tick

_RATE = 8_000


def powers(path: FilePath, *, step: float, tick: Tick = no_tick) -> np.ndarray:
    """The mean square of the sound in each `step` seconds from the start; empty if it has none."""
    size = round(step * _RATE)
    found = [np.zeros(0, np.float32)]
    for chunk in chunks(path, rate=_RATE, seconds=1000 * size / _RATE, tick=tick):
        samples = np.pad(np.nan_to_num(chunk).clip(-1, 1), (0, -len(chunk) % size))
        found.append(np.square(samples).reshape(-1, size).mean(axis=1))
    return np.concatenate(found)
