"""The numbers behind the charts, and how numbers are written. The templates draw them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from vidtarget.audience import bands
from vidtarget.store.keys import Keys
from vidtarget.times import clock

UNKNOWN = "\N{EN DASH}"
_SLICES = 160
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)
_MOST_TICKS = 7
_MOST_LISTED = 200

View = dict[str, Any]
"""What a template shows."""


def percent(share: float | None, digits: int = 0) -> str:
    return f"{share:.{digits}%}" if share is not None and isfinite(share) else UNKNOWN


def number(value: Any, digits: int = 2) -> str:
    if value is None or not isfinite(value):
        return UNKNOWN
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.{digits}e}" if 0 < abs(value) < 1e-4 and digits > 2 else f"{value:,.{digits}f}"


def extent(share: float | None) -> str:
    """A CSS length for a share of the width, whatever the number."""
    return f"{min(max(share, 0), 1):.2%}" if share is not None and isfinite(share) else "0%"


class Bar(NamedTuple):
    name: str
    value: float


class Rung(NamedTuple):
    """One age band of a pyramid. Pairs are female, then male."""

    age: str
    shares: Sequence[float]
    base: Sequence[float] | None


@dataclass(frozen=True)
class Pyramid:
    rungs: list[Rung]
    """From the oldest."""
    widest: float
    """The share that fills one side."""
    female: float
    mean_age: float


def as_grid(profiles: np.ndarray, columns: Sequence[str]) -> np.ndarray:
    """(..., columns) to (..., genders, bands)."""
    listed = bands.bands_of(columns)
    return bands.reband(profiles, columns, listed).reshape(*profiles.shape[:-1], 2, len(listed))


def pyramid(profile: np.ndarray, columns: Sequence[str], base: np.ndarray | None = None) -> Pyramid:
    """A profile beside its base."""
    shares = as_grid(profile, columns).T.tolist()
    bases = [None] * len(shares) if base is None else as_grid(base, columns).T.tolist()
    rungs = list(map(Rung, map(str, bands.bands_of(columns)), shares, bases))
    widest = max(profile.max(), 0 if base is None else base.max())
    female, age = bands.by_gender(profile, columns)[0], bands.mean_age(profile, columns)
    return Pyramid(rungs[::-1], float(widest), float(female), float(age))


def spans(keys: Keys) -> np.ndarray | None:
    """When each row of one video starts, then when the last ends. None if that is unknown.

    A shot's keyframes share its time evenly.
    """
    if keys.level == "video":
        return None
    bounds, shot = keys.bounds("shot"), keys.shot_of_row
    along = (np.arange(len(keys)) - bounds[shot]) / np.diff(bounds)[shot]
    starts = keys.shots.start[shot] + along * (keys.shots.end - keys.shots.start)[shot]
    edges = np.maximum.accumulate(np.append(starts, keys.shots.end[-1]))
    return edges if np.isfinite(edges).all() and edges[-1] > 0 else None


def sliced(edges: np.ndarray, values: np.ndarray, reduce: Any) -> tuple[np.ndarray, np.ndarray]:
    """Merge rows that are too brief to draw, with a ufunc. Edges come back as shares of 1."""
    firsts = np.arange(len(values))
    if len(values) > _SLICES:
        firsts = np.unique((edges[:-1] / edges[-1] * _SLICES).astype(int), return_index=True)[1]
    return np.append(edges[firsts], edges[-1]) / edges[-1], reduce.reduceat(values, firsts)


def track(edges: np.ndarray, scores: np.ndarray, least: float) -> list[tuple[float, float, float]]:
    """The start, length and score of each stretch in which a concept reaches `least`."""
    cuts, highest = sliced(edges, scores, np.maximum)
    stretches = np.column_stack([cuts[:-1], np.diff(cuts), highest])[highest >= least]
    return [(start, length, score) for start, length, score in stretches.round(4).tolist()]


def over_time(edges: np.ndarray, profiles: np.ndarray, columns: Sequence[str]) -> View:
    """The audience of each stretch of a video, as a chart and as rows of a table."""
    female, ages = bands.by_gender(profiles, columns)[:, 0], bands.mean_age(profiles, columns)
    largest = [columns[at].replace(":", " ") for at in profiles.argmax(axis=1)]
    stretches = list(zip(edges[:-1], edges[1:], female, ages, largest, strict=True))
    return {
        "paths": _flow(edges, as_grid(profiles, columns)),
        "ages": list(map(str, bands.bands_of(columns))),
        "ticks": ticks(edges[-1]),
        "stretches": stretches[:_MOST_LISTED],
        "of": len(stretches),
    }


def _flow(edges: np.ndarray, grids: np.ndarray) -> list[list[str]]:
    """SVG paths in a unit square, one for each gender and band of (rows, genders, bands).

    They are stacked with the youngest of both genders in the middle, and women on top.
    """
    seconds = np.diff(edges)[:, None] + 1e-9
    stacked = np.hstack([grids[:, 0, ::-1], grids[:, 1]])
    cuts, sums = sliced(edges, stacked * seconds, np.add)
    levels = np.cumsum(np.insert(sums / sums.sum(axis=1, keepdims=True), 0, 0, axis=1), axis=1).T
    paths = [
        f"M{cuts[0]:.4f} 0"
        + "".join(f"V{y:.3f}H{x:.4f}" for y, x in zip(top, cuts[1:], strict=True))
        + "".join(f"V{y:.3f}H{x:.4f}" for y, x in zip(bottom[::-1], cuts[-2::-1], strict=True))
        + "Z"
        for top, bottom in pairwise(levels)
    ]
    return [paths[: grids.shape[2]][::-1], paths[grids.shape[2] :]]


def ticks(duration: float) -> list[Bar]:
    """Round times along an axis, each with its share of the duration."""
    steps = (*_TICK_SECONDS, 3600 * (1 + int(duration / 3600 / _MOST_TICKS)))
    step = next(step for step in steps if duration / step < _MOST_TICKS)
    times = range(0, int(duration * 0.96) + 1, step)
    return [Bar(clock(time, tenths=False), time / duration) for time in times]


def spread(total: int, most: int) -> np.ndarray:
    """At most `most` positions, evenly over `total`."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(np.int64)
