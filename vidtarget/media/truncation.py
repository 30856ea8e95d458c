"""Tell whether a file stops before the length in bytes that its own structure gives.

FFmpeg reads such files to their last byte and reports no error, and the duration in a header is
too often wrong to serve as evidence.
"""

import os
from typing import BinaryIO

MATROSKA = b"\x1a\x45\xdf\xa3"
SEGMENT = b"\x18\x53\x80\x67"
MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"skip", b"sidx", b"uuid")
MOST_BOXES = 100_000


def is_cut_short(file: BinaryIO) -> bool:
    """Whether an MP4, QuickTime, Matroska, WebM or AVI file lacks its end. Moves the position."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(256)
    if head.startswith(MATROSKA):
        return _matroska_length(head) > size
    if head.startswith(b"RIFF"):
        length = int.from_bytes(head[4:8], "little")
        return length != 0xFFFFFFFF and length > size
    return _mp4_length(file) > size


def _matroska_length(head: bytes) -> int:
    _, found, rest = head.partition(SEGMENT)
    if not found or not rest:
        return 0
    digits = 9 - rest[0].bit_length()
    unknown = (1 << 7 * digits) - 1
    length = int.from_bytes(rest[:digits]) & unknown
    return 0 if length == unknown else len(head) - len(rest) + digits + length


def _mp4_length(file: BinaryIO) -> int:
    position = 0
    for _ in range(MOST_BOXES):
        file.seek(position)
        header = file.read(16)
        length = int.from_bytes(header[:4])
        if length == 1:
            length = int.from_bytes(header[8:])
        if header[4:8] not in MP4_BOXES or not 8 <= length < 1 << 42:
            break
        position += length
    return position
