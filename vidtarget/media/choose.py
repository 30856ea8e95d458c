"""Choose a shot's keyframes from its candidate frames, in memory that does not grow with it."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from vidtarget.media import jpeg, thumbnail

Method = Literal["adaptive", "uniform", "iframes"]
METHODS: tuple[str, ...] = get_args(Method)

POOL = 128
SPREAD = 24.0  # How far, in levels, a shot's frames may on average look from their keyframes.
SECONDS_A_KEYFRAME = 1.5


@dataclass(eq=False)
class Candidate:
    """A frame that may become a keyframe. `weight` counts the candidates that it stands for."""

    number: int
    time: float
    jpeg: bytes = field(repr=False)
    appearance: np.ndarray = field(repr=False)
    black: bool
    flat: bool
    intra: bool = False
    in_transition: bool = False
    weight: float = 1.0

    @classmethod
    def of(cls, number: int, time: float, rgb: np.ndarray, small: np.ndarray) -> "Candidate":
        """Describe a frame from its picture and its thumbnail."""
        looks = thumbnail.appearance(small), thumbnail.is_black(small), thumbnail.is_flat(small)
        return cls(number, time, jpeg.encode(rgb), *looks)

    @property
    def flaw(self) -> int:
        """0 for a good picture; more for a blend of two shots, a blank and a black one."""
        return 3 if self.black else 2 if self.flat else int(self.in_transition)


class Pool:
    """One shot's candidates, thinned as they arrive. Flawed ones give way to any better."""

    def __init__(self, method: str, count: int | None) -> None:
        self._method = method
        self._count = count
        self._size = max(POOL, 4 * (count or 0))
        self._black = self._clear = 0
        self._intra: list[Candidate] = []
        self.candidates: list[Candidate] = []

    @property
    def shows_something(self) -> bool:
        """Whether there is a shot here, and not just darkness with the ends of its fades."""
        return bool(self.candidates) and (not self._black or self._clear > 1)

    def add(self, candidate: Candidate) -> None:
        self._black += candidate.black
        self._clear += not (candidate.black or candidate.in_transition)
        if self._method == "iframes" and candidate.intra and not candidate.black:
            self._intra.append(candidate)
            if self._count and len(self._intra) >= 2 * self._size:
                self._intra = _evenly(self._intra, self._size, self._intra[0].time, candidate.time)
        if self.candidates and candidate.flaw > self.candidates[0].flaw:
            return
        if self.candidates and candidate.flaw < self.candidates[0].flaw:
            self.candidates = []
        self.candidates.append(candidate)
        if len(self.candidates) >= 2 * self._size:
            self._thin()

    def keyframes(self, start: float, end: float) -> list[Candidate]:
        """The keyframes, in time order, of the shot from `start` to `end`."""
        if self._method == "adaptive":
            most = 1 + int((end - start) / SECONDS_A_KEYFRAME)
            return _medoids(self.candidates, min(most, self._count or most))
        if self._intra:
            return _evenly(self._intra, self._count or len(self._intra), start, end)
        count = self._count if self._method == "uniform" else 1
        return _evenly(self.candidates, count or 1, start, end)

    def _thin(self) -> None:
        """Halve the pool: evenly in time, or by joining the neighbours that look most alike."""
        kept = self.candidates
        if self._method != "adaptive":
            self.candidates = _evenly(kept, self._size, kept[0].time, kept[-1].time)
            return
        looks = np.stack([candidate.appearance for candidate in kept])
        steps = np.linalg.norm(np.diff(looks, axis=0), axis=1)
        fresh = set(np.argsort(-steps, kind="stable")[: self._size - 1] + 1)
        self.candidates = kept[:1]
        for index, candidate in enumerate(kept[1:], 1):
            if index in fresh:
                self.candidates.append(candidate)
            else:
                self.candidates[-1].weight += candidate.weight


def _evenly(candidates: list[Candidate], count: int, start: float, end: float) -> list[Candidate]:
    """Distinct candidates near the middles of `count` equal parts of the time."""
    if count >= len(candidates):
        return candidates
    times = np.array([candidate.time for candidate in candidates])
    middles = start + (np.arange(count) + 0.5) * (end - start) / count
    nearest = np.searchsorted((times[:-1] + times[1:]) / 2, middles)
    order = np.arange(count)
    spare = np.minimum(np.maximum.accumulate(nearest - order), len(candidates) - count).clip(0)
    return [candidates[index] for index in order + spare]


def _medoids(candidates: list[Candidate], most: int) -> list[Candidate]:
    """Greedy k-medoids, adding medoids until the frames lie within `SPREAD` of them."""
    looks = np.stack([candidate.appearance for candidate in candidates])
    weights = np.array([candidate.weight for candidate in candidates])
    weights /= weights.sum()
    squared = np.stack([((looks - look) ** 2).sum(axis=1) for look in looks])
    nearest = np.full(len(candidates), np.inf)
    chosen: list[int] = []
    while len(chosen) < most and (not chosen or (nearest * weights).sum() > SPREAD**2):
        costs = (np.minimum(squared, nearest) * weights).sum(axis=1)
        ties = np.flatnonzero(costs <= costs.min() + 1e-6)
        chosen.append(int(ties[len(ties) // 2]))
        nearest = np.minimum(nearest, squared[chosen[-1]])
    return [candidates[index] for index in sorted(chosen)]
