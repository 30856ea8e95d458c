"""How many threads the running piece of work may use, so that pools never nest."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_allowed: ContextVar[int | None] = ContextVar("allowed", default=None)


def available() -> int:
    """The cores that this process may run on, or the share of them given to this task."""
    if share := _allowed.get():
        return share
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def limited(threads: int) -> Iterator[None]:
    """Make `available` answer `threads` in this thread."""
    token = _allowed.set(threads)
    try:
        yield
    finally:
        _allowed.reset(token)
