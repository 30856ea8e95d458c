"""A video's sound as mono samples on the video's clock, read a piece at a time."""

from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from vidtarget.errors import DataError
from vidtarget.media.clock import BROADCAST_GAP, RESTART, may_jump
from vidtarget.media.source import FilePath, open_container, open_file, origin, picture_stream
from vidtarget.media.video import Tick, no_tick

DRIFT = 0.05  # Seconds by which the samples may stray from their timestamps.
LONGEST_GAP = 3600.0  # A longer silence between two timestamps is a broken timestamp.


def chunks(
    path: FilePath, *, rate: int = 16_000, seconds: float = 30.0, tick: Tick = no_tick
) -> Iterator[np.ndarray]:
    """Yield float32 chunks of `seconds` each (the last is shorter), or none if there is no sound.

    Sample `n` of all the chunks joined is heard `n / rate` seconds into the video: a late start,
    a gap or a damaged stretch is filled with silence. Channels are averaged.
    """
    size = max(round(rate * seconds), 1)
    held: list[np.ndarray] = []
    count = 0
    with open_file(path) as file, open_container(file) as container:
        for piece in _aligned(container, rate, tick):
            held.append(piece)
            count += len(piece)
            if count >= size:
                *whole, rest = np.split(np.concatenate(held), range(size, count + 1, size))
                yield from whole
                held, count = [rest], len(rest)
    if count:
        yield np.concatenate(held)


def _aligned(container: InputContainer, rate: int, tick: Tick) -> Iterator[np.ndarray]:
    """Consecutive pieces of sound and silence from the start of the video."""
    streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
    if not streams:
        return
    stream = max(streams, key=lambda stream: bool(stream.disposition & Disposition.default))
    start = None
    with suppress(DataError):  # Sound alone is counted from its own start.
        start = origin(picture_stream(container))
    longest = BROADCAST_GAP if may_jump(container) else LONGEST_GAP
    stated = (container.duration or 0) / av.time_base
    unbroken = container.format.name == "ogg"  # It has no gaps, and only guessed timestamps.
    written = 0
    for time, samples in _resampled(_decoded(container, stream), rate):
        tick(min(written / rate / stated, 1.0) if stated > 0 else 0.0)
        if time is not None and not unbroken:
            start = time if start is None else start
            late = time - start - written / rate
            if late > longest or (written and late < -RESTART):
                start += late
            elif abs(late) > DRIFT or not written:
                gap = round(late * rate)
                for done in range(0, gap, rate):
                    yield np.zeros(min(rate, gap - done), np.float32)
                written += max(gap, 0)
                samples = samples[max(-gap, 0) :]
        written += len(samples)
        yield samples


def _decoded(container: InputContainer, stream: AudioStream) -> Iterator[AudioFrame]:
    """The frames that decode. Reading the picture is what reports a video's damage."""
    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                yield from stream.decode(packet) if packet.size else ()
    with suppress(av.FFmpegError):
        yield from stream.decode(None)


def _resampled(
    frames: Iterator[AudioFrame], rate: int
) -> Iterator[tuple[float | None, np.ndarray]]:
    """Mono samples with the time of the first, across changes of rate and channels."""
    resampler, shape = av.AudioResampler(), None
    for frame in frames:
        if shape != (now := (frame.format.name, frame.layout.name, frame.sample_rate)):
            yield from map(_mono, resampler.resample(None) if shape else ())
            resampler, shape = av.AudioResampler("fltp", rate=rate), now
        yield from map(_mono, resampler.resample(frame))
    yield from map(_mono, resampler.resample(None) if shape else ())


def _mono(frame: AudioFrame) -> tuple[float | None, np.ndarray]:
    return frame.time, frame.to_ndarray().mean(axis=0, dtype=np.float32)
