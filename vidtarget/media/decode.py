"""One pass over a video: its frames with their numbers and times, its subtitles and its damage."""

import heapq
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import BinaryIO, NamedTuple, TypeVar

import av
from av.codec.context import ThreadType
from av.packet import Packet
from av.subtitles.stream import SubtitleStream
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidtarget import limits
from vidtarget.errors import DataError
from vidtarget.media.clock import Clock
from vidtarget.media.skim import Skimmer
from vidtarget.media.source import open_container, picture_stream, stated_duration
from vidtarget.media.truncation import is_cut_short
from vidtarget.media.video import Cue, Tick

Result = TypeVar("Result")

MOST_READ_ERRORS = 100
REORDERING = 4  # Frames by which a format without display times may have them out of order.
ORDERED_FORMATS = ("mov", "matroska", "flv", "mpegts")
EXACT_CODECS = ("h264", "hevc", "vp9", "libdav1d")
LOST_LEAD = 1.0  # Seconds that may precede the first whole picture, as in any cut from a broadcast.
TEXT_SUBTITLES = ("subrip", "srt", "ass", "ssa", "mov_text", "webvtt", "text")
MOST_THREADS = 16
NO_DEBLOCKING = 1000  # The short side from which shrinking to the working size smooths block edges.
SKIMMED_CODECS = ("h264", "hevc")
SKIMMED_PIXELS = 1280 * 700
SKIMMED_RATE = 20
PROGRESSIVE = (0, 1)  # FFmpeg's field orders: unknown, and none.
DAMAGED = "some of its frames are damaged"
NO_SIZE = (
    f"has frames that cannot be decoded or are past the limit of {limits.FRAME_PIXELS:,} pixels. "
    "Check that it plays, and scale it down if they are that large."
)
NO_FRAMES = "has no frame that can be decoded. Check that it plays, or copy it again."


class Frame(NamedTuple):
    """A decoded picture, its place among all the video's frames from 0, and its time."""

    number: int
    time: float
    picture: VideoFrame


class ThreadsMayDiffer(Exception):
    """A decoder with several threads met damage, which it would mend differently on each run."""


class Decoder:
    """A video's main stream, read so that damage is noted and passed over. Close it after use."""

    def __init__(self, file: BinaryIO, *, threads: int = 1, tick: Tick) -> None:
        self._file = file
        self._threads = threads
        self._cut_short = is_cut_short(file)
        self._fault = ""
        self._cues: list[Cue] = []
        self._started = False
        self.tick = tick
        self.done = 0.0
        self._open()

    def reopen(self) -> None:
        """Go back to the very start, which seeking cannot do in every format."""
        self.close()
        self._open()

    def close(self) -> None:
        self.container.close()

    @property
    def damage(self) -> str:
        """Why the video is partial, as far as it has been read; empty if it is whole."""
        return "the file is cut short" if self._cut_short else self._fault

    @property
    def has_exact_stamps(self) -> bool:
        """Whether each packet is one frame and carries the time at which that is shown."""
        return (
            self.container.format.name.startswith(("mov", "matroska"))
            and self.clock.origin is not None
            and self.codec.name in EXACT_CODECS
            and self.codec.field_order in PROGRESSIVE
        )

    @property
    def cues(self) -> list[Cue]:
        """The subtitles that `frames` has passed, on the video's clock."""
        origin = self.clock.origin or 0.0
        return [(max(a - origin, 0.0), b - origin, text) for a, b, text in self._cues if b > origin]

    def frames(self, *, skim: bool = False) -> Iterator[Frame]:
        """The frames in display order. Raises if there is none.

        With `skim`, a large video's frames that no other is predicted from are left out, except
        near a sudden change. They are still counted.
        """
        skimmer = Skimmer() if skim and self._is_worth_skimming() else None
        number = -1
        for stamp, picture in self._in_order(self._pictures(skimmer)):
            time = self.clock.time(stamp, picture.duration)
            if number < 0 and time > LOST_LEAD:
                self._fault = f"its first {time:.1f} s cannot be decoded"
            skipped = skimmer.skipped_before(stamp) if skimmer else 0
            number = 0 if number < 0 else number + skipped + 1
            self.reached(time)
            yield Frame(number, time, picture)
        if number < 0:
            raise DataError(NO_FRAMES if self.codec.width else NO_SIZE)

    def skip_unreferenced(self, skip: bool) -> None:
        """Say whether the next packets may be dropped if no other frame is predicted from them."""
        if self.codec.name in SKIMMED_CODECS:
            self.codec.skip_frame = "NONREF" if skip else "DEFAULT"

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
                        self._fault = DAMAGED
                    yield packet
                return
            except av.FFmpegError:
                self._fault = DAMAGED

    def decode(self, packet: Packet | None) -> list[VideoFrame]:
        """The pictures that are ready after this packet; with None, all that remain of the run."""
        self.tick(self.done)
        try:
            pictures = self.codec.decode(packet)
            damaged = any(picture.is_corrupt for picture in pictures)
        except av.FFmpegError:
            pictures, damaged = [], True
        if packet is None:
            self.codec.flush_buffers()
        if damaged and self._threads > 1:
            raise ThreadsMayDiffer
        self._started = self._started or bool(pictures)
        if damaged and self._started:
            self._fault = DAMAGED
        return pictures

    def reached(self, time: float) -> None:
        """Record progress, for the ticks that follow."""
        if self.stated_duration:
            self.done = min(max(time / self.stated_duration, self.done), 1.0)

    def _open(self) -> None:
        self.container = open_container(self._file)
        try:
            self.stream: VideoStream = picture_stream(self.container)
        except DataError:
            self.container.close()
            raise
        self.clock = Clock(self.stream)
        self.stated_duration = stated_duration(self.stream)
        self.codec = self.stream.codec_context
        self.codec.thread_type = ThreadType.AUTO
        self.codec.thread_count = min(2 * self._threads, MOST_THREADS) if self._threads > 1 else 1
        if self.codec.name == "h264" and min(self.codec.width, self.codec.height) >= NO_DEBLOCKING:
            self.codec.options["skip_loop_filter"] = "nokey"

    def _is_worth_skimming(self) -> bool:
        return (
            self.has_exact_stamps
            and self.codec.name in SKIMMED_CODECS
            and self.codec.width * self.codec.height >= SKIMMED_PIXELS
            and (self.stream.average_rate or 0) >= SKIMMED_RATE
        )

    def _pictures(self, skimmer: Skimmer | None) -> Iterator[VideoFrame]:
        texts = (s for s in self.container.streams.subtitles if _is_text(s))
        for packet in self.packets(next(texts, None)):
            if skimmer:
                self.skip_unreferenced(skimmer.may_skip(packet))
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


def read_with(
    read: Callable[[Decoder], Result], file: BinaryIO, *, threads: int = 1, tick: Tick
) -> Result:
    """Give `read` a decoder. If frames are damaged it starts again, with one thread."""
    try:
        with closing(Decoder(file, threads=threads, tick=tick)) as decoder:
            return read(decoder)
    except ThreadsMayDiffer:
        return read_with(read, file, tick=tick)


def _is_text(stream: SubtitleStream) -> bool:
    return stream.codec_context is not None and stream.codec_context.name in TEXT_SUBTITLES
