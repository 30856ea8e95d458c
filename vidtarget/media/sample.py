"""A bounded set of distinct frames from across a whole video."""

from dataclasses import replace

from vidtarget.media.keyframes import extract
from vidtarget.media.source import FilePath
from vidtarget.media.video import Tick, Video, no_tick


def sample(path: FilePath, *, threads: int = 1, tick: Tick = no_tick) -> Video:
    """One keyframe for each stretch of a video."""
    return replace(extract(path, count=1, threads=threads, tick=tick), cues=[])
