"""What a file holds beside its picture, told from its header alone."""

from vidtarget.media.decode import TEXT_SUBTITLES
from vidtarget.media.source import FilePath, open_container, open_file
from vidtarget.media.video import Tick, no_tick


def has_subtitles(path: FilePath, *, tick: Tick = no_tick) -> bool:
    """Whether there is a subtitle track whose words can be read: text, not pictures."""
    with open_file(path) as file, open_container(file) as container:
        codecs = (stream.codec_context for stream in container.streams.subtitles)
        return any(codec is not None and codec.name in TEXT_SUBTITLES for codec in codecs)
