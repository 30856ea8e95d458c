"""The videos of a batch that give no result: going on without them, up to a point."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from vidtarget.errors import DataError, UsageError, VideoError
from vidtarget.messages import log
from vidtarget.store.keys import texts
from vidtarget.store.table import Block, Columns

Result = TypeVar("Result")


class Failures:
    """What failed among `total` videos. `allowed` is a count or a share, such as `10` or `5%`."""

    def __init__(self, total: int = 0, allowed: str | None = None) -> None:
        self._total, self._allowed = total, _count(allowed, total)
        self._errors: dict[str, VideoError] = {}

    def __len__(self) -> int:
        return len(self._errors)

    def add(self, *errors: VideoError) -> None:
        for error in errors:
            if self._errors.setdefault(error.video, error) is error:
                log.warning(f"{error.path} failed: {error.cause}")

    @property
    def outcome(self) -> str:
        return f"{self._total - len(self):,} of {self._total:,} done"

    def check(self, loss: str, leniency: str = "") -> None:
        """Refuse a batch in which all failed, or too many. `leniency` says how to allow more."""
        if self and (len(self) > self._allowed or len(self) == self._total):
            otherwise = f", or {leniency}" if leniency and len(self) < self._total else ""
            raise DataError(
                f"{self.outcome}, so {loss}. Mend or remove the files that failed{otherwise}."
            )

    @property
    def columns(self) -> Columns:
        """The list as it is stored, in order of id."""
        errors = [self._errors[video] for video in sorted(self._errors)]
        return {
            "video": texts(error.video for error in errors),
            "path": texts(str(error.path.absolute()) for error in errors),
            "cause": texts(error.cause for error in errors),
        }


def without_failures(
    function: Callable[[Block], Result], block: Block
) -> tuple[Result | None, list[VideoError]]:
    """Apply `function` to those videos of a block for which it works. None if there are none."""
    errors: list[VideoError] = []
    while len(block):
        try:
            return function(block), errors
        except VideoError as error:
            errors.append(error.with_traceback(None))
            others = np.flatnonzero(block.keys.videos.id != error.video)
            block = block.take(block.keys.rows_of(others))
    return None, errors


def _count(text: str | None, total: int) -> float:
    if text is None:
        return max(1, 0.05 * total)
    try:
        allowed = float(text.removesuffix("%")) * total / 100 if "%" in text else int(text)
    except ValueError:
        allowed = -1
    if not allowed >= 0:
        raise UsageError(f"--max-failures {text} is not a count or a share. Write 10, or 5%.")
    return allowed
