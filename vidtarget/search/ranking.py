"""A query's result: the best shots or videos, each named by one row of the table searched."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from vidtarget.store.keys import Keys, Level


@dataclass(frozen=True, eq=False)
class Ranking:
    """Best first. Equal scores keep the table's order."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    """For each hit, the row of its best keyframe."""
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.rows)


def shot_bounds(keys: Keys) -> np.ndarray:
    """Where each shot's rows start, then where the last ends. A pooled video is one shot."""
    return keys.bounds("video" if keys.level == "video" else "shot")


def middle_rows(keys: Keys) -> np.ndarray:
    """The row of each shot's middle keyframe."""
    bounds = shot_bounds(keys)
    return (bounds[:-1] + bounds[1:] - 1) // 2


def shot_of_row(keys: Keys) -> np.ndarray:
    return unit_of_row(keys, "video" if keys.level == "video" else "shot")


def unit_of_row(keys: Keys, level: Level) -> np.ndarray:
    return keys.video_of_row if level == "video" else keys.shot_of_row


def rank(rows: np.ndarray, scores: np.ndarray, keys: Keys, level: Level, top: int) -> Ranking:
    """The `top` shots or videos, each by the best of its scored `rows`."""
    order = np.lexsort((rows, -scores))
    _, firsts = np.unique(unit_of_row(keys, level)[rows[order]], return_index=True)
    chosen = order[np.sort(firsts)[:top]]
    return Ranking(rows[chosen], scores[chosen])
