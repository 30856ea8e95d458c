"""A table of numbers: `video`, optionally `shot` and `time`, then a column per feature or score."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from vidtarget.errors import DataError
from vidtarget.readers.sheet import Row, Sheet

_KEYS = ("video", "shot", "time", "shot_start", "shot_end")
_LARGEST = float(np.finfo(np.float32).max)


class RowKey(NamedTuple):
    video: str
    shot: str
    time: float
    start: float
    end: float
    line: int


class MatrixSheet:
    """Yields each row's key and its float32 numbers."""

    def __init__(self, path: Path) -> None:
        self._sheet = sheet = Sheet(
            path, lambda keys: "video" in keys and len(keys) > 1, expected="video and other columns"
        )
        self.level: Literal["video", "shot", "keyframe"] = (
            "keyframe" if "time" in sheet else "shot" if "shot" in sheet else "video"
        )
        taken = {sheet.positions[key] for key in _KEYS if key in sheet}
        self._positions = [at for at, name in enumerate(sheet.names) if name and at not in taken]
        self.columns = [sheet.names[at] for at in self._positions]
        if not self.columns:
            raise DataError(f"{path} has no column of numbers after its keys. Add one.")
        for name, count in Counter(self.columns).most_common(1):
            if count > 1:
                raise DataError(f"{path} has {count} columns called {name!r}. Rename them.")

    def __iter__(self) -> Iterator[tuple[RowKey, np.ndarray]]:
        for row in self._sheet:
            yield self._key(row), self._numbers(row)

    def _key(self, row: Row) -> RowKey:
        for key in _KEYS[:3]:
            if key in self._sheet:
                row.required(key)
        time, start, end = (row.number(key) for key in _KEYS[2:])
        start, end = (math.nan if value is None else value for value in (start, end))
        video = sys.intern(row["video"])
        return RowKey(video, row.shot or "0", time or 0.0, start, end, row.line)

    def _numbers(self, row: Row) -> np.ndarray:
        if self._sheet.decimal != ",":
            with suppress(ValueError):
                numbers = np.array([row.cells[at] for at in self._positions], np.float64)
                if np.abs(numbers).max() <= _LARGEST:
                    return numbers.astype(np.float32)
        return np.array([self._number(row, at) for at in self._positions], np.float32)

    def _number(self, row: Row, position: int) -> float:
        value = row.number(position)
        if value is None or abs(value) > _LARGEST:
            fault = "empty" if value is None else "too large"
            name = self._sheet.names[position]
            raise row.error(f"`{name}` is {fault}. Give it a number, or remove the row.")
        return value
