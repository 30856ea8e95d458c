"""Clips: the runs of keyframes that embedding search scores as a whole.

A clip is a shot or a video, or a part of one that is long. So a moment in a film counts as much
as the same moment uploaded alone, and the work for one hit has a bound.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vidtarget.store.keys import Keys, Level, ranges

SECONDS = 30.0
KEYFRAMES = 32
SHARPNESS = 0.008
"""The temperature of the soft maximum over a clip's keyframes, in whitened cosine."""


@dataclass(frozen=True, eq=False)
class Clips:
    bounds: np.ndarray
    """Clip `i` has the rows from `bounds[i]` up to `bounds[i + 1]`."""
    weights: np.ndarray
    """Each row's share of its clip: the root of its screen time, scaled to sum to 1."""

    @classmethod
    def of(cls, keys: Keys, level: Level) -> Clips:
        units = keys.bounds(level)
        rows = np.diff(units)
        seconds = keys.videos.duration if level == "video" else keys.shots.end - keys.shots.start
        parts = np.fmin(rows, np.fmax(np.round(seconds / SECONDS), np.ceil(rows / KEYFRAMES)))
        parts = parts.astype(np.int64)
        bounds = units
        if parts.max() > 1:
            unit = np.repeat(np.arange(len(parts)), parts)
            part = ranges(np.zeros_like(parts), parts)
            bounds = np.r_[units[unit] + part * rows[unit] // parts[unit], units[-1]]
        roots = np.sqrt(keys.weights()) if level == "video" else np.ones(len(keys))
        totals = np.repeat(np.add.reduceat(roots, bounds[:-1]), np.diff(bounds))
        return cls(bounds, (roots / totals).astype(np.float32))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def take(self, clips: np.ndarray) -> tuple[np.ndarray, Clips]:
        """These clips' rows, and the same clips over just those rows."""
        sizes = self.bounds[clips + 1] - self.bounds[clips]
        rows = ranges(self.bounds[clips], sizes)
        return rows, Clips(np.r_[0, np.cumsum(sizes)], self.weights[rows])

    def highest(self, values: np.ndarray) -> np.ndarray:
        """The maximum in each clip of `values` (rows,)."""
        return np.maximum.reduceat(values, self.bounds[:-1])

    def best_rows(self, values: np.ndarray) -> np.ndarray:
        """The first row with the maximum in each clip."""
        at_top = np.flatnonzero(values == np.repeat(self.highest(values), np.diff(self.bounds)))
        return at_top[np.searchsorted(at_top, self.bounds[:-1])]

    def mean_lengths(self, embeddings: np.ndarray) -> np.ndarray:
        """The length of each clip's mean embedding, which is less the more its keyframes differ."""
        lengths = np.empty(len(self), np.float32)
        for clips, rows in self._by_size():
            means = self.weights[rows][:, None] @ embeddings[rows]
            lengths[clips] = np.linalg.norm(means[:, 0], axis=1)
        return np.maximum(lengths, 1e-6)

    def pool(self, cosines: np.ndarray, mean_lengths: np.ndarray) -> np.ndarray:
        """From keyframes' `cosines` (rows, queries) to clips' (clips, queries).

        Half is the cosine with the clip's mean embedding, which sees a query that is spread over
        several keyframes, and half a soft maximum, which sees one that a single keyframe shows.
        """
        pooled = np.empty((len(self), cosines.shape[1]), np.float32)
        for clips, rows in self._by_size():
            weights, cube = self.weights[rows][:, None], cosines[rows]
            mean = (weights @ cube)[:, 0] / mean_lengths[clips, None]
            peak = cube.max(axis=1)
            if rows.shape[1] > 1:
                near = np.exp((cube - peak[:, None]) / SHARPNESS)
                peak += SHARPNESS * np.log(weights @ near)[:, 0]
            pooled[clips] = (mean + peak) / 2
        return pooled

    def _by_size(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The clips of each size with their rows (clips, size), to be reduced as one array."""
        sizes = np.diff(self.bounds)
        for size in np.unique(sizes):
            clips = np.flatnonzero(sizes == size)
            yield clips, self.bounds[clips, None] + np.arange(size)
