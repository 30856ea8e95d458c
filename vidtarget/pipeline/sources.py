"""Turning the files and folders that a user names into videos with ids and sidecars."""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vidtarget.errors import DataError, UsageError, counted, some
from vidtarget.messages import log

_VIDEOS = (
    "3g2 3gp asf avi divx dv f4v flv gif h264 h265 hevc m1v m2t m2ts m2v m4v mjpeg mkv mod mov "
    "mp4 mpe mpeg mpg mts mxf nut ogg ogm ogv qt rm rmvb tod ts vob webm wmv y4m"
)
_IMAGES = "avif bmp heic heif jfif jpeg jpg png tif tiff webp"
EXTENSIONS = frozenset(f".{extension}" for extension in f"{_VIDEOS} {_IMAGES}".split())
_SIDECAR = re.compile(r"(.+?)\.(info\.json|srt|vtt)", re.IGNORECASE | re.DOTALL)
_SUBTITLE_TAG = re.compile(r"[a-z]{2,3}([-_]\w+)*|forced|default|english", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    id: str
    path: Path
    metadata: Path | None = None
    """Its yt-dlp sidecar."""
    subtitles: tuple[Path, ...] = ()

    def state(self) -> list[object]:
        """Changes whenever the file or one of its sidecars does."""
        return [_state(path) for path in (self.path, self.metadata, *self.subtitles) if path]


@dataclass(frozen=True)
class Shard:
    """One of `count` parts. Ids decide the part, so a video stays in its part as a folder grows."""

    number: int
    count: int

    @classmethod
    def parse(cls, text: str) -> Shard:
        """Read `I/N`. Part 0 is part N, so job arrays may count from 0 or from 1."""
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
        if not match or not 0 <= int(match[1]) <= int(match[2]) > 0:
            raise UsageError(f"--shard {text} is not a part of a whole. Write I/N, such as 2/8.")
        return cls(int(match[1]) % int(match[2]), int(match[2]))

    def __contains__(self, video: str) -> bool:
        return zlib.crc32(video.encode(errors="surrogatepass")) % self.count == self.number


def find_sources(
    inputs: Iterable[Path | str], root: Path | None = None, *, unique: bool = True
) -> list[Source]:
    """The videos in these files and folders, and in the paths on stdin for `-`.

    An id is the path below `root`, or else below the folder that was named, without the
    extension. A file that is named twice counts once.
    """
    inputs = list(inputs)
    sidecars_in = cache(_sidecars_in)
    sources: dict[tuple[str, str], Source] = {}
    ids: dict[str, Path] = {}
    for named in _named(inputs):
        is_folder = named.is_dir()
        top = _absolute(root or (named if is_folder else named.parent))
        for folder, paths in _walk(named) if is_folder else [(named.parent, [named])]:
            where, sidecars = _absolute(folder), sidecars_in(folder)
            prefix = _prefix(where, top, named)
            for path in paths:
                if (where, path.name) in sources:
                    continue
                stem = path.stem
                if ids.setdefault(prefix + stem, path) is not path and unique:
                    raise _clash(prefix + stem, ids[prefix + stem], path)
                beside = sidecars.get(stem, [])
                metadata = next((file for file in beside if file.suffix.lower() == ".json"), None)
                subtitles = tuple(file for file in beside if file != metadata)
                sources[where, path.name] = Source(prefix + stem, path, metadata, subtitles)
    if not sources:
        where = some("stdin" if str(named) == "-" else named for named in inputs)
        raise DataError(f"there is no video or image in {where}. Name a folder that has some.")
    return list(sources.values())


def _named(inputs: Iterable[Path | str]) -> Iterator[Path]:
    for named in inputs:
        if str(named) == "-":
            data = sys.stdin.buffer.read().removeprefix(b"\xef\xbb\xbf")
            names = data.split(b"\0") if b"\0" in data else data.splitlines()
            yield from (Path(os.fsdecode(name)) for name in names if name.strip())
        else:
            yield Path(named)


def _walk(top: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder's media files, in order. Hidden files and folders are passed over."""

    def refuse(error: OSError) -> None:
        raise DataError(f"{error.filename} cannot be listed: {error.strerror}. Check the folder.")

    others, visited = [], set()
    for folder, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        visited.add(os.path.realpath(folder))
        folders[:] = [
            name
            for name in sorted(folders)
            if name[0] != "." and os.path.realpath(Path(folder, name)) not in visited
        ]
        shown, here = sorted(name for name in names if name[0] != "."), Path(folder)
        yield here, [here / name for name in shown if _is_media(name)]
        others += [
            name
            for name in shown
            if not (_is_media(name) or _SIDECAR.fullmatch(name) or name.endswith(".h5"))
        ]
    if others:
        count = counted(len(others), "file")
        log.info(f"{top} has {count} with no video or image extension, left out: {some(others, 3)}")


def _sidecars_in(folder: Path) -> dict[str, list[Path]]:
    """Sidecar files, by the stem of each video that they could belong to."""
    found = defaultdict(list)
    try:
        names = sorted(entry.name for entry in os.scandir(folder))
    except (OSError, ValueError):
        return {}
    stems = {name.rpartition(".")[0] for name in names if _is_media(name)}
    for match in filter(None, map(_SIDECAR.fullmatch, names)):
        stem = match[1]
        # `talk.en.vtt` is the English of `talk.mp4`, unless there is a `talk.en.mp4`.
        while stem not in stems and "." in stem:
            rest, _, tag = stem.rpartition(".")
            if not _SUBTITLE_TAG.fullmatch(tag) and f".{tag.lower()}" not in EXTENSIONS:
                break
            stem = rest
        found[stem].append(folder / match[0])
    return found


def _absolute(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100  `resolve` would follow links, and rename videos.


def _is_media(name: str) -> bool:
    return name[name.rfind(".") :].lower() in EXTENSIONS


def _prefix(folder: str, root: str, named: Path) -> str:
    """What the ids of a folder's videos start with."""
    try:
        return "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
    except ValueError:
        raise UsageError(f"{named} is not below --root {root}. Name a folder above it.") from None


def _clash(video: str, first: Path, second: Path) -> DataError:
    remedy = (
        "Rename one, or name only the files that you want."
        if first.parent == second.parent
        else "Give --root a folder above both, so that their folders become part of the ids."
    )
    return DataError(f"{first} and {second} would both have the id {video!r}. {remedy}")


def _state(path: Path) -> list[object]:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return []
    return [_absolute(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
