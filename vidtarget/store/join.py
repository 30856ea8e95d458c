"""Lining up the rows of several tables by their keys.

The result has the rows of the finest table. A coarser table's row is repeated over the shots or
keyframes below it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from vidtarget.errors import DataError, counted, some
from vidtarget.messages import log
from vidtarget.store.keys import LEVELS, Keys
from vidtarget.store.names import find_videos

How = Literal["strict", "inner"]
_SAME_TIME = 0.002
"""Seconds. Times that went through a CSV file are rounded."""


class Join(NamedTuple):
    keys: Keys
    rows: list[np.ndarray]
    """For each table, its row for each row of `keys`."""


def join(tables: Sequence[Keys], names: Sequence[object], how: How = "strict") -> Join:
    """Match rows. `strict` refuses rows that a table lacks, and `inner` leaves them out.

    Tables that cut a video differently are refused either way. `names` are for messages.
    """
    first = max(range(len(tables)), key=lambda at: LEVELS.index(tables[at].level))
    lead = tables[first]
    rows = [_rows(lead, keys, names[first], name) for keys, name in zip(tables, names, strict=True)]
    kept = np.flatnonzero(np.all([found >= 0 for found in rows], axis=0))
    if len(lead) and not len(kept):
        samples = "; ".join(
            f"{name} has {some(keys.videos.id, 2) or 'none'}"
            for keys, name in zip(tables, names, strict=True)
        )
        raise DataError(f"no video is in every table: {samples}. Give videos the same ids in all.")
    for keys, name, found in zip(tables, names, rows, strict=True):
        unused = np.bincount(found[kept], minlength=len(keys)) == 0
        if unused.any():
            _report(keys, name, unused, how)
    return Join(
        lead if len(kept) == len(lead) else lead.take(kept), [found[kept] for found in rows]
    )


def _report(keys: Keys, name: object, unused: np.ndarray, how: How) -> None:
    videos = keys.videos.id[np.unique(keys.video_of_row[unused])]
    rows = counted(int(unused.sum()), keys.level)
    within = "" if keys.level == "video" else f" of {counted(len(videos), 'video')}"
    fault = f"{name} has {rows}{within} that another table lacks ({some(videos)})"
    if how == "strict":
        raise DataError(f"{fault}. Use --join inner to keep just what all tables have.")
    log.warning(f"{fault}: left out")


def _rows(lead: Keys, other: Keys, lead_name: object, other_name: object) -> np.ndarray:
    """The row of `other` for each row of `lead`, which is at least as fine; -1 if it has none."""
    if lead is other:
        return np.arange(len(lead))
    found = find_videos(lead.videos, other.videos.id, other_name)
    videos = np.full(len(lead.videos), -1)
    videos[found[found >= 0]] = np.flatnonzero(found >= 0)
    if other.level == "video" or not len(other):
        return videos[lead.video_of_row]

    def check(matches: np.ndarray, ours: np.ndarray, theirs: np.ndarray, what: str) -> None:
        """One table may have only some of the other's rows, but both may not have rows apart."""
        spare = np.bincount(matches[matches >= 0], minlength=len(theirs)) == 0
        if clash := np.intersect1d(videos[ours[matches < 0]], theirs[spare]).tolist():
            raise DataError(
                f"{lead_name} and {other_name} have different {what} for "
                f"{some(other.videos.id[clash])}: they come from two segmentations. Make both "
                "from one keyframes file, or first run `vt pool --to video` on one of them."
            )

    shots = _shots(lead, other, videos)
    check(shots, lead.shots.video, other.shots.video, "shots")
    if other.level == "shot":
        return shots[lead.shot_of_row]
    keyframes = _keyframes(lead, other, shots)
    check(keyframes, lead.video_of_row, other.video_of_row, "keyframes")
    return keyframes


def _shots(lead: Keys, other: Keys, videos: np.ndarray) -> np.ndarray:
    """Shots match by name, and by start and end where both tables know them."""
    ours, theirs = lead.shots, other.shots
    homes = videos[ours.video]
    if np.array_equal(homes, theirs.video) and np.array_equal(ours.name, theirs.name):
        found = np.arange(len(ours))
    else:
        places = {
            key: at for at, key in enumerate(zip(theirs.video.tolist(), theirs.name, strict=True))
        }
        keys = zip(homes.tolist(), ours.name, strict=True)
        found = np.array([places.get(key, -1) for key in keys], np.int64)
    gap = np.fmax(np.abs(ours.start - theirs.start[found]), np.abs(ours.end - theirs.end[found]))
    return np.where(gap > _SAME_TIME, -1, found)


def _keyframes(lead: Keys, other: Keys, shots: np.ndarray) -> np.ndarray:
    """Keyframes match by shot and time."""
    ours, theirs = lead.keyframes, other.keyframes
    homes = shots[ours.shot]
    if np.array_equal(homes, theirs.shot) and not (abs(ours.time - theirs.time) > _SAME_TIME).any():
        return np.arange(len(ours))
    # Complex numbers sort by their real part first, so one search covers both shot and time.
    places = theirs.shot + 1j * theirs.time
    order = np.argsort(places)
    nearest = np.searchsorted(places[order], homes + 1j * (ours.time - _SAME_TIME))
    found = order[np.minimum(nearest, len(order) - 1)]
    same = (theirs.shot[found] == homes) & (abs(theirs.time[found] - ours.time) <= _SAME_TIME)
    return np.where(same, found, -1)
