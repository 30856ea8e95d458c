"""What every audience file is read into: amounts by video, gender and age, and no names."""

from __future__ import annotations

from array import array
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vidtarget.readers.audience_terms import Ages


@dataclass(eq=False)
class Tally:
    """The entries of one file, held as packed columns: 15 bytes an entry."""

    path: Path
    unit: str
    """`users`: an entry a vote. `counts`: people or views. `shares`: only ratios mean anything.
    `daily shares`: shares of each day. `daily views`: the weights of those days."""
    reported: set[Ages] = field(default_factory=set)
    """Bands that the source reports on, so that one without an entry is empty and not unknown."""
    groups: dict[tuple[str, str], int] = field(default_factory=dict)
    """Numbers each video and day. The video is empty in a file without ids, and so is the day
    unless the unit is daily."""
    dropped: Counter[str] = field(default_factory=Counter)
    """Rows that could not be used, by cause."""
    _groups: array[int] = field(default_factory=lambda: array("i"))
    _cells: array[int] = field(default_factory=lambda: array("B"))
    _amounts: array[float] = field(default_factory=lambda: array("d"))

    def group(self, video: str, day: str = "") -> int:
        """Note that the file names a video, even if none of its rows can be used."""
        return self.groups.setdefault((video, day), len(self.groups))

    def add(self, group: int, gender: int, ages: Ages, amount: float) -> None:
        """Add an entry. For `users`, the amount is a hash that tells the users apart."""
        self._groups.append(group)
        self._cells.extend((gender, *ages))
        self._amounts.append(amount)

    def extend(self, groups: np.ndarray, cells: np.ndarray, amounts: np.ndarray) -> None:
        """Add many entries. `cells` is (entries, 3): the gender, the first age and the last."""
        self._groups.frombytes(groups.astype(np.int32).tobytes())
        self._cells.frombytes(cells.astype(np.uint8).tobytes())
        self._amounts.frombytes(amounts.astype(np.float64).tobytes())

    def __len__(self) -> int:
        return len(self._groups)

    @property
    def group_of_entry(self) -> np.ndarray:
        return np.frombuffer(self._groups, np.int32)

    @property
    def genders(self) -> np.ndarray:
        return np.frombuffer(self._cells, np.uint8)[::3]

    @property
    def ages(self) -> np.ndarray:
        """Shape (entries, 2): the first and the last age."""
        return np.frombuffer(self._cells, np.uint8).reshape(-1, 3)[:, 1:]

    @property
    def amounts(self) -> np.ndarray:
        return np.frombuffer(self._amounts)

    def totals(self) -> np.ndarray:
        """The sum of each group's amounts."""
        return np.bincount(self.group_of_entry, self.amounts, len(self.groups))
