"""Score detected shot boundaries against true ones."""

from collections.abc import Iterable
from typing import NamedTuple

TOLERANCE = 2  # Frames.


class Tally(NamedTuple):
    """How many boundaries were matched, how many were reported and how many there are."""

    matched: int
    found: int
    true: int

    @property
    def f1(self) -> float:
        return 2 * self.matched / (self.found + self.true) if self.found + self.true else 1.0


def tally(found: Iterable[int], truth: Iterable[tuple[int, int]]) -> Tally:
    """Match frames that start a shot, one to one, with transitions given by first and last frame.

    A frame matches a transition if it lies within `TOLERANCE` of it. Giving each transition, in
    order of its end, the earliest frame that is left makes the most matches.
    """
    left, transitions = sorted(found), sorted(truth, key=lambda span: span[1])
    reported = len(left)
    for first, last in transitions:
        near = [frame for frame in left if first - TOLERANCE <= frame <= last + TOLERANCE]
        if near:
            left.remove(near[0])
    return Tally(reported - len(left), reported, len(transitions))


def total(tallies: Iterable[Tally]) -> Tally:
    """Pool the counts of several videos."""
    return Tally(*map(sum, zip(*tallies, strict=True)))
