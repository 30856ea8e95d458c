"""Make times that start at 0 and never run backwards from timestamps that may do anything."""

from av.container import Container
from av.format import Flags
from av.video.stream import VideoStream

from vidtarget.media.source import origin

USUAL_STEP = 1 / 25
RESTART = 1.0  # A step back of more seconds than this is a new recording joined on.
BROADCAST_GAP = 10.0  # So is a longer step forward, in formats whose clock may jump.


def may_jump(container: Container) -> bool:
    """Whether the format's clock may be reset at any point, as a broadcast's may."""
    return bool(container.format.flags & Flags.ts_discont.value)  # type: ignore[operator]


class Clock:
    """Turns a stream's timestamps, taken in order, into seconds from its start."""

    def __init__(self, stream: VideoStream) -> None:
        self._unit = float(stream.time_base or USUAL_STEP)
        self._may_jump = may_jump(stream.container)
        self._step = 0.0
        self._last: float | None = None
        self.origin = origin(stream)
        self.end = 0.0

    def time(self, stamp: int | None, duration: int | None) -> float:
        """The time of the next frame. Both arguments are in the stream's time base."""
        stated = max(duration or 0, 0) * self._unit
        if stamp is None:
            time = self.end
        else:
            if self.origin is None:
                self.origin = stamp * self._unit - self.end
            time = stamp * self._unit - self.origin
            if self._is_jump(time):
                self.origin += time - self.end
                time = self.end
        if self._last is not None and time > self._last:
            self._step = time - self._last
        elif self._last is not None:
            time = self.end if stamp is None else self._last + 1e-4
        self._last = time = max(time, 0.0)
        self.end = time + (stated or self._step or USUAL_STEP)
        return time

    def peek(self, stamp: int | None) -> float:
        """The time that a timestamp gives if taken at its word. It may come in any order."""
        return (stamp or 0) * self._unit - (self.origin or 0.0)

    def stamp(self, time: float) -> int:
        """The timestamp of a time: the inverse of `peek`."""
        return round((time + (self.origin or 0.0)) / self._unit)

    def _is_jump(self, time: float) -> bool:
        last = self._last or 0.0
        return time < last - RESTART or (self._may_jump and time > last + BROADCAST_GAP)
