"""Runs of consecutive grey frames from chosen stretches of a video, for motion features."""

from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np
from av.packet import Packet
from av.video.frame import VideoFrame

from vidtarget.media.decode import Decoder
from vidtarget.media.picture import Display
from vidtarget.media.source import FilePath, open_file
from vidtarget.media.still import read_still
from vidtarget.media.video import Tick, no_tick

Window = tuple[float, float]

MARGIN = 0.5  # Seconds around a window that hold the frames from which its own are predicted.
MOST_HELD = 600  # Packets.


def merged(windows: Iterable[Window]) -> list[Window]:
    """The stretches that the windows cover, in order, with those that touch joined."""
    stretches: list[Window] = []
    for start, end in sorted(windows):
        if stretches and start <= stretches[-1][1]:
            stretches[-1] = (stretches[-1][0], max(end, stretches[-1][1]))
        else:
            stretches.append((start, end))
    return stretches


def grey_frames(
    path: FilePath, windows: Iterable[Window], *, tick: Tick = no_tick
) -> Iterator[tuple[int, float, np.ndarray]]:
    """Yield (stretch, time, picture) once for each frame inside any window, in time order.

    A window is a start and an end in seconds, both included. `stretch` is an index into
    `merged(windows)`: frames follow each other without a gap for as long as it stays the same.
    Pictures are (height, width) uint8, as displayed, at the working size. A still image has none.
    """
    stretches = merged(windows)
    with open_file(path) as file:
        if not stretches or read_still(file):
            return
        with closing(Decoder(file, tick=tick)) as decoder:
            display, index = None, 0
            for time, picture in timed_frames(decoder, stretches):
                display = display or Display(decoder.stream, picture)
                while time > stretches[index][1]:
                    index += 1
                    if index == len(stretches):
                        return
                if time >= stretches[index][0]:
                    yield index, time, display.grey(picture)


def timed_frames(decoder: Decoder, stretches: list[Window]) -> Iterator[tuple[float, VideoFrame]]:
    """Times and frames, in order: those in the stretches, and any decoded on the way to them."""
    if not decoder.has_exact_stamps:
        yield from ((frame.time, frame.picture) for frame in decoder.frames())
        return
    for packet in _needed(decoder, stretches):
        for picture in decoder.decode(packet):
            yield decoder.clock.time(picture.pts, picture.duration), picture


def _needed(decoder: Decoder, stretches: list[Window]) -> Iterator[Packet | None]:
    """The packets that lead from a key frame into a window, with None wherever a run ends."""
    ahead = stretches[::-1]
    held: list[Packet | None] = []
    for packet in decoder.packets():
        time = decoder.clock.peek(packet.pts)
        decoder.reached(time)
        while ahead and time > ahead[-1][1] + MARGIN:
            ahead.pop()
        if not ahead:
            break
        wanted = time >= ahead[-1][0] - MARGIN
        if packet.is_keyframe and held and not wanted:
            held = [None]
        held.append(packet)
        if wanted or len(held) > MOST_HELD:
            yield from held
            held = []
    yield None
