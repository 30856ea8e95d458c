"""How many threads the running piece of work may use, so that pools never nest."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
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


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, on several threads. Only a few items are held at a time."""
    if threads <= 1:
        yield from map(function, items)
        return

    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    try:
        running: deque[Any] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
    finally:
        # The collector may close an abandoned stream in any thread, where waiting can deadlock.
        pool.shutdown(wait=False, cancel_futures=True)
