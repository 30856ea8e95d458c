"""Notes, warnings and progress bars. All go to stderr, and `--quiet` leaves only warnings."""

from __future__ import annotations

import logging
import threading
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

log = logging.getLogger("vidtarget")
_BARS = threading.RLock()  # In place of tqdm's own, a semaphore of which Python 3.14 warns at exit.


def progress(what: str, total: float | None = None, **options: Any) -> tqdm[Any]:
    """Open a tqdm bar that shows only on a terminal, and only when notes are shown."""
    from tqdm import tqdm

    tqdm.set_lock(_BARS)
    hidden = None if log.isEnabledFor(logging.INFO) else True
    return tqdm(desc=what, total=total, disable=hidden, leave=False, **options)
