"""Keeping finished videos across runs.

While a command works, it saves finished videos as small files in the output's hidden folder. The
next run takes from those, and from the old output, each video whose step and stamp still hold.
"""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic

from vidtarget.errors import DataError
from vidtarget.messages import log
from vidtarget.pipeline.merge import Place, gather
from vidtarget.store.atomic import publish
from vidtarget.store.failures import Failures
from vidtarget.store.reading import Rows, open_rows
from vidtarget.store.step import Step
from vidtarget.store.table import Block, Columns, concat

_UNSAVED_BYTES = 1 << 26


class Journal(Generic[Block]):
    """The finished videos of one output. `stamps` has the stamp of each wanted video, in order."""

    def __init__(
        self,
        target: Path,
        scratch: Path,
        step: Step,
        stamps: Mapping[str, str],
        write: Callable[[Path, Iterable[Block], Columns | None], object],
    ) -> None:
        self._target, self._scratch, self._step, self._stamps = target, scratch, step, stamps
        self._write: Callable[[Path, Iterable[Block], Columns | None], object] = write
        self._sources: list[Rows[Block]] = []
        self._places: dict[str, Place] = {}
        self._unsaved: list[Block] = []
        self._unsaved_bytes = 0
        self._started = self._saved = time.monotonic()
        self._old: Any = None
        """The old output, if it was made by the same step."""
        for path in (target, *sorted(scratch.parent.glob("*.h5"))):
            with suppress(DataError):
                file = open_rows(path)
                if file.step.fingerprint == step.fingerprint:
                    self._note(file)
                    self._old = file if path == target else self._old
        self._reused = len(self._places)

    def __contains__(self, video: str) -> bool:
        return video in self._places

    def __enter__(self) -> Journal[Block]:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with suppress(*((OSError,) if failure else ())):
            self._save()

    def add(self, block: Block) -> None:
        """Take finished videos. A kill loses at most a second, or 1% of the run so far."""
        self._unsaved.append(block)
        self._unsaved_bytes += block.nbytes
        now = time.monotonic()
        overdue = now - self._saved > max(1.0, (now - self._started) / 100)
        if overdue or self._unsaved_bytes > _UNSAVED_BYTES:
            self._save()

    def finish(self, empty: Block, failures: Failures, leniency: str) -> None:
        """Write the finished videos, or `empty`, unless the old output holds just those."""
        failures.check(
            f"{self._target} was not written",
            f"{leniency}; finished videos are kept for the rerun",
        )
        places = [self._places[video] for video in self._stamps if video in self._places]
        if (
            self._old is None
            or places != [(0, at) for at in range(len(self._old.keys.videos))]
            or failures
            or len(self._old.failures["video"])
        ):
            chunks = gather(self._sources, places) if places else [empty]
            self._write(self._scratch, chunks, failures.columns)
        kept = f" ({self._reused:,} kept from an earlier run)" if self._reused else ""
        log.info(f"{failures.outcome}{kept}")

    def _note(self, file: Rows[Any]) -> None:
        file.step = self._step  # One copy of the codebook, however many parts there are.
        videos = file.keys.videos
        for position, (video, stamp) in enumerate(zip(videos.id, videos.stamp, strict=True)):
            if stamp and self._stamps.get(video) == stamp:
                self._places.setdefault(video, (len(self._sources), position))
        self._sources.append(file)

    def _save(self) -> None:
        if self._unsaved:
            part = self._scratch.with_name(f"{uuid.uuid4().hex}.h5")
            self._write(self._scratch, [concat(self._unsaved)], None)
            publish(self._scratch, part)
            self._unsaved, self._unsaved_bytes, self._saved = [], 0, time.monotonic()
            self._note(open_rows(part))
