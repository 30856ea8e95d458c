"""Reference shot boundaries: `video,shot` with `start,end` or `first_frame,last_frame`."""

from __future__ import annotations

import re
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from vidtarget.errors import DataError
from vidtarget.readers.sheet import Row, Sheet
from vidtarget.times import parse_clock

_ALIASES = {
    "start_time": "start",
    "shot_start": "start",
    "end_time": "end",
    "shot_end": "end",
    "start_frame": "first_frame",
    "end_frame": "last_frame",
}
_CLOCK = re.compile(r"(\d{1,4}:){1,2}\d\d?([.,]\d+)?")


class Boundary(NamedTuple):
    name: str
    start: float
    end: float
    unit: Literal["seconds", "frames"]


def read_shots(path: Path) -> dict[str, list[Boundary]]:
    """The shots of each video that the file names, in order. Frames count from 0."""
    sheet = Sheet(
        path,
        lambda keys: "video" in keys and bool(_span_columns(keys)),
        aliases=_ALIASES,
        expected="the columns video, shot and either start, end or first_frame, last_frame",
    )
    columns = _span_columns(sheet.keys)
    unit: Literal["seconds", "frames"] = "seconds" if "start" in columns else "frames"
    videos: dict[str, dict[str, Boundary]] = {}
    for row in sheet:
        shots = videos.setdefault(row["video"], {})
        name = row.shot or str(len(shots))
        start, end = (_position(row, column, unit) for column in columns)
        if end < start:
            raise row.error(f"shot {name} ends before it starts. Correct it.")
        if shots.setdefault(name, shot := Boundary(name, start, end, unit)) != shot:
            raise row.error(f"{row['video']} has two shots called {name}. Rename one.")
    return {video: _in_order(list(shots.values()), video, path) for video, shots in videos.items()}


def _span_columns(keys: list[str]) -> tuple[str, ...]:
    pairs = (("first_frame", "last_frame"), ("start", "end"))
    return next((pair for pair in pairs if set(pair) <= set(keys)), ())


def _position(row: Row, column: str, unit: str) -> float:
    if unit == "seconds" and _CLOCK.fullmatch(row[column]):
        return parse_clock(row[column])
    value = row.number(column, whole=unit == "frames")
    if value is None or value < 0:
        raise row.error(f"`{column}` is empty or negative. Give it in {unit}, counted from 0.")
    return value


def _in_order(shots: list[Boundary], video: str, path: Path) -> list[Boundary]:
    shots.sort(key=lambda shot: shot.start)
    for first, second in pairwise(shots):
        if second.start < first.end - 0.05:
            raise DataError(
                f"{path}: shots {first.name} and {second.name} of {video} overlap. "
                "Keep one level of shots."
            )
    return shots
