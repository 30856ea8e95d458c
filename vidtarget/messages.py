"""Notes, warnings and progress bars. All go to stderr, and `--quiet` leaves only warnings."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

log = logging.getLogger("vidtarget")


def progress(what: str, total: float | None = None, **options: Any) -> tqdm[Any]:
    """Open a tqdm bar that shows only on a terminal, and only when notes are shown."""
    from tqdm import tqdm

    hidden = None if log.isEnabledFor(logging.INFO) else True
    return tqdm(desc=what, total=total, disable=hidden, leave=False, **options)
