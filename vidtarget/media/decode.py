"""One pass over a video: its frames with their numbers and times, its subtitles and its damage."""

import heapq
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import av
from av.packet import Packet
from av.subtitles.stream import SubtitleStream
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidtarget.errors import DataError
from vidtarget.media.clock import Clock
from vidtarget.media.source import open_container, picture_stream, stated_duration
from vidtarget.media.truncation import is_cut_short
from vidtarget.media.video import Cue, Tick

MOST_READ_ERRORS = 100
REORDERING = 4  # Frames by which a format without display times may have them out of order.
ORDERED_FORMATS = ("mov", "matroska", "flv", "mpegts")
EXACT_CODECS = ("h264", "hevc", "vp9", "libdav1d")
LOST_LEAD = 1.0  # Seconds that may precede the first whole picture, as in any cut from a broadcast.
TEXT_SUBTITLES = ("subrip", "srt", "ass", "ssa", "mov_text", "webvtt", "text")
NO_FRAMES = "has no frame that can be decoded. Check that it plays, or copy it again."


class Frame(NamedTuple):
    """A decoded picture, its place among all the video's frames from 0, and its time."""

    number: int
    time: float
    picture: VideoFrame


class Decoder:
    """A video's main stream, read so that damage is noted and passed over. Close it after use."""

    def __init__(self, file: BinaryIO, *, threads: int, tick: Tick) -> None:
        self._cut_short = is_cut_short(file)
        self.container = open_container(file)
        try:
            self.stream: VideoStream = picture_stream(self.container)
        except DataError:
            self.container.close()
            raise
        self.codec = self.stream.codec_context
        self.codec.thread_type = av.codec.context.ThreadType.AUTO
        self.codec.thread_count = threads + 1 if threads > 1 else 1
        self.clock = Clock(self.stream)
        self.stated_duration = stated_duration(self.stream)
        self.tick = tick
        self.done = 0.0
        self.started = False
        self._fault = ""
        self._cues: list[Cue] = []

    def close(self) -> None:
        self.container.close()

    @property
    def damage(self) -> str:
        """Why the video is partial, as far as it has been read; empty if it is whole."""
        return "the file is cut short" if self._cut_short else self._fault

    @property
    def has_exact_stamps(self) -> bool:
        """Whether each packet is one frame and carries the time at which that is shown."""
        indexed = self.container.format.name.startswith(("mov", "matroska"))
        return indexed and self.clock.origin is not None and self.codec.name in EXACT_CODECS

    @property
    def cues(self) -> list[Cue]:
        """The subtitles that `frames` has passed, on the video's clock."""
        origin = self.clock.origin or 0.0
        return [(max(a - origin, 0.0), b - origin, text) for a, b, text in self._cues if b > origin]

    def frames(self) -> Iterator[Frame]:
        """Every frame in display order. Raises if there is none."""
        for number, (stamp, picture) in enumerate(self._in_order(self._pictures())):
            time = self.clock.time(stamp, picture.duration)
            if number == 0 and time > LOST_LEAD:
                self._fault = f"its first {time:.1f} s cannot be decoded"
            self.reached(time)
            yield Frame(number, time, picture)
        if not self.started:
            raise DataError(NO_FRAMES)

    def packets(self, subtitles: SubtitleStream | None = None) -> Iterator[Packet]:
        """The picture stream's packets from the present position. Subtitles go to `cues`."""
        streams = [self.stream] if subtitles is None else [self.stream, subtitles]
        for _ in range(MOST_READ_ERRORS):
            try:
                for packet in self.container.demux(streams):
                    self.tick(self.done)
                    if not packet.size:
                        continue
                    if packet.stream_index != self.stream.index:
                        self._read_cue(packet)
                        continue
                    if packet.is_corrupt:
                        self._note_fault()
                    yield packet
                return
            except av.FFmpegError:
                self._note_fault()

    def decode(self, packet: Packet | None) -> list[VideoFrame]:
        """The pictures that are ready after this packet; with None, all that remain of the run."""
        pictures: list[VideoFrame] = []
        for _ in range(1 if packet is not None else MOST_READ_ERRORS):
            try:
                pictures = self.codec.decode(packet)
                break
            except av.EOFError:
                break
            except av.FFmpegError:
                self._note_fault()
        if packet is None:
            self.codec.flush_buffers()
        self.started = self.started or bool(pictures)
        if any(picture.is_corrupt for picture in pictures):
            self._note_fault()
        return pictures

    def reached(self, time: float) -> None:
        """Record progress, for the ticks that follow."""
        if self.stated_duration:
            self.done = min(max(time / self.stated_duration, self.done), 1.0)

    def _pictures(self) -> Iterator[VideoFrame]:
        texts = (s for s in self.container.streams.subtitles if _is_text(s))
        for packet in self.packets(next(texts, None)):
            yield from self.decode(packet)
        yield from self.decode(None)

    def _in_order(self, pictures: Iterator[VideoFrame]) -> Iterator[tuple[int | None, VideoFrame]]:
        """Pair pictures with timestamps, sorting those that the format may have shuffled."""
        depth = 0 if self.container.format.name.startswith(ORDERED_FORMATS) else REORDERING
        waiting: deque[VideoFrame] = deque()
        stamps: list[int] = []

        def first() -> tuple[int | None, VideoFrame]:
            picture = waiting.popleft()
            return None if picture.pts is None else heapq.heappop(stamps), picture

        for picture in pictures:
            waiting.append(picture)
            if picture.pts is not None:
                heapq.heappush(stamps, picture.pts)
            if len(waiting) > depth:
                yield first()
        while waiting:
            yield first()

    def _note_fault(self) -> None:
        if self.started:
            self._fault = "some of its frames are damaged"

    def _read_cue(self, packet: Packet) -> None:
        try:
            lines = [part.dialogue.decode(errors="replace") for part in packet.decode()]  # type: ignore[union-attr]
        except (av.FFmpegError, UnicodeError):
            self._fault = self._fault or "some of its subtitles cannot be read"
            return
        text = "\n".join(lines).strip()
        if text and packet.pts is not None:
            start = float(packet.pts * packet.time_base)
            self._cues.append(
                (start, start + float((packet.duration or 0) * packet.time_base), text)
            )


def _is_text(stream: SubtitleStream) -> bool:
    return stream.codec_context is not None and stream.codec_context.name in TEXT_SUBTITLES
