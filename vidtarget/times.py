"""Times in a video, in seconds, as people and subtitle files write them."""

import math


def clock(seconds: float | None, *, tenths: bool = True) -> str:
    """`1:05.3` or `1:01:05.3`, as on a player. Empty if the time is unknown."""
    if seconds is None or not math.isfinite(seconds):
        return ""
    whole, tenth = divmod(round(seconds * 10), 10)
    minutes = f"{whole // 3600}:{whole // 60 % 60:02}" if whole >= 3600 else f"{whole // 60}"
    return f"{minutes}:{whole % 60:02}" + f".{tenth}" * tenths


def timecode(seconds: float) -> str:
    """`HH:MM:SS.mmm`, as in WebVTT and VMAP."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def parse_clock(text: str) -> float:
    """The seconds in `h:mm:ss.s` or `m:ss.s`, with a decimal point or comma."""
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))
